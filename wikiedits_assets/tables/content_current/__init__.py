"""Each existing page's newest revision."""
