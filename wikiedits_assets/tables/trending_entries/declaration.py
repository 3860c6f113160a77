"""Declares trending_entries."""

from wikiedits_assets.tables.declaration import Declaration, Redactable
from wikiedits_assets.tables.trending_entries.table import TRENDING_ENTRIES

DECLARATION = Declaration(
    "trending_entries",
    TRENDING_ENTRIES,
    group=None,
    upstream=("trending_snapshot",),
    redactable=Redactable(emptied={}, title="title", drops_suppressed_pages=True),
)
