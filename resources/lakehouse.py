"""The Iceberg catalog: opening declared tables, and finding their files."""

import logging
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, reduce
from pathlib import Path
from uuid import uuid4

import pyiceberg.table
from filelock import FileLock
from pyiceberg.catalog import Catalog
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.exceptions import NoSuchTableError
from pyiceberg.expressions import AlwaysTrue, And, BooleanExpression, EqualTo
from pyiceberg.manifest import DataFile
from pyiceberg.utils.datetime import micros_to_timestamp
from sqlalchemy import URL
from sqlalchemy.exc import DatabaseError

from resources.errors import UserError
from resources.settings import Settings
from resources.tables import Table

# It warns of every column that has no bounds, and most have none by design.
logging.getLogger("pyiceberg.io.pyarrow").setLevel(logging.ERROR)

RECORD_PREFIX = "wikiedits.partition"

PartitionValues = tuple[str, ...]
"""The wiki and, where a table has them, the snapshot. A shorter tuple selects more."""


@dataclass
class Lakehouse:
    settings: Settings
    scratch: Path

    @property
    def home(self) -> Path:
        return self.settings.home

    def lock(self, name: str) -> FileLock:
        return FileLock(self.home / "locks" / f"{name}.lock")

    def new_folder(self) -> Path:
        folder = self.scratch / uuid4().hex
        folder.mkdir()
        return folder

    @cached_property
    def catalog(self) -> Catalog:
        uri = URL.create("sqlite", database=str(self.home / "catalog.db"), query={"timeout": "60"})
        try:
            with self.lock("catalog"):
                return SqlCatalog("wikiedits", uri=str(uri), warehouse=str(self.home / "warehouse"))
        except DatabaseError as error:
            raise UserError(f"Cannot open the catalog {uri.database}: {error.orig}.") from None

    def open(self, table: Table) -> "StoredTable":
        """The table as it is now, created empty if the lake lacks it."""
        try:
            return StoredTable(table, self.catalog.load_table(table.name))
        except NoSuchTableError:
            with self.lock("catalog"):
                if not self.catalog.table_exists(table.name):
                    self._create(table)
            return self.open(table)

    def _create(self, table: Table) -> None:
        self.catalog.create_namespace_if_not_exists(table.name.partition(".")[0])
        properties = {
            "comment": table.description,
            "commit.retry.num-retries": "20",
            "commit.retry.max-wait-ms": "2000",
            "write.metadata.delete-after-commit.enabled": "true",
            "write.metadata.previous-versions-max": "20",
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
            # Our Parquet files carry names, not Iceberg's field ids.
            mapping = transaction.table_metadata.schema().name_mapping.model_dump_json()
            transaction.set_properties({"schema.name-mapping.default": mapping})


@dataclass
class StoredTable:
    """One state of a table. Later commits show only after `refresh`."""

    table: Table
    iceberg: pyiceberg.table.Table
    _planned: dict[PartitionValues, list[DataFile]] = field(default_factory=dict)

    def files(self, partition: PartitionValues = ()) -> list[DataFile]:
        """The Parquet files that, read as they are, give the partition's rows."""
        if partition not in self._planned:
            self._planned[partition] = self._plan(partition)
        return self._planned[partition]

    def _plan(self, partition: PartitionValues) -> list[DataFile]:
        self._refuse_altered_columns()
        tasks = list(self.iceberg.scan(row_filter=self.predicate(partition)).plan_files())
        if any(task.delete_files for task in tasks):
            raise UserError(
                f"Another engine left delete files in {self.table.name}, which wikiedits cannot "
                "apply. Rewrite the table's data files with that engine."
            )
        return sorted((task.file for task in tasks), key=lambda file: file.file_path)

    def paths(self, partition: PartitionValues = ()) -> list[str]:
        return [file.file_path for file in self.files(partition)]

    def time_span(self, file: DataFile, column: str) -> tuple[datetime, datetime]:
        """The bounds that Iceberg keeps of a timestamp column."""
        field_id = self.table.schema.get_field_index(column) + 1
        first, last = (
            micros_to_timestamp(int.from_bytes(bounds[field_id], "little", signed=True))
            for bounds in (file.lower_bounds, file.upper_bounds)
        )
        return first, last

    def paths_during(self, column: str, since: datetime, until: datetime) -> list[str]:
        spans = {file.file_path: self.time_span(file, column) for file in self.files()}
        return [path for path, (first, last) in spans.items() if first <= until and last >= since]

    def partition_of(self, file: DataFile) -> PartitionValues:
        return tuple(file.partition[n] for n in range(len(self.table.partitioning)))

    def refresh(self) -> None:
        self.iceberg.refresh()
        self._planned.clear()

    def row_count(self) -> int:
        snapshot = self.iceberg.current_snapshot()
        return int(snapshot.summary["total-records"] or 0) if snapshot and snapshot.summary else 0

    def records(self) -> dict[PartitionValues, str]:
        """What each partition's writer committed with its rows."""
        return {
            tuple(key.removeprefix(RECORD_PREFIX).split(".")[1:]): record
            for key, record in self.iceberg.properties.items()
            if key.startswith(RECORD_PREFIX)
        }

    def predicate(self, partition: PartitionValues) -> BooleanExpression:
        pairs = zip(self.table.partitioning, partition, strict=False)
        # mypy knows the fields of these models, but not their constructors.
        equalities = (EqualTo(name, value) for name, value in pairs)  # type: ignore[call-arg, misc]
        return reduce(And, equalities, AlwaysTrue())  # type: ignore[arg-type]

    def _refuse_altered_columns(self) -> None:
        columns = [(column.field_id, column.name) for column in self.iceberg.schema().fields]
        if columns != list(enumerate(self.table.schema.names, start=1)):
            raise UserError(f"Another engine changed the columns of {self.table.name}. Undo that.")
