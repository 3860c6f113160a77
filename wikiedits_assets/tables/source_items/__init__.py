"""What each source gave. Its rows are written by inputs/source_items.py."""
