"""Revisions' tags. Its rows are written by ingest/api_revisions.py."""
