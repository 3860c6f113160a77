"""Each wiki's dumps, logs and crawls. Its rows are written by inputs/sources/table.py."""
