"""MediaWiki's formats and vocabulary. Nothing here opens a lake."""
