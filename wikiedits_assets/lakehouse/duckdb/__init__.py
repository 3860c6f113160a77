"""The DuckDB engine. What both engines offer is in session.py, one folder up."""
