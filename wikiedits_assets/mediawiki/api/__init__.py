"""Reads the Action API's answers. The HTTP client is in resources/."""
