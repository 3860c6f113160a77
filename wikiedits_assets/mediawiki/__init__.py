"""MediaWiki's formats, in a folder each, and its vocabulary. Nothing here opens a lake."""
