"""Reads Wikimedia's history dumps."""
