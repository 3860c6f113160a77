"""The internal tables that hold what sources gave, from which public ones are built."""
