"""wikiedits.trending_entries: each time that a story entered a list, for the Atom feeds."""
