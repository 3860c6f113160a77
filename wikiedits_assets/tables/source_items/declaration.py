"""Declares source_items."""

from wikiedits_assets.inputs.sources.items import SOURCE_ITEMS
from wikiedits_assets.tables.declaration import Declaration

DECLARATION = Declaration("source_items", SOURCE_ITEMS, group=None)
