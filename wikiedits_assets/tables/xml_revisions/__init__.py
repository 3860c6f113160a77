"""Staged XML. Its rows are written by inputs/staged/revisions.py."""
