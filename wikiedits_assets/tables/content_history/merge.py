"""Merges revisions from dumps or the API into content_history, and checks the result."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime

from wikiedits_assets.inputs.sources.source import Sources
from wikiedits_assets.inputs.staged.revisions import StagedRows
from wikiedits_assets.lakehouse.audit import UNIQUE_KEY, Check, Finding, repeated_keys
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.identity import SAME_REVISION
from wikiedits_assets.mediawiki.xml.reader import REVISIONS
from wikiedits_assets.tables.content_history.adoption import adopt_files
from wikiedits_assets.tables.content_history.completeness import COMPLETE, completeness
from wikiedits_assets.tables.content_history.fills import Fills
from wikiedits_assets.tables.content_history.merged_revisions import merged_revisions
from wikiedits_assets.tables.content_history.table import (
    CONTENT_HISTORY,
    NARROW_COLUMNS,
    SLOTS_COLUMN,
)
from wikiedits_assets.times import utc_now

ALL_REVISIONS = Check(
    "all_revisions_present",
    "Every revision of the source's existing pages is stored.",
    blocking=True,
)
CHECKS = (UNIQUE_KEY, ALL_REVISIONS, COMPLETE)


@dataclass(frozen=True)
class Incoming:
    """Revisions to merge, and what they may change. history_changes.sql describes the relations."""

    given: StagedRows
    pages: Relation
    cleared_pages: Relation
    as_of: datetime
    sources: Sources = field(default_factory=Sources)
    """They tell the rows that dumps wrote from the API's."""
    is_small: bool = False
    """If so, finding the rows that it can change is quicker than comparing all."""
    spared: Relation | None = None
    taken_back: Relation | None = None
    fills: Fills | None = None
    """Where to find texts that the given rows lack."""


@dataclass
class Merge(Draft):
    expected: Relation | None = None
    """The `revision_id` of each revision that was given."""


def merge_fetched(
    sql: AnySession, merge: Merge, paths: list[str], pages: Relation, cleared: Collection[int]
) -> None:
    """Merges what the API has just said, which is newer than all that is stored."""
    now = utc_now()
    dated = f"SELECT *, TIMESTAMP '{now}' AS source_dt, source_dt AS outdates_until FROM $rows"
    ids = sql.ids("page_id", cleared)
    rows, pages, ids = (
        sql.relation(dated, rows=rows)
        for rows in (sql.read_parquet(REVISIONS, paths, addressed=True), pages, ids)
    )
    merge_rows(sql, merge, Incoming(StagedRows(paths, rows), pages, ids, now, is_small=True))


def merge_rows(sql: AnySession, merge: Merge, incoming: Incoming, deep: bool = False) -> None:
    """A deep merge also compares text."""
    paths, given, from_api = merge.paths, incoming.given, incoming.sources.from_api
    text_hash = f"hash({SLOTS_COLUMN})" if deep else "NULL::BIGINT"
    pages = {"source_pages": incoming.pages, "cleared_pages": incoming.cleared_pages}
    changeable = """WHERE revision_id IN (SELECT revision_id FROM $given) OR page_id IN (
        SELECT page_id FROM $source_pages UNION ALL SELECT page_id FROM $cleared_pages)"""
    stored = sql.relation(
        f"""SELECT *, {text_hash} AS text_hash, {from_api("row_move_update_dt")} AS api_move_dt,
            greatest({from_api("row_content_update_dt")}, {from_api("row_visibility_update_dt")})
                AS api_dt
        FROM $rows {changeable * incoming.is_small}""",
        rows=sql.read_parquet(CONTENT_HISTORY.schema, paths, addressed=True),
        given=given.rows,
        **pages,
    )
    nothing = sql.relation("SELECT 0 AS revision_id WHERE false")
    changes = sql.materialize(
        sql_beside(__file__, "history_changes.sql"),
        stored=stored,
        given=_with_slots(sql, given.rows, incoming.fills, len(paths), text_hash),
        spared=incoming.spared or nothing,
        taken_back=incoming.taken_back or nothing,
        is_same=Relation(SAME_REVISION),
        wiki=merge.partition[0],
        as_of=incoming.as_of,
        **pages,
    )
    files = [*paths, *given.paths, *(incoming.fills.paths if incoming.fills else ())]
    adopted, inserts = list[str](), 0
    if not (incoming.is_small or sql.is_distributed):
        adopted, inserts, changes = adopt_files(sql, merge, changes, given.paths, len(paths))
    sql.apply_changes(merge, changes, files, NARROW_COLUMNS)
    merge.added += adopted
    merge.report["inserts"] += inserts
    merge.expected = sql.relation(
        "SELECT revision_id FROM $given SEMI JOIN $source_pages USING (page_id)",
        given=given.rows,
        **pages,
    )


def _with_slots(
    sql: AnySession, given: Relation, fills: Fills | None, stored_files: int, text_hash: str
) -> Relation:
    """Adds the address of each row's slots. The given files follow the stored ones."""
    names = (*REVISIONS.names, "_file", "_pos", "source_dt", "outdates_until")
    columns = {name: name for name in names}
    columns |= {"slots_file": f"_file + {stored_files}", "slots_pos": "_pos"}
    columns["text_dt"] = "source_dt"
    rows, inputs = "$given", {"given": given}
    if fills:
        rows, inputs["fills"] = "$given LEFT JOIN $fills USING (revision_id)", fills.rows
        filled = {"revision_sha1": "sha1", "revision_size": "size", "revision_has_text": "true"}
        filled |= {"slots_file": "slots_file", "slots_pos": "slots_pos"}
        filled["text_dt"] = "coalesce(slots_dt, source_dt)"
        is_filled = "slots_file IS NOT NULL AND NOT revision_has_text"
        columns |= {n: f"if({is_filled}, {cell}, {columns[n]})" for n, cell in filled.items()}
    cells = ", ".join(f"{cell} AS {name}" for name, cell in columns.items())
    return sql.relation(f"SELECT {cells}, {text_hash} AS text_hash FROM {rows}", **inputs)


def audit_content_history(lake: Lakehouse, sql: AnySession, draft: Draft) -> Iterator[Finding]:
    rows, missing = sql.read_parquet(CONTENT_HISTORY.schema, draft.paths), 0
    yield repeated_keys(sql, CONTENT_HISTORY, rows)
    expected = draft.expected if isinstance(draft, Merge) else merged_revisions(lake, sql, draft)
    if expected:
        missing = sql.value(
            "SELECT count(DISTINCT revision_id) FROM $expected ANTI JOIN $rows USING (revision_id)",
            expected=expected,
            rows=rows,
        )
    yield ALL_REVISIONS.counted(missing, "Revisions of the source that are missing")
    yield completeness(lake, sql, draft)
