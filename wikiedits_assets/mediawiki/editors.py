"""What an editor's name shows, as patterns that Python, DuckDB and Spark read alike."""

BOT_NAME = "bot([^a-z]|$)"
"""Found in the name in lower case."""
TEMPORARY_NAME = "^~2[0-9]{3}-[0-9-]+$"
ADDRESS = r"^([0-9]{1,3}(\.[0-9]{1,3}){3}|[0-9A-Fa-f]{0,4}(:[0-9A-Fa-f]{0,4}){2,7})$"
