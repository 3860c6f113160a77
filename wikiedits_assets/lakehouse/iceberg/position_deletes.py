"""Iceberg's position delete files, which mark rows of a data file without rewriting it."""

from uuid import uuid4

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyiceberg.manifest import DataFile

from wikiedits_assets.lakehouse.schema import BIGINT, STRING
from wikiedits_assets.lakehouse.storage import AnyPath, Storage, data_path, name_of

FILE_PATH_ID, POS_ID = 2147483546, 2147483545
_SCHEMA = pa.schema(
    pa.field(name, data_type, nullable=False, metadata={"PARQUET:field_id": str(field_id)})
    for name, data_type, field_id in (("file_path", STRING, FILE_PATH_ID), ("pos", BIGINT, POS_ID))
)


def write_deletes(storage: Storage, folder: str, data_file: str, positions: pa.Array) -> str:
    """One delete file for each data file, since Polars reads no other kind."""
    path = f"{folder}/{uuid4().hex}-deletes.parquet"
    rows = pa.table([pa.repeat(data_file, len(positions)), positions.sort()], schema=_SCHEMA)
    with storage.create(path) as file:
        pq.write_table(rows, file, compression="zstd", use_dictionary=["file_path"])
    return path


def deleted_positions(storage: Storage, data_file: AnyPath) -> pa.Array:
    """Files are matched by name, since engines spell the same folder in different ways."""
    found = [pa.array([], BIGINT)]
    for path in data_path(data_file).deletes:
        with storage.parquet(path) as file:
            rows = file.read(["file_path", "pos"], use_threads=False)
        is_ours = pc.ends_with(rows["file_path"], f"/{name_of(data_file)}")
        found += rows["pos"].filter(is_ours).chunks
    return pa.concat_arrays(found).unique()


def names_deleted_from(storage: Storage, delete_file: DataFile) -> set[str]:
    """The names of the data files whose rows it marks."""
    lower, upper = (
        (bounds or {}).get(FILE_PATH_ID)
        for bounds in (delete_file.lower_bounds, delete_file.upper_bounds)
    )
    if lower and lower == upper:
        return {name_of(lower.decode())}
    with storage.parquet(delete_file.file_path) as file:
        return set(map(name_of, file.read(["file_path"])[0].unique().to_pylist()))
