"""Declares trending_snapshot."""

import json

from wikiedits_assets.tables.declaration import Declaration, Redactable
from wikiedits_assets.tables.trending_snapshot.snapshot import RANKS, audit_lists
from wikiedits_assets.tables.trending_snapshot.table import TRENDING_SNAPSHOT


def without_wiki(stored: str, wiki: str) -> str:
    return json.dumps({other: at for other, at in json.loads(stored).items() if other != wiki})


DECLARATION = Declaration(
    "trending_snapshot",
    TRENDING_SNAPSHOT,
    group="live",
    upstream=("edit_hourly", "edit_events"),
    checks=(RANKS,),
    audit=lambda lake, sql, draft: [audit_lists(sql, draft.paths, may_have_gaps=True)],
    redactable=Redactable(emptied={}, title="title", drops_suppressed_pages=True),
    without_wiki=without_wiki,
)
