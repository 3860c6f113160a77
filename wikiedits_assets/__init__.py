"""Wikimedia's edit data lake, as Dagster assets."""
