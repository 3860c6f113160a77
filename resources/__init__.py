"""The outside world: catalog, query engine and web services. Knows no table."""
