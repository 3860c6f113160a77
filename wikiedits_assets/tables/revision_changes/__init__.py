"""What each edit added and removed."""
