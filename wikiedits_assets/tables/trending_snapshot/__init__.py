"""wmf.trending_snapshot: the pages that are being edited into the news."""
