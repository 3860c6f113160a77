"""Keeps content_current equal to the newest revisions of content_history."""

import hashlib
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, cast

import pyarrow as pa

from resources.errors import UserError
from wikiedits_assets.lakehouse.audit import Check, Finding
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import AnySession
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.lakehouse.storage import Storage
from wikiedits_assets.parallel import in_threads
from wikiedits_assets.tables.content_history.merge import Merge
from wikiedits_assets.tables.content_history.table import (
    CONTENT_CURRENT,
    CONTENT_HISTORY,
    SLOTS_COLUMN,
)

if TYPE_CHECKING:
    from wikiedits_assets.lakehouse.spark.session import SparkSql

ONE_ROW = Check("one_row_per_page", "No page stands twice.", blocking=True)
NEWEST = Check("newest_revision", "Each row is its page's newest in history.", blocking=True)
SAME_PAGES = Check("same_pages_as_history", "No page is missing or left over.", blocking=True)
TEXT_MATCHES = Check(
    "text_matches_hash",
    "Text has the SHA-1 that the wiki gave: in new and changed rows, and in a deep run in all.",
    blocking=False,
)
CHECKS = (ONE_ROW, NEWEST, SAME_PAGES, TEXT_MATCHES)
_FREE_TEXT = ("page_title", "page_redirect_target", "user_text", "revision_comment")


def draft_current(
    lake: Lakehouse, sql: AnySession, wiki: str, deep: bool, by_changelog: bool = False
) -> Merge | None:
    # Opened first: a rival that reads a newer history then makes this commit fail.
    merge = Merge(lake.open(CONTENT_CURRENT), (wiki,))
    history = lake.open(CONTENT_HISTORY)
    merge.sources = history.paths((wiki,))
    if not merge.sources and not merge.before:
        return None
    scope = ""
    if by_changelog:
        if not sql.is_distributed:
            raise UserError("The changelog route needs ENGINE=spark.")
        from wikiedits_assets.tables.content_current.changelog import (
            name_changed_pages,  # Needs the extra.
        )

        position = int(merge.checkpoint) if merge.checkpoint else None
        if name_changed_pages(cast("SparkSql", sql), history, wiki, position):
            scope = "SEMI JOIN changed_pages USING (page_id)"
        merge.checkpoint = str(history.iceberg.metadata.current_snapshot_id)
    compared = [name for name in CONTENT_CURRENT.schema.names[1:] if deep or name != SLOTS_COLUMN]
    # DuckDB's hash often collides on texts that differ only in eighth bytes, so shift them too.
    compared += [f"'....' || {name}" for name in _FREE_TEXT]
    for view, paths in (("content_history", merge.sources), ("stored", merge.paths)):
        sql.register_parquet(f"{view}_files", CONTENT_CURRENT.schema, paths, addressed=True)
        fingerprint = f"hash({', '.join(compared)}) AS fingerprint"
        sql.view(view, f"SELECT *, {fingerprint} FROM {view}_files {scope}")
    sql.materialize_as("changes", sql_beside(__file__, "current_changes.sql"))
    merge.apply(lake, sql, "content_history_files", merge.sources)
    return merge


def audit_current(lake: Lakehouse, sql: AnySession, deep: bool, draft: Draft) -> Iterator[Finding]:
    history = draft.sources or lake.open(CONTENT_HISTORY).paths(draft.partition)
    sql.register_parquet("revisions", CONTENT_HISTORY.schema, history)
    sql.register_parquet("current_rows", CONTENT_CURRENT.schema, draft.paths)
    repeated, stale, unmatched = sql.row(sql_beside(__file__, "current_faults.sql"))
    yield ONE_ROW.counted(repeated, "Pages with more than one row")
    yield NEWEST.counted(stale, "Pages whose row is not their newest revision")
    yield SAME_PAGES.counted(unmatched, "Pages missing or left over")
    paths = draft.incoming if isinstance(draft, Merge) and not deep else draft.paths
    count = partial(_texts_unlike_their_hash, lake.storage)
    mismatches = sum(sql.map(count, paths) if sql.is_distributed else in_threads(count, paths))
    yield TEXT_MATCHES.counted(mismatches, "Current texts that don't match their hash")


def _texts_unlike_their_hash(storage: Storage, path: str) -> int:
    mismatches = 0
    with storage.parquet(path) as file:
        for number in range(file.num_row_groups):
            for maps in file.read_row_group(number, [SLOTS_COLUMN], use_threads=False)[0].chunks:
                bodies = maps.items.field("content_body").cast(pa.binary()).to_pylist()
                hashes = maps.items.field("content_sha1").to_pylist()
                mismatches += sum(map(_differs, bodies, hashes))
    return mismatches


def _differs(body: bytes | None, sha1: str | None) -> bool:
    if body is None or sha1 is None:
        return False
    try:
        return int(sha1, 36) != int.from_bytes(hashlib.sha1(body, usedforsecurity=False).digest())
    except ValueError:
        return True
