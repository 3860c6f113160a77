"""wmf.editor_totals: each editor, addresses included, with the totals of their edits."""
