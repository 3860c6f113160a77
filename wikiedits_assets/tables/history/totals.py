"""What page_totals and editor_totals share: their totals, and the check on them."""

from collections.abc import Callable, Iterator

from wikiedits_assets.lakehouse.audit import Check, Finding
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.schema import BIGINT, STRING, TIMESTAMP, Column, Table
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.tables.declaration import Declaration
from wikiedits_assets.tables.history.derived import derived_from_history
from wikiedits_assets.tables.history.summary import IS_EDIT

WIKI = Column("wiki_db", STRING, "The wiki's name in this lake.", made_from="wiki_db")
TOTALS = (
    Column(
        "edits",
        BIGINT,
        "Its edits, deleted ones included where the source has them.",
        made_from="event_entity event_type",
    ),
    Column(
        "content_edits",
        BIGINT,
        "Those in a namespace that then held articles.",
        made_from="page_namespace_is_content_historical",
    ),
    Column(
        "reverted_edits",
        BIGINT,
        "Those that a later edit undid by restoring an earlier text.",
        made_from="revision_is_identity_reverted",
    ),
    Column(
        "judged_edits",
        BIGINT,
        "Those of which it is known whether they were undone: the divisor of a revert rate.",
        made_from="revision_is_identity_reverted",
    ),
    Column(
        "net_bytes",
        BIGINT,
        "Bytes added less bytes removed, over the edits where that is known.",
        made_from="revision_text_bytes_diff",
    ),
    Column("first_edit_dt", TIMESTAMP, "The first of the edits.", made_from="event_timestamp"),
    Column("last_edit_dt", TIMESTAMP, "The last of them.", made_from="event_timestamp"),
    Column("snapshot", STRING, "The month of the dump, as YYYY-MM.", made_from="snapshot"),
)

SUMS_MATCH = Check("sums_match_history", "Edits and bytes sum to history's.", blocking=True)


def totals_of_history(table: Table, query: Callable[[], str]) -> Declaration:
    """Declares a table in which each of history's edits counts in exactly one row."""
    return derived_from_history(table, query, checks=(SUMS_MATCH,), audit=_audit)


def _audit(sql: AnySession, draft: Draft, rows: Relation, history: Relation) -> Iterator[Finding]:
    ours = sql.row("SELECT coalesce(sum(edits), 0), sum(net_bytes) FROM $rows", rows=rows)
    theirs = sql.row(
        f"SELECT count(*), sum(revision_text_bytes_diff) FROM $history WHERE {IS_EDIT}",
        history=history,
    )
    mismatch = f"Edits and bytes sum to {ours}, but to {theirs} in history"
    yield Finding(SUMS_MATCH, None if ours == theirs else mismatch)
