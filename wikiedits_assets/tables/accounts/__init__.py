"""A wiki's accounts. Its rows are written by ingest/api_log.py."""
