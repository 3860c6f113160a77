"""wikiedits.trending_pages: what the APIs have said of busy pages, so that no list waits."""
