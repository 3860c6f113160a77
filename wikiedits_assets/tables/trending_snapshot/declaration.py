"""Declares trending_snapshot."""

from wikiedits_assets.tables.declaration import Declaration, Redactable
from wikiedits_assets.tables.trending_pages.declaration import without_wiki
from wikiedits_assets.tables.trending_snapshot.snapshot import RANKS, audit_lists
from wikiedits_assets.tables.trending_snapshot.table import TRENDING_SNAPSHOT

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
