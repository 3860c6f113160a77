"""The trending page, its timeline, its API and its feeds."""
