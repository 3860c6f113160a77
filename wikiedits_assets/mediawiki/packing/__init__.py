"""Unpacks files, and tells by their content what they hold. It parses no dump."""
