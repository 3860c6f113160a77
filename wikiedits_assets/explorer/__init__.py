"""The explorer: from a URL to a query, and from its rows to a chart."""
