"""Declares sources."""

from wikiedits_assets.inputs.sources.table import SOURCES
from wikiedits_assets.tables.declaration import Declaration

DECLARATION = Declaration("sources", SOURCES, group=None)
