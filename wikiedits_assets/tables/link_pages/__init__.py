"""The state of each page when link_history last read it."""
