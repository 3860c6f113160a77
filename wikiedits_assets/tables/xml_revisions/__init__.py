"""Staged XML. Its rows are written by inputs/xml_revisions.py."""
