"""Writes a stream of Arrow tables as Parquet files, holding two row groups at a time."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import pyarrow as pa
import pyarrow.parquet as pq

from wikiedits_assets.lakehouse.storage import Storage

ROW_GROUP_ROWS = 120_000


def write_parquet(
    pieces: Iterable[pa.Table],
    storage: Storage,
    stem: str,
    *,
    row_group_bytes: int,
    row_groups_per_file: int,
    repetitive: Iterable[str],
    with_bounds: Iterable[str],
) -> list[str]:
    """Writes `stem`-00000.parquet and so on. `repetitive` columns are dictionary-encoded."""
    options = {"use_dictionary": list(repetitive), "write_statistics": list(with_bounds)}
    groups = _row_groups(pieces, row_group_bytes)
    paths: list[str] = []
    for number in count():
        if (group := next(groups, None)) is None:
            break
        paths.append(f"{stem}-{number:05}.parquet")
        with (
            storage.create(paths[-1]) as file,
            pq.ParquetWriter(file, group.schema, compression="zstd", **options) as writer,
            ThreadPoolExecutor(1) as thread,  # So that the next group is read meanwhile.
        ):
            writing = thread.submit(writer.write_table, group)
            for group in islice(groups, row_groups_per_file - 1):
                writing.result()
                writing = thread.submit(writer.write_table, group)
            writing.result()
    return paths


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
