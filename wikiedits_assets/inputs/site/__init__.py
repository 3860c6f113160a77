"""Finds files on the dump site, and downloads them. It parses none."""
