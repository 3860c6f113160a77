"""A wiki's log. Its rows are written by inputs/log_table.py."""
