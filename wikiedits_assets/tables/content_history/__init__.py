"""The content tables: the text of every revision, and of every page now."""
