"""wmf.page_totals: each page, with its title and the totals of its edits."""
