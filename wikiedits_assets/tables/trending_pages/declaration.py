"""Declares trending_pages."""

from wikiedits_assets.tables.declaration import Declaration, Redactable
from wikiedits_assets.tables.trending_pages.table import TRENDING_PAGES

DECLARATION = Declaration(
    "trending_pages",
    TRENDING_PAGES,
    group=None,
    upstream=("edit_events",),
    redactable=Redactable(emptied={}, title="title", drops_suppressed_pages=True),
)
