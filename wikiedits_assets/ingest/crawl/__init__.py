"""Reads a wiki through its API: all of it, or the revisions that a dump lacks."""
