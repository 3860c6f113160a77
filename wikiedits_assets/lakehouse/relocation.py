"""Adopts a lake that was moved or copied. Iceberg's metadata names files by their full paths."""

import sqlite3
from contextlib import closing

from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.io.pyarrow import PyArrowFile, PyArrowFileIO, parquet_file_to_data_file
from pyiceberg.serializers import FromInputFile
from pyiceberg.table import Table
from sqlalchemy import URL

from resources.errors import UserError
from resources.settings import Settings
from wikiedits_assets.lakehouse.catalogs import CATALOG_NAME, FILE_IO


class _FromHere(PyArrowFileIO):
    """Reads this folder's copy of each file, and never the original."""

    def __init__(self, there: str, here: str) -> None:
        super().__init__()
        self._there, self._here = there, here

    def moved(self, location: str) -> str:
        return self._here + location.removeprefix("file:").removeprefix(self._there)

    def new_input(self, location: str) -> PyArrowFile:
        return super().new_input(self.moved(location))


def relocate(settings: Settings) -> None:
    """Lists each table's current files in a new catalog, which then replaces the old at once."""
    path, warehouse = settings.home / "catalog.db", settings.home / "warehouse"
    with closing(sqlite3.connect(path)) as database:
        query = "SELECT table_namespace, table_name, metadata_location FROM iceberg_tables"
        tables = database.execute(query).fetchall()
    (unfinished := path.with_suffix(".new")).unlink(missing_ok=True)
    uri = str(URL.create("sqlite", database=str(unfinished)))
    with SqlCatalog(CATALOG_NAME, uri=uri, warehouse=str(warehouse), **FILE_IO) as catalog:
        for namespace, name, metadata in tables:
            io = _FromHere(metadata.rpartition("/metadata/")[0], f"{warehouse}/{namespace}/{name}")
            old_metadata = FromInputFile.table_metadata(io.new_input(metadata))
            old = Table((namespace, name), old_metadata, metadata, io, catalog)
            tasks = list(old.scan().plan_files())
            if any(task.delete_files for task in tasks):
                raise UserError(
                    f"{namespace}.{name} has delete files, which cannot be moved. Run wikiedits "
                    "maintain where the lake was, then move it."
                )
            catalog.create_namespace_if_not_exists(namespace)
            new = catalog.create_table(
                (namespace, name),
                old.schema(),
                partition_spec=old.spec(),
                properties=old.properties,
            )
            with (
                new.transaction() as transaction,
                transaction.update_snapshot().fast_append() as append,
            ):
                for task in tasks:
                    file = io.moved(task.file.file_path)
                    append.append_data_file(parquet_file_to_data_file(new.io, new.metadata, file))
    unfinished.replace(path)
