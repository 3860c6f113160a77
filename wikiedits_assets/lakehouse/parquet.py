"""Writes a stream of Arrow tables as Parquet files, holding two row groups at a time."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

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
) -> list[str]:
    """Writes `stem`-00000.parquet and so on. `repetitive` columns are dictionary-encoded.

    The files get the field ids that `table` has in a new lake, so its commit seldom changes them.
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
    groups = _row_groups(pieces, row_group_bytes)
    paths: list[str] = []
    for number in count():
        if (group := next(groups, None)) is None:
            break
        paths.append(f"{stem}-{number:05}.parquet")
        schema = with_field_ids(group.schema, first_schema(table)) if table else group.schema
        with (
            storage.create(paths[-1]) as file,
            pq.ParquetWriter(file, schema, compression="zstd", **options) as writer,
            ThreadPoolExecutor(1) as thread,  # So that the next group is read meanwhile.
        ):
            writing = thread.submit(writer.write_table, group)
            for group in islice(groups, row_groups_per_file - 1):
                writing.result()
                writing = thread.submit(writer.write_table, group)
            writing.result()
    return paths


def write_rows(
    pieces: Iterable[pa.Table],
    storage: Storage,
    stem: str,
    table: Table,
    repeats: bool = False,
    repeats_level: int = 9,
) -> list[str]:
    """As the table's files. `repeats` says that neighbours' large values are nearly the same."""
    group_bytes, groups_per_file = 256 * 2**20, 32
    if table.large_column:
        group_bytes = REPEATING_ROW_GROUP_BYTES if repeats else LARGE_ROW_GROUP_BYTES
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
        level=repeats_level if repeats else 3 if table.sorted_by else 1,
        page_bytes=2 * group_bytes if repeats else 2**20,
        table=table,
    )


def with_columns(rows: pa.Table, schema: pa.Schema) -> pa.Table:
    """In the schema's order, with nulls for the columns that the rows lack."""
    present = set(rows.column_names)
    columns = [
        rows[field.name] if field.name in present else pa.nulls(len(rows), field.type)
        for field in schema
    ]
    return pa.table(columns, schema=schema)


def _row_groups(pieces: Iterable[pa.Table], byte_limit: int) -> Iterator[pa.Table]:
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
