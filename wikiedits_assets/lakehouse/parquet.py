"""Writes a stream of Arrow tables as Parquet files, holding a few row groups at a time."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import islice

import pyarrow as pa
import pyarrow.parquet as pq

from wikiedits_assets.lakehouse.iceberg.field_ids import first_schema, with_field_ids
from wikiedits_assets.lakehouse.schema import STRING, STRINGS, Table
from wikiedits_assets.lakehouse.storage import Storage

ROW_GROUP_ROWS = 120_000
_BLOOM_FILTER = {"ndv": ROW_GROUP_ROWS, "fpp": 0.005}

# For tables with a large column. All are unpacked sizes.
LARGE_ROW_GROUP_BYTES = 8 * 2**20
REPEATING_ROW_GROUP_BYTES = 24 * 2**20
FILE_BYTES = 128 * 2**20
_LONG_TEXT_BYTES = 8 * 2**10


def write_parquet(
    pieces: Iterable[pa.Table],
    storage: Storage,
    stem: str,
    *,
    row_group_bytes: int,
    row_groups_per_file: int,
    repetitive: Iterable[str],
    with_bounds: Iterable[str],
    with_bloom_filters: Iterable[str] = (),
    level: int = 1,
    page_bytes: int = 2**20,
    table: Table | None = None,
    writers: int = 1,
) -> list[str]:
    """Writes `stem`-00000.parquet and so on. `repetitive` columns are dictionary-encoded.

    The files get the field ids that `table` has in a new lake, so its commit seldom changes them.
    Several `writers` each have a file, and take the row groups in turn.
    """
    options = {
        "use_dictionary": list(repetitive),
        "write_statistics": list(with_bounds),
        "bloom_filter_options": dict.fromkeys(with_bloom_filters, _BLOOM_FILTER) or None,
        "compression_level": level,
        "data_page_size": page_bytes,
        "max_rows_per_page": ROW_GROUP_ROWS * 2,
        "store_schema": False,
    }
    groups, paths = row_groups(pieces, row_group_bytes), list[str]()

    def new_file(stack: ExitStack, schema: pa.Schema) -> Callable[[pa.Table], Future[None]]:
        paths.append(f"{stem}-{len(paths):05}.parquet")
        file = stack.enter_context(storage.create(paths[-1]))
        schema = with_field_ids(schema, first_schema(table)) if table else schema
        writer = stack.enter_context(pq.ParquetWriter(file, schema, compression="zstd", **options))
        # In a thread, so that the next group is read meanwhile.
        return partial(stack.enter_context(ThreadPoolExecutor(1)).submit, writer.write_table)

    for group in groups:
        with ExitStack() as stack:
            first = new_file(stack, group.schema)
            files = deque([(first, first(group))])
            for group in islice(groups, writers * row_groups_per_file - 1):
                if len(files) < writers:
                    write = new_file(stack, group.schema)
                else:
                    write, writing = files.popleft()
                    writing.result()
                files.append((write, write(group)))
            for _, writing in files:
                writing.result()
    return paths


@dataclass(frozen=True)
class Packing:
    """How the rows of a table with a large column are packed."""

    repeats: bool = False
    """Whether neighbours' large values are nearly the same, as a page's revisions are."""
    level: int = 9

    @classmethod
    def of(cls, rows: int, pages: int, size: int) -> "Packing":
        # On short texts level 9 takes four times as long as level 3, to save a tenth.
        return cls(rows > 2 * pages, 3 if FILE_BYTES < size < rows * _LONG_TEXT_BYTES else 9)

    @property
    def row_group_bytes(self) -> int:
        return REPEATING_ROW_GROUP_BYTES if self.repeats else LARGE_ROW_GROUP_BYTES


def write_rows(
    pieces: Iterable[pa.Table],
    storage: Storage,
    stem: str,
    table: Table,
    packing: Packing | None = None,
    writers: int = 1,
) -> list[str]:
    """Writes rows as the table's files."""
    group_bytes, groups_per_file, packing = 256 * 2**20, 32, packing or Packing()
    if table.large_column:
        group_bytes = packing.row_group_bytes
        groups_per_file = 2 * FILE_BYTES // group_bytes
    texts = [f.name for f in table.schema if f.type == STRING and f.name not in table.varied]
    lists = [f"{f.name}.list.element" for f in table.schema if f.type == STRINGS]
    return write_parquet(
        pieces,
        storage,
        stem,
        row_group_bytes=group_bytes // 2,  # A piece of about a group's size stands alone.
        row_groups_per_file=groups_per_file,
        repetitive=texts + lists,
        with_bounds=table.partitioning + table.pruned_by,
        with_bloom_filters=table.looked_up_by,
        # zstd finds repeats only within a page, and looks far enough back from level 9.
        level=packing.level if packing.repeats else 3 if table.sorted_by else 1,
        page_bytes=2 * group_bytes if packing.repeats else 2**20,
        table=table,
        writers=writers,
    )


def with_columns(rows: pa.Table, schema: pa.Schema) -> pa.Table:
    """In the schema's order, with nulls for the columns that the rows lack."""
    present = set(rows.column_names)
    columns = [
        rows[field.name] if field.name in present else pa.nulls(len(rows), field.type)
        for field in schema
    ]
    return pa.table(columns, schema=schema)


def row_groups(pieces: Iterable[pa.Table], byte_limit: int) -> Iterator[pa.Table]:
    """Joins pieces until they have a row group's rows, or so many bytes."""
    held: list[pa.Table] = []
    rows = size = 0
    for piece in pieces:
        held.append(piece)
        rows, size = rows + piece.num_rows, size + piece.get_total_buffer_size()
        if rows and (rows >= ROW_GROUP_ROWS or size >= byte_limit):
            yield pa.concat_tables(held)
            held, rows, size = [], 0, 0
    if rows:
        yield pa.concat_tables(held)
