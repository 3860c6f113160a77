"""Applies changes on DuckDB: old rows are marked as deleted, and new ones copied by address."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING
from uuid import uuid4

import pyarrow as pa

from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb.row_copy import RowCopy
from wikiedits_assets.lakehouse.parquet import (
    FILE_BYTES,
    Packing,
    write_rows,
)
from wikiedits_assets.lakehouse.schema import BIGINT
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.storage import AnyPath, DataPath, Storage
from wikiedits_assets.parallel import in_threads

if TYPE_CHECKING:
    from wikiedits_assets.lakehouse.duckdb.session import Session

MAX_DELETED_SHARE = 0.3
"""A file with more of its rows marked as deleted is rewritten."""
SMALL_FILE_BYTES = FILE_BYTES // 8
MAX_SMALL_FILES = 16


def merge_by_address(
    sql: "Session",
    draft: Draft,
    changes: Relation,
    sources: Sequence[AnyPath],
    columns: Sequence[str],
) -> None:
    stored, settings = draft.kept, draft.stored.lake.settings
    arriving = sql.relation("FROM $changes WHERE change != 'delete'", changes=changes)
    draft.incoming = _copy(sql, draft, sources, arriving, columns)
    # Spark's changelog cannot read delete files, so its lakes have them only on request.
    may_mark = settings.engine != "spark" or settings.merge_on_read
    worn = set()
    for file, positions in _leaving(sql, changes):
        path = stored[file]
        left = draft.live_rows(path) - len(positions)
        if not left:
            draft.removed.add(path)
            continue
        draft.mark_deleted(path, positions)
        if not may_mark or left < (1 - MAX_DELETED_SHARE) * draft.before[path].record_count:
            worn.add(path)
    rewrite_files(sql, draft, worn | small_files(draft, MAX_SMALL_FILES))
    draft.added += draft.incoming


def small_files(draft: Draft, allowed: int) -> set[DataPath]:
    """None, unless there are more than `allowed`."""
    storage = draft.stored.storage
    small = {
        path
        for path, file in draft.before.items()
        if path not in draft.removed and file.file_size_in_bytes < SMALL_FILE_BYTES
    }
    if len(small) > allowed:
        small = {path for path in small if _unpacked_bytes(storage, path) < SMALL_FILE_BYTES}
    return {*small} if len(small) > allowed else set()


def rewrite_files(sql: "Session", draft: Draft, chosen: Collection[DataPath]) -> None:
    """Joins stored files in the table's order, without the rows that are marked as deleted."""
    if not (paths := [path for path in draft.kept if path in chosen]):
        return
    table = draft.stored.table
    rows = sql.read_parquet(table.schema, paths, addressed=True)
    picks = sql.materialize(
        f"SELECT {', '.join(table.sorted_by)}, _file, _pos, {table.row_bytes} AS _bytes FROM $rows",
        rows=rows,
    )
    draft.added += _copy(sql, draft, paths, picks, ())
    draft.removed.update(paths)


def _leaving(sql: "Session", changes: Relation) -> Iterator[tuple[int, pa.Array]]:
    query = "SELECT old_file, list(old_pos) FROM $changes WHERE old_file IS NOT NULL GROUP BY 1"
    files, positions = sql.arrow(query, changes=changes).columns
    for file, listed in zip(files.to_pylist(), positions, strict=True):
        yield file, listed.values.cast(BIGINT)


def _unpacked_bytes(storage: Storage, path: DataPath) -> int:
    footer = storage.footer(path)
    return sum(footer.row_group(n).total_byte_size for n in range(footer.num_row_groups))


def _copy(
    sql: "Session",
    draft: Draft,
    sources: Sequence[AnyPath],
    picks: Relation,
    columns: Sequence[str],
) -> list[str]:
    lake, table = draft.stored.lake, draft.stored.table
    rows, runs, size = sql.row(
        f"SELECT count(*), approx_count_distinct({table.sorted_by[0]}), sum(_bytes) FROM $picks",
        picks=picks,
    )
    if not rows:
        return []
    packing = Packing.of(rows, runs, size or 0)
    batch_bytes = packing.row_group_bytes
    copy = RowCopy(lake, sql, table.schema, sources, picks, table.sorted_by, batch_bytes, columns)
    batches, folder = copy.picks(), lake.new_folder()

    def write(file: list[pa.Table]) -> list[str]:
        stem = f"{folder}/{uuid4().hex}"
        return write_rows(map(copy.read, file), lake.storage, stem, table, packing)

    files = iter(lambda: list(islice(batches, FILE_BYTES // batch_bytes)), [])
    return [path for paths in in_threads(write, files) for path in paths]
