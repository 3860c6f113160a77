"""A folder for each table."""
