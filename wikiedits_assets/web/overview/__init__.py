"""Lays out a wiki's overview: as a page, as one HTML file, and as wikitext."""
