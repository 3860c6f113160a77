"""wmf.mediawiki_history: every revision, page and user event."""
