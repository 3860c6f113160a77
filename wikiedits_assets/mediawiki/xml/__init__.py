"""Reads XML dumps of pages. Dumps of the log are in logs/."""
