"""Stages dump files as sources. It builds no public table."""
