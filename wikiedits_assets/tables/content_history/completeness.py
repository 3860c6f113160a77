"""The check complete_against_history."""

from wikiedits_assets.inputs.sources.source import Source
from wikiedits_assets.inputs.sources.table import sources_of
from wikiedits_assets.lakehouse.audit import Check, Finding
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.notices import counted
from wikiedits_assets.tables.content_history.against_history import (
    gaps_in,
    known_revisions,
    live_revisions,
)
from wikiedits_assets.tables.content_history.checkpoint import ContentCheckpoint
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY

COMPLETE = Check(
    "complete_against_history",
    "Every live page and revision in the history of the dump's month is stored, with its text.",
    blocking=False,
)


def completeness(lake: Lakehouse, sql: AnySession, draft: Draft) -> Finding:
    gaps = stored_gaps(lake, sql, draft)
    summary = gaps and in_words(sql, gaps)
    return Finding(COMPLETE, f"Text is incomplete: {summary}" if summary else None)


def stored_gaps(lake: Lakehouse, sql: AnySession, draft: Draft) -> Relation | None:
    """The columns of gaps.sql. None where nothing says what should be stored."""
    (wiki,), checkpoint = draft.partition, ContentCheckpoint.of(draft)
    if not checkpoint or not (dump := checked_dump(lake, wiki, checkpoint)):
        return None
    known = known_revisions(lake, sql, wiki, dump, may_do_without=True)
    if not (known.is_recent or dump.may_have_holes):
        return None
    rows = sql.relation(
        """SELECT page_id, revision_id, revision_dt,
            revision_content_is_visible AND row_content_update_dt IS NULL AS lacks_text
        FROM $rows""",
        rows=sql.read_parquet(CONTENT_HISTORY.schema, draft.paths),
    )
    live = sql.relation(
        "FROM $live ANTI JOIN $deleted USING (page_id)",
        live=live_revisions(sql, known),
        deleted=sql.ids("page_id", checkpoint.deleted_pages),
    )
    return gaps_in(sql, rows, live, dump)


def checked_dump(lake: Lakehouse, wiki: str, checkpoint: ContentCheckpoint) -> Source | None:
    """The last whole dump that gave text, or else the last part of an export."""
    dumps = [
        dump
        for dump in sources_of(lake, wiki).dumps()
        if dump.number in checkpoint.merged
        if dump.may_have_holes or (dump.has_text and dump.scope == "complete")
    ]
    return max(dumps, key=lambda dump: (dump.scope != "partial", dump.date), default=None)


def in_words(sql: AnySession, gaps: Relation) -> str:
    """Empty if there are none."""
    pages, absent, textless = sql.row(
        """SELECT count(DISTINCT page_id) FILTER (page_is_absent), count(*) FILTER (is_absent),
            count(*) FILTER (NOT is_absent) FROM $gaps""",
        gaps=gaps,
    )
    parts = (
        (pages, f"{counted(pages, 'live page')} absent"),
        (absent, f"{counted(absent, 'revision')} absent"),
        (textless, f"{counted(textless, 'revision')} with no text"),
    )
    return ", ".join(words for number, words in parts if number)
