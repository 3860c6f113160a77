"""The wikiedits command."""
