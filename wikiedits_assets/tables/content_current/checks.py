"""The checks on a wiki's rows in content_current."""

import hashlib
from collections.abc import Iterator
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from wikiedits_assets.lakehouse.audit import Check, Finding
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.iceberg.position_deletes import deleted_positions
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import AnySession
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.lakehouse.storage import AnyPath, Storage, data_path
from wikiedits_assets.parallel import in_threads
from wikiedits_assets.tables.content_current.table import CONTENT_CURRENT
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY, SLOTS_COLUMN

ONE_ROW = Check("one_row_per_page", "No page stands twice.", blocking=True)
NEWEST = Check("newest_revision", "Each row is its page's newest in history.", blocking=True)
SAME_PAGES = Check("same_pages_as_history", "No page is missing or left over.", blocking=True)
TEXT_MATCHES = Check(
    "text_matches_hash",
    "Text has the SHA-1 that the wiki gave: in new and changed rows, and in a deep run in all.",
    blocking=False,
)
CHECKS = (ONE_ROW, NEWEST, SAME_PAGES, TEXT_MATCHES)


def audit_current(lake: Lakehouse, sql: AnySession, draft: Draft) -> Iterator[Finding]:
    history = draft.sources or lake.open(CONTENT_HISTORY).paths(draft.partition)
    repeated, stale, unmatched = sql.row(
        sql_beside(__file__, "current_faults.sql"),
        revisions=sql.read_parquet(CONTENT_HISTORY.schema, history),
        current_rows=sql.read_parquet(CONTENT_CURRENT.schema, draft.paths),
    )
    yield ONE_ROW.counted(repeated, "Pages with more than one row")
    yield NEWEST.counted(stale, "Pages whose row is not their newest revision")
    yield SAME_PAGES.counted(unmatched, "Pages missing or left over")
    paths = draft.paths if draft.incoming is None else draft.incoming
    count = partial(_texts_unlike_their_hash, lake.storage)
    mismatches = sum(sql.map(count, paths) if sql.is_distributed else in_threads(count, paths))
    yield TEXT_MATCHES.counted(mismatches, "Current texts that don't match their hash")


def _texts_unlike_their_hash(storage: Storage, path: AnyPath) -> int:
    mismatches, start, deleted = 0, 0, deleted_positions(storage, path)
    with storage.parquet(data_path(path).location) as file:
        for number in range(file.num_row_groups):
            slots = file.read_row_group(number, [SLOTS_COLUMN], use_threads=False)[0]
            positions, start = pa.arange(start, start + len(slots)), start + len(slots)
            if len(deleted):
                slots = slots.filter(pc.invert(pc.is_in(positions, deleted)))
            for maps in slots.chunks:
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
