"""Merges revisions from a dump or the API into content_history, and checks the result."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from wikiedits_assets.lakehouse.audit import UNIQUE_KEY, Check, Finding, repeated_keys
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.xml_reader import REVISIONS
from wikiedits_assets.tables.content_history.completeness import COMPLETE, completeness
from wikiedits_assets.tables.content_history.fills import Fills
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY, SLOTS_COLUMN

ALL_REVISIONS = Check(
    "all_revisions_present",
    "Every revision of the source's existing pages is stored.",
    blocking=True,
)
CHECKS = (UNIQUE_KEY, ALL_REVISIONS, COMPLETE)

PAGE_COLUMNS = ("page_id", "page_namespace_id", "page_title", "page_redirect_target")


@dataclass(frozen=True)
class Source:
    """Revisions to merge, and what they may change."""

    paths: list[str]
    """Files with the columns of REVISIONS."""
    pages: Relation
    """The PAGE_COLUMNS of the pages that exist. Revisions of any others are passed over."""
    cleared_pages: Relation
    """The `page_id` of those whose stored revisions go, unless the source has them."""
    as_of: datetime
    live_wins_after: datetime = datetime.max
    """A row that was written after this is newer than the source."""
    only: Relation | None = None
    """If given, the `revision_id` of the only ones to take."""
    is_small: bool = False
    """If so, finding the rows that it can change is quicker than comparing all."""
    spared: Relation | None = None
    """The `revision_id` of stored revisions that stay, though their page is cleared."""
    fills: Fills | None = None
    """Where to find texts that the source lacks."""


@dataclass
class Merge(Draft):
    expected: Relation | None = None
    """The `revision_id` of each revision that the source gave."""


def merge_source(sql: AnySession, merge: Merge, source: Source, deep: bool = False) -> None:
    """A deep merge also compares text."""
    paths = merge.paths
    text_hash = f"hash({SLOTS_COLUMN})" if deep else "NULL::BIGINT"
    given = sql.read_parquet(REVISIONS, source.paths, addressed=True)
    if source.only:
        query = "FROM $given SEMI JOIN $only USING (revision_id)"
        given = sql.relation(query, given=given, only=source.only)
    pages = {"source_pages": source.pages, "cleared_pages": source.cleared_pages}
    changeable = """WHERE revision_id IN (SELECT revision_id FROM $given)
        OR page_id IN (SELECT page_id FROM $source_pages UNION ALL FROM $cleared_pages)"""
    stored = sql.relation(
        f"SELECT *, {text_hash} AS text_hash FROM $rows {changeable * source.is_small}",
        rows=sql.read_parquet(CONTENT_HISTORY.schema, paths, addressed=True),
        given=given,
        **pages,
    )
    changes = sql.materialize(
        sql_beside(__file__, "history_changes.sql"),
        stored=stored,
        dump=_with_slots(sql, given, source.fills, len(paths), text_hash),
        spared=source.spared or sql.relation("SELECT 0 AS revision_id WHERE false"),
        wiki=merge.partition[0],
        as_of=source.as_of,
        live_wins_after=source.live_wins_after,
        **pages,
    )
    narrow = [name for name in CONTENT_HISTORY.schema.names if name != SLOTS_COLUMN]
    sources = paths + source.paths + (source.fills.paths if source.fills else [])
    sql.apply_changes(merge, changes, sources, narrow)
    merge.expected = sql.relation(
        "SELECT revision_id FROM $given SEMI JOIN $source_pages USING (page_id)",
        given=given,
        **pages,
    )


def _with_slots(
    sql: AnySession, given: Relation, fills: Fills | None, stored_files: int, text_hash: str
) -> Relation:
    """Adds the address of each row's slots. The source's files follow the stored ones."""
    columns = {name: name for name in (*REVISIONS.names, "_file", "_pos")}
    columns |= {"slots_file": f"_file + {stored_files}", "slots_pos": "_pos"}
    rows, inputs = "$given", {"given": given}
    if fills:
        rows, inputs["fills"] = "$given LEFT JOIN $fills USING (revision_id)", fills.rows
        filled = {"revision_sha1": "sha1", "revision_size": "size", "revision_has_text": "true"}
        filled |= {"slots_file": "slots_file", "slots_pos": "slots_pos"}
        is_filled = "slots_file IS NOT NULL AND NOT revision_has_text"
        columns |= {n: f"if({is_filled}, {cell}, {columns[n]})" for n, cell in filled.items()}
    cells = ", ".join(f"{cell} AS {name}" for name, cell in columns.items())
    return sql.relation(f"SELECT {cells}, {text_hash} AS text_hash FROM {rows}", **inputs)


def audit_content_history(lake: Lakehouse, sql: AnySession, draft: Draft) -> Iterator[Finding]:
    rows, missing = sql.read_parquet(CONTENT_HISTORY.schema, draft.paths), 0
    yield repeated_keys(sql, CONTENT_HISTORY, rows)
    if isinstance(draft, Merge) and draft.expected:
        missing = sql.value(
            "SELECT count(DISTINCT revision_id) FROM $expected ANTI JOIN $rows USING (revision_id)",
            expected=draft.expected,
            rows=rows,
        )
    yield ALL_REVISIONS.counted(missing, "Revisions of the source that would be missing")
    yield completeness(lake, sql, draft)
