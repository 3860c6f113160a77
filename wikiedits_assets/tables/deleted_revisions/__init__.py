"""The edits of pages that have gone, which history keeps if they were publicly deleted."""
