"""Keeping a lake small, and free of what its wikis have hidden or deleted."""
