"""wikiedits.trending_entries: when each story was on a list, for the feeds and the timeline."""
