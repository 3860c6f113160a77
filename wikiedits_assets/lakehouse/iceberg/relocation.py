"""Adopts a lake that was moved or copied. Iceberg's metadata names files by their full paths."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from copy import deepcopy
from pathlib import Path
from uuid import uuid4

import pyarrow.compute as pc
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.io.pyarrow import PyArrowFile, PyArrowFileIO
from pyiceberg.manifest import DataFile, DataFileContent
from pyiceberg.serializers import FromInputFile, ToOutputFile
from pyiceberg.table import Table
from pyiceberg.table.snapshots import Snapshot
from sqlalchemy import URL

from resources.errors import UserError
from wikiedits_assets.lakehouse.iceberg.catalogs import CATALOG_NAME, FILE_IO
from wikiedits_assets.lakehouse.iceberg.commits import commit, delete_file
from wikiedits_assets.lakehouse.iceberg.durable_io import DurableFileIO
from wikiedits_assets.lakehouse.iceberg.manifests import live_files, manifests_of, partition_of
from wikiedits_assets.lakehouse.iceberg.position_deletes import write_deletes
from wikiedits_assets.lakehouse.storage import Storage

_NO_HISTORY: dict[str, object] = {
    "snapshots": [],
    "snapshot_log": [],
    "metadata_log": [],
    "refs": {},
    "statistics": [],
    "partition_statistics": [],
    "current_snapshot_id": None,
}


class _FromHere(PyArrowFileIO):
    """Reads this folder's copy of each file, and never the original."""

    def __init__(self, there: str, here: str) -> None:
        super().__init__()
        self._there, self._here = there, here

    def moved(self, location: str) -> str:
        return self._here + location.removeprefix("file:").removeprefix(self._there)

    def new_input(self, location: str) -> PyArrowFile:
        return super().new_input(self.moved(location))


def relocated(storage: Storage, into: Path) -> SqlCatalog:
    """A catalog of each table's current files where they are now.

    It is kept in the folder `into`, with its metadata. There it replaces any other at once.
    """
    tables = _tables_in(storage.settings.home / "catalog.db")
    (unfinished := into / "catalog.new").unlink(missing_ok=True)
    with _open(unfinished) as catalog:
        for namespace, name, old_path in tables:
            folder = f"warehouse/{namespace}/{name}"
            catalog.create_namespace_if_not_exists(namespace)
            if f"/{folder}/metadata/" not in old_path:  # Another program's, which lies elsewhere.
                catalog.register_table(f"{namespace}.{name}", old_path)
                continue
            io = _FromHere(
                old_path.rpartition("/metadata/")[0], f"{storage.settings.home}/{folder}"
            )
            old = FromInputFile.table_metadata(io.new_input(old_path))
            specs = {m.partition_spec_id for m in manifests_of(io, old.current_snapshot())}
            if old.format_version != 2 or any(
                old.specs()[n].fields != old.spec().fields for n in specs
            ):
                raise UserError(
                    f"The lake has moved, but another engine changed the format or the partition "
                    f"fields of {namespace}.{name}. Move it back, and rewrite or drop that table."
                )
            empty = old.model_copy(update={**_NO_HISTORY, "location": f"{into}/{folder}"})
            path = f"{empty.location}/metadata/00000-{uuid4()}.metadata.json"
            ToOutputFile.table_metadata(empty, DurableFileIO().new_output(path))
            table = catalog.register_table(f"{namespace}.{name}", path)
            commit(table, list(_files(storage, io, old.current_snapshot(), table)), (), {})
    return _open(unfinished.replace(into / "catalog.db"))


def _tables_in(path: Path) -> list[tuple[str, str, str]]:
    query = "SELECT table_namespace, table_name, metadata_location FROM iceberg_tables"
    try:
        with closing(sqlite3.connect(path)) as database:
            return database.execute(query).fetchall()
    except sqlite3.DatabaseError as error:
        raise UserError(f"Cannot read the catalog {path}: {error}. Restore it.") from None


def _open(path: Path) -> SqlCatalog:
    return SqlCatalog(CATALOG_NAME, uri=str(URL.create("sqlite", database=str(path))), **FILE_IO)


def _files(
    storage: Storage, io: _FromHere, snapshot: Snapshot | None, table: Table
) -> Iterator[DataFile]:
    for file in live_files(io, snapshot):
        if file.content == DataFileContent.DATA:
            file = deepcopy(file)
            file[1] = io.moved(file.file_path)
            yield file
            continue
        with storage.parquet(io.moved(file.file_path)) as deletes:
            rows = deletes.read()
        for path in rows["file_path"].unique():
            positions = rows["pos"].filter(pc.equal(rows["file_path"], path)).combine_chunks()
            folder = f"{table.location()}/data"
            written = write_deletes(storage, folder, io.moved(path.as_py()), positions)
            yield delete_file(storage, table, written, partition_of(file))
