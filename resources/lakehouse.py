"""The Iceberg catalog: opening declared tables, and the one way to change them."""

import logging
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, reduce
from pathlib import Path
from typing import Any
from uuid import uuid4

import pyiceberg.table
from filelock import FileLock
from pyiceberg.catalog import Catalog
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.exceptions import CommitFailedException, NoSuchTableError, ValidationException
from pyiceberg.expressions import AlwaysTrue, And, BooleanExpression, EqualTo
from pyiceberg.io.pyarrow import parquet_file_to_data_file
from pyiceberg.manifest import DataFile
from sqlalchemy import URL

from resources.errors import UserError
from resources.settings import Settings
from resources.tables import Table

# It warns of every column that has no bounds, and most have none by design.
logging.getLogger("pyiceberg.io.pyarrow").setLevel(logging.ERROR)

_RECORD_PREFIX = "wikiedits.partition."

PartitionValues = tuple[str, ...]
"""The wiki and, where a table has them, the snapshot. A shorter tuple selects more."""


class RivalWriterError(Exception):
    """Another writer changed the partition first. Nothing was committed."""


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
        with self.lock("catalog"):
            return SqlCatalog("wikiedits", uri=str(uri), warehouse=str(self.home / "warehouse"))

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
    """One state of a table. Later commits don't show in it."""

    table: Table
    iceberg: pyiceberg.table.Table

    def files(self, partition: PartitionValues = ()) -> list[DataFile]:
        """The Parquet files that, read as they are, give the partition's rows."""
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

    def partition_of(self, file: DataFile) -> PartitionValues:
        return tuple(file.partition[n] for n in range(len(self.table.partitioning)))

    def row_count(self) -> int:
        snapshot = self.iceberg.current_snapshot()
        return int(snapshot.summary["total-records"] or 0) if snapshot and snapshot.summary else 0

    def records(self) -> dict[PartitionValues, str]:
        """What each partition's writer committed with its rows."""
        return {
            tuple(key.removeprefix(_RECORD_PREFIX).split(".")): record
            for key, record in self.iceberg.properties.items()
            if key.startswith(_RECORD_PREFIX)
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


@dataclass
class Draft:
    """A partition's next state, which readers cannot see until `commit`."""

    stored: StoredTable
    partition: PartitionValues
    added: list[Path] = field(default_factory=list)
    removed: set[str] = field(default_factory=set)
    record: str | None = None
    report: dict[str, Any] = field(default_factory=dict)
    sources: list[str] | None = None
    """The upstream files that it was made from, which its audit must read too."""

    def __post_init__(self) -> None:
        self.before = {file.file_path: file for file in self.stored.files(self.partition)}
        self.record = self._record_before = self.stored.records().get(self.partition)

    @property
    def paths(self) -> list[str]:
        return [path for path in self.before if path not in self.removed] + [*map(str, self.added)]

    def replace_all(self, added: Iterable[Path]) -> None:
        self.added, self.removed = list(added), set(self.before)

    def commit(self) -> None:
        properties = {}
        if self.record is not None and self.record != self._record_before:
            properties[_RECORD_PREFIX + ".".join(self.partition)] = self.record
        try:
            if self.added or self.removed:
                self._commit_files(properties)
            elif properties:
                self._commit_properties(properties)
        except (CommitFailedException, ValidationException) as error:
            for path in self.added:
                path.unlink()
            raise RivalWriterError(str(error)) from error

    def _commit_files(self, properties: Mapping[str, str]) -> None:
        iceberg = self.stored.iceberg
        self.added = [self._move_into_table(path) for path in self.added]
        with iceberg.transaction() as transaction:
            with transaction.update_snapshot().overwrite() as overwrite:
                # Deletes nothing: it keeps the search for rival commits to this partition.
                overwrite.delete_by_predicate(self.stored.predicate(self.partition))
                for path in self.removed:
                    overwrite.delete_data_file(self.before[path])
                for staged in self.added:
                    overwrite.append_data_file(
                        parquet_file_to_data_file(iceberg.io, iceberg.metadata, str(staged))
                    )
            transaction.set_properties(dict(properties))

    def _commit_properties(self, properties: Mapping[str, str]) -> None:
        # Iceberg looks for rivals only when files change.
        iceberg = self.stored.iceberg.refresh()
        if self.stored.paths(self.partition) != list(self.before):
            raise CommitFailedException("The partition's files have changed.")
        iceberg.transaction().set_properties(dict(properties)).commit_transaction()

    def _move_into_table(self, staged: Path) -> Path:
        folder = Path(self.stored.iceberg.location(), "data", *self.partition)
        folder.mkdir(parents=True, exist_ok=True)
        with staged.open("r+b") as file:
            os.fsync(file.fileno())
        return staged.rename(folder / staged.name)
