"""The Iceberg catalog: opening declared tables, creating them, and adding their new columns."""

from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from uuid import uuid4

import pyiceberg.table
from filelock import FileLock
from pyiceberg.catalog import Catalog
from pyiceberg.exceptions import NoSuchNamespaceError, NoSuchTableError
from pyiceberg.io.pyarrow import PyArrowFileIO
from pyiceberg.partitioning import UNPARTITIONED_PARTITION_SPEC
from pyiceberg.schema import Schema
from pyiceberg.table.metadata import TableMetadata, new_table_metadata
from pyiceberg.table.sorting import UNSORTED_SORT_ORDER

from resources.settings import Settings
from wikiedits_assets.lakehouse.iceberg.catalogs import open_catalog
from wikiedits_assets.lakehouse.iceberg.ownership import (
    check_owner,
    claim,
    refuse_outdated_catalog,
    release,
)
from wikiedits_assets.lakehouse.iceberg.relocation import relocated
from wikiedits_assets.lakehouse.lake_folder import (
    FORMAT_VERSION,
    check_folder,
    record_folder,
    stored_format,
)
from wikiedits_assets.lakehouse.schema import Table
from wikiedits_assets.lakehouse.scratch import is_read_only
from wikiedits_assets.lakehouse.storage import Storage
from wikiedits_assets.lakehouse.stored_table import StoredTable


@dataclass
class Lakehouse:
    settings: Settings
    scratch: Path
    _checked: dict[str, str] = field(default_factory=dict, repr=False)

    @property
    def home(self) -> Path:
        return self.settings.home

    @property
    def shows_text(self) -> bool:
        """Whether page text may be read. A public server's lake may say no."""
        return True

    @property
    def is_whole(self) -> bool:
        """Whether all of its wikis are seen. A public server's lake may say no."""
        return True

    def lock(self, name: str) -> FileLock:
        folder = self.scratch if is_read_only(self.home) else self.home
        return FileLock(folder / "locks" / f"{name}.lock")

    def new_folder(self) -> Path:
        folder = self.scratch / uuid4().hex
        folder.mkdir()
        return folder

    @cached_property
    def catalog(self) -> Catalog:
        with self.lock("catalog"):
            if check_folder(self.settings):
                if is_read_only(self.home):
                    return relocated(self.storage, into=self.new_folder())
                relocated(self.storage, into=self.home).close()
            catalog = open_catalog(self.settings)
            check_owner(catalog, self.storage)
            if not is_read_only(self.home):
                record_folder(self.settings, self._format_of(catalog))
            return catalog

    @cached_property
    def format(self) -> int:
        """The format that the lake had when it was opened, or that it was migrated to since."""
        return self._format_of(self.catalog)

    def _format_of(self, catalog: Catalog) -> int:
        """Tables with no record of their format may have any, and every migration can repeat."""
        return stored_format(self.settings) or (1 if catalog.list_namespaces() else FORMAT_VERSION)

    @cached_property
    def storage(self) -> Storage:
        return Storage(self.settings)

    def open(self, table: Table) -> StoredTable:
        """The table as it is now. One that the lake lacks is empty: reading creates nothing."""
        try:
            iceberg = self.catalog.load_table(table.name)
        except (NoSuchTableError, NoSuchNamespaceError):
            name = tuple(table.name.split("."))
            iceberg = pyiceberg.table.Table(name, _no_metadata(), "", PyArrowFileIO(), self.catalog)
        else:
            if self._checked.get(table.name) != iceberg.metadata_location:
                refuse_outdated_catalog(self.storage, iceberg)
                self._checked[table.name] = iceberg.metadata_location
        return StoredTable(table, iceberg, self)

    def open_for_writing(self, table: Table) -> StoredTable:
        """The table with every declared column, created or evolved if it must be."""
        if not (stored := self.open(table)).new_columns:
            return stored
        with self.lock("catalog"):
            if not (stored := self.open(table)).exists:
                claim(self.catalog, self.storage, self._create(table))
            elif stored.new_columns:
                with stored.iceberg.update_schema() as update:
                    update.union_by_name(table.schema)
        return self.open(table)

    def drop(self, table: Table) -> None:
        """Removes a table with all of its files."""
        with self.lock("catalog"):
            if (stored := self.open(table)).exists:
                release(self.storage, stored.iceberg)
                # Rows first, since nothing would find them once the table is gone.
                self.storage.delete_folder(f"{stored.iceberg.location()}/data")
                self.catalog.drop_table(table.name)
                self.storage.delete_folder(stored.iceberg.location())

    def _create(self, table: Table) -> pyiceberg.table.Table:
        self.catalog.create_namespace_if_not_exists(table.name.partition(".")[0])
        properties = {
            "comment": table.description,
            "commit.retry.num-retries": "20",
            "commit.retry.max-wait-ms": "2000",
            "write.metadata.delete-after-commit.enabled": "true",
            "write.metadata.previous-versions-max": "20",
            "write.parquet.row-group-size-bytes": str(4 * 2**20),
            "write.target-file-size-bytes": str(32 * 2**20),
            "write.metadata.metrics.default": "none",
        } | {
            f"write.metadata.metrics.column.{name}": "full"
            for name in table.partitioning + table.pruned_by
        }
        with self.catalog.create_table_transaction(
            table.name, table.schema, properties=properties
        ) as transaction:
            with transaction.update_spec() as spec:
                for name in table.partitioning:
                    spec.add_identity(name)
            # Records the names by which we read the files.
            mapping = transaction.table_metadata.schema().name_mapping.model_dump_json()
            transaction.set_properties({"schema.name-mapping.default": mapping})
        return self.catalog.load_table(table.name)


@cache
def _no_metadata() -> TableMetadata:
    return new_table_metadata(Schema(), UNPARTITIONED_PARTITION_SPEC, UNSORTED_SORT_ORDER, "")
