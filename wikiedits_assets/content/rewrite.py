"""Applies the relation `changes` to a draft, copying rows by their address in Parquet files.

Text is only ever streamed, a row group at a time: joining or sorting it would take memory
in step with the table.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from uuid import uuid4

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from resources.draft import Draft
from resources.duck import Session
from resources.parquet import write_parquet
from wikiedits_assets.content.table import CONTENT_HISTORY
from wikiedits_assets.core.parallel import in_threads
from wikiedits_assets.dumps.xml_reader import TEXT_ROW_GROUP_BYTES

FILE_BYTES = 64 * 2**20
"""Unpacked. A change rewrites its whole file, so files stay small."""
MAX_SMALL_FILES = 8

_SCHEMA = CONTENT_HISTORY.schema


@dataclass
class Merge(Draft):
    incoming: list[Path] = field(default_factory=list)
    """The added files that hold inserted and updated rows."""

    def __post_init__(self) -> None:
        """A file that is gone counts as its rows missing, which a merge puts back."""
        super().__post_init__()
        self.removed = {path for path in self.before if not Path(path).exists()}


@dataclass(frozen=True)
class _Picks:
    path: str
    rows: pa.Table
    """Sorted by `_pos`. Any other columns replace the file's own."""


def apply_changes(
    sql: Session, merge: Merge, sources: Sequence[str], columns: Sequence[str], folder: Path
) -> None:
    """`changes` addresses old rows among the stored files, and new ones among `sources`.

    New rows take `columns` from `changes` and the rest from their source.
    """
    counts = dict(sql.rows("SELECT change, count(*) FROM changes GROUP BY change"))
    merge.report = {f"{kind}s": counts.get(kind, 0) for kind in ("insert", "update", "delete")}
    if not counts:
        return
    stored = merge.paths
    touched = {file for (file,) in sql.rows("SELECT DISTINCT old_file FROM changes")} - {None}
    small = {n for n, path in enumerate(stored) if _unpacked_bytes(path) < FILE_BYTES // 4}
    if len(small) > MAX_SMALL_FILES:  # So that hourly merges leave no trail of small files.
        touched |= small

    def survivors() -> Iterator[_Picks]:
        for file in sorted(touched):
            query = "FROM range($rows) AS every (_pos) WHERE _pos NOT IN "
            query += "(SELECT old_pos FROM changes WHERE old_file = $file) ORDER BY _pos"
            rows = merge.before[stored[file]].record_count
            yield _Picks(stored[file], sql.arrow(query, rows=rows, file=file))

    def arrivals() -> Iterator[_Picks]:
        arriving = "FROM changes WHERE change != 'delete'"
        for (file,) in sql.rows(f"SELECT DISTINCT _file {arriving} ORDER BY _file"):
            query = (
                f"SELECT {', '.join(['_pos', *columns])} {arriving} AND _file = $file ORDER BY 1"
            )
            yield _Picks(sources[file], sql.arrow(query, file=file))

    jobs = chain(
        ((True, batch) for batch in _by_output_file(arrivals())),
        ((False, batch) for batch in _by_output_file(survivors())),
    )
    for is_incoming, paths in in_threads(partial(_write, folder), jobs):
        merge.added += paths
        merge.incoming += paths if is_incoming else []
    merge.removed |= {stored[file] for file in touched}


def _unpacked_bytes(path: str) -> int:
    metadata = pq.read_metadata(path)
    return sum(metadata.row_group(n).total_byte_size for n in range(metadata.num_row_groups))


def _by_output_file(picks: Iterator[_Picks]) -> Iterator[list[_Picks]]:
    batch, size = [], 0
    for pick in picks:
        batch.append(pick)
        size += (
            _unpacked_bytes(pick.path) * pick.rows.num_rows // pq.read_metadata(pick.path).num_rows
        )
        if size >= FILE_BYTES // 2:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _write(folder: Path, job: tuple[bool, list[_Picks]]) -> tuple[bool, list[Path]]:
    is_incoming, batch = job
    return is_incoming, write_parquet(
        chain.from_iterable(map(_picked_rows, batch)),
        folder / uuid4().hex,
        row_group_bytes=TEXT_ROW_GROUP_BYTES,
        row_groups_per_file=2 * FILE_BYTES // TEXT_ROW_GROUP_BYTES,
        repetitive=("wiki_id", "user_text"),
        with_bounds=(*CONTENT_HISTORY.partitioning, *CONTENT_HISTORY.pruned_by),
    )


def _picked_rows(picks: _Picks) -> Iterator[pa.Table]:
    wanted = [name for name in _SCHEMA.names if name not in picks.rows.column_names]
    positions = picks.rows["_pos"]
    start = 0
    with pq.ParquetFile(picks.path) as file:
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
