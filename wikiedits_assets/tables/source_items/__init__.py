"""What each source gave. Its rows are written by inputs/sources/items.py."""
