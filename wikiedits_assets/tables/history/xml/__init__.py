"""Makes history from staged revisions and the wiki's log."""
