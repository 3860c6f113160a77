"""Revisions' tags. Its rows are written by ingest/crawl/revisions.py."""
