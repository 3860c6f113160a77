"""Declares trending_pages."""

import json

from wikiedits_assets.tables.declaration import Declaration, Redactable
from wikiedits_assets.tables.trending_pages.table import TRENDING_PAGES


def without_wiki(stored: str, wiki: str) -> str:
    """Takes one wiki out of a checkpoint that is a JSON object by wiki."""
    return json.dumps({other: own for other, own in json.loads(stored).items() if other != wiki})


DECLARATION = Declaration(
    "trending_pages",
    TRENDING_PAGES,
    group=None,
    upstream=("edit_events",),
    redactable=Redactable(emptied={}, title="title", drops_suppressed_pages=True),
    without_wiki=without_wiki,
)
