"""Applies the relation `changes` to a draft, copying rows by their address in Parquet files.

Text is only ever streamed, a row group at a time: joining or sorting it would take memory
in step with the table.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from uuid import uuid4

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb_session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse, PartitionValues
from wikiedits_assets.lakehouse.parquet import write_parquet
from wikiedits_assets.lakehouse.schema import Table
from wikiedits_assets.lakehouse.storage import Storage
from wikiedits_assets.mediawiki.xml_reader import TEXT_ROW_GROUP_BYTES
from wikiedits_assets.parallel import in_threads
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY

FILE_BYTES = 64 * 2**20
"""Unpacked. A change rewrites its whole file, so files stay small."""

_SCHEMA = CONTENT_HISTORY.schema


@dataclass(frozen=True)
class _Picks:
    path: str
    rows: pa.Table
    """Sorted by `_pos`. Any other columns replace the file's own."""


def rewrite_files(
    sql: Session,
    draft: Draft,
    sources: Sequence[str],
    columns: Sequence[str],
    folder: str,
    small_allowed: int = 8,
) -> list[str]:
    """Returns those of the added files that hold inserted and updated rows."""
    storage, stored = draft.stored.storage, draft.paths
    touched = {file for (file,) in sql.rows("SELECT DISTINCT old_file FROM changes")} - {None}
    # So that hourly merges leave no trail of small files.
    touched |= {stored.index(path) for path in worth_compacting(storage, stored, small_allowed)}

    def survivors() -> Iterator[_Picks]:
        for file in sorted(touched):
            sql.register_parquet("touched", _SCHEMA, [stored[file]], addressed=True)
            query = "SELECT _pos FROM touched WHERE _pos NOT IN "
            query += "(SELECT old_pos FROM changes WHERE old_file = $file) ORDER BY _pos"
            yield _Picks(stored[file], sql.arrow(query, file=file))

    def arrivals() -> Iterator[_Picks]:
        arriving = "FROM changes WHERE change != 'delete'"
        for (file,) in sql.rows(f"SELECT DISTINCT _file {arriving} ORDER BY _file"):
            query = (
                f"SELECT {', '.join(['_pos', *columns])} {arriving} AND _file = $file ORDER BY 1"
            )
            yield _Picks(sources[file], sql.arrow(query, file=file))

    jobs = chain(
        ((True, batch) for batch in _by_output_file(storage, arrivals())),
        ((False, batch) for batch in _by_output_file(storage, survivors())),
    )
    incoming: list[str] = []
    for is_incoming, paths in in_threads(partial(_write, storage, folder), jobs):
        draft.added += paths
        incoming += paths if is_incoming else []
    draft.removed |= {stored[file] for file in touched}
    return incoming


def worth_compacting(storage: Storage, paths: Sequence[str], small_allowed: int) -> set[str]:
    """Small files if there are too many, and any that hold rows marked as deleted."""
    small = {path for path in paths if _unpacked_bytes(storage.footer(path)) < FILE_BYTES // 4}
    with_deletes = {path for path in paths if getattr(path, "deletes", ())}
    return with_deletes | (small if len(small) > small_allowed else set())


def compact(lake: Lakehouse, sql: Session, table: Table, partition: PartitionValues) -> Draft:
    draft = Draft(lake.open(table), partition)
    sql.view("changes", "SELECT '' AS change, 0 AS old_file, 0 AS old_pos, 0 AS _file LIMIT 0")
    rewrite_files(sql, draft, (), (), sql.new_folder(lake), small_allowed=2)
    return draft


def _unpacked_bytes(footer: pq.FileMetaData) -> int:
    return sum(footer.row_group(n).total_byte_size for n in range(footer.num_row_groups))


def _by_output_file(storage: Storage, picks: Iterator[_Picks]) -> Iterator[list[_Picks]]:
    batch, size = [], 0
    for pick in picks:
        batch.append(pick)
        footer = storage.footer(pick.path)
        size += _unpacked_bytes(footer) * pick.rows.num_rows // footer.num_rows
        if size >= FILE_BYTES // 2:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _write(storage: Storage, folder: str, job: tuple[bool, list[_Picks]]) -> tuple[bool, list[str]]:
    is_incoming, batch = job
    return is_incoming, write_parquet(
        chain.from_iterable(_picked_rows(storage, picks) for picks in batch),
        storage,
        f"{folder}/{uuid4().hex}",
        row_group_bytes=TEXT_ROW_GROUP_BYTES,
        row_groups_per_file=2 * FILE_BYTES // TEXT_ROW_GROUP_BYTES,
        repetitive=("wiki_id", "user_text"),
        with_bounds=(*CONTENT_HISTORY.partitioning, *CONTENT_HISTORY.pruned_by),
    )


def _picked_rows(storage: Storage, picks: _Picks) -> Iterator[pa.Table]:
    wanted = [name for name in _SCHEMA.names if name not in picks.rows.column_names]
    positions = picks.rows["_pos"]
    start = 0
    with storage.parquet(picks.path) as file:
        for number in range(file.num_row_groups):
            end = start + file.metadata.row_group(number).num_rows
            rows = picks.rows.filter(
                pc.and_(pc.greater_equal(positions, start), pc.less(positions, end))
            )
            if rows.num_rows:
                read = file.read_row_group(number, wanted, use_threads=False)
                if rows.num_rows < read.num_rows:
                    read = read.take(pc.subtract(rows["_pos"], start))
                columns = [(read if name in wanted else rows)[name] for name in _SCHEMA.names]
                yield pa.table(columns, schema=_SCHEMA)
            start = end
