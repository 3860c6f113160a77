"""The list of each wiki's dumps, logs and crawls. Their rows are in staged/."""
