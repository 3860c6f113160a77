"""Makes history from Wikimedia's TSV files."""
