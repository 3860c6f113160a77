"""A wiki's log. Its rows are written by inputs/staged/log.py."""
