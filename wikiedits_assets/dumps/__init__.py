"""Finding, fetching, naming and parsing dump files."""
