"""Keeping content and edit counts minutes old, from edit_events and a wiki's API."""
