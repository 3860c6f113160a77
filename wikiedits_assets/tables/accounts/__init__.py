"""A wiki's accounts. Its rows are written by ingest/crawl/log.py."""
