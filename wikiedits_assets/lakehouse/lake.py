"""The Iceberg catalog: opening declared tables, and finding their files."""

import logging
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, reduce
from itertools import starmap
from pathlib import Path
from typing import Any, cast
from uuid import uuid4

import pyarrow as pa
import pyarrow.compute as pc
import pyiceberg.table
from filelock import FileLock
from pyiceberg.catalog import Catalog
from pyiceberg.exceptions import NoSuchTableError
from pyiceberg.expressions import AlwaysTrue, And, BooleanExpression, EqualTo
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.utils.datetime import micros_to_timestamp

from resources.errors import UserError
from resources.settings import Settings
from wikiedits_assets.lakehouse.catalogs import open_catalog
from wikiedits_assets.lakehouse.lake_folder import check_folder, record_folder
from wikiedits_assets.lakehouse.schema import STRING, Table
from wikiedits_assets.lakehouse.storage import DataPath, Storage, name_of

# It warns of every column that has no bounds, and most have none by design.
logging.getLogger("pyiceberg.io.pyarrow").setLevel(logging.ERROR)

CHECKPOINT_PREFIX = "wikiedits.partition"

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
        with self.lock("catalog"):
            check_folder(self.settings)
            catalog = open_catalog(self.settings)
            record_folder(self.settings)
            return catalog

    @cached_property
    def storage(self) -> Storage:
        return Storage(self.settings)

    def open(self, table: Table) -> "StoredTable":
        """The table as it is now, created empty if the lake lacks it."""
        try:
            return StoredTable(table, self.catalog.load_table(table.name), self.storage)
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
            # Our Parquet files carry names, not Iceberg's field ids.
            mapping = transaction.table_metadata.schema().name_mapping.model_dump_json()
            transaction.set_properties({"schema.name-mapping.default": mapping})


@dataclass
class StoredTable:
    """One state of a table. Later commits show only after `refresh`."""

    table: Table
    iceberg: pyiceberg.table.Table
    storage: Storage
    _planned: dict[PartitionValues, dict[DataPath, DataFile]] = field(default_factory=dict)

    def files(self, partition: PartitionValues = ()) -> list[DataFile]:
        return list(self.planned(partition).values())

    def paths(self, partition: PartitionValues = ()) -> list[str]:
        """What an engine's `files` needs to give the partition's rows."""
        return list(self.planned(partition))

    def planned(
        self, partition: PartitionValues, branch: str | None = None
    ) -> dict[DataPath, DataFile]:
        if not branch and partition in self._planned:
            return self._planned[partition]
        self._refuse_altered_columns()
        scan = self.iceberg.scan(row_filter=self.predicate(partition))
        files = {}
        for task in (scan.use_ref(branch) if branch else scan).plan_files():
            if not all(map(_lists_positions, task.delete_files)):
                raise UserError(
                    f"Another engine left delete files of a kind that wikiedits cannot apply in "
                    f"{self.table.name}. Rewrite the table's data files with that engine."
                )
            path = DataPath(task.file.file_path)
            path.deletes = tuple(sorted(file.file_path for file in task.delete_files))
            files[path] = task.file
        files = dict(sorted(files.items()))
        return files if branch else self._planned.setdefault(partition, files)

    def time_span(self, file: DataFile, column: str) -> tuple[datetime, datetime]:
        """The bounds that Iceberg keeps of a timestamp column."""
        field_id = self.iceberg.schema().find_field(column).field_id
        first, last = (
            micros_to_timestamp(int.from_bytes(bounds[field_id], "little", signed=True))
            for bounds in (file.lower_bounds, file.upper_bounds)
        )
        return first, last

    def paths_during(self, column: str, since: datetime, until: datetime) -> list[str]:
        spans = {path: self.time_span(file, column) for path, file in self.planned(()).items()}
        return [path for path, (first, last) in spans.items() if first <= until and last >= since]

    def partition_of(self, file: DataFile) -> PartitionValues:
        return tuple(file.partition[n] for n in range(len(self.table.partitioning)))

    def refresh(self) -> None:
        self.iceberg.refresh()
        self.forget_plans()

    def forget_plans(self) -> None:
        self._planned.clear()

    def row_count(self, partition: PartitionValues = ()) -> int:
        files = self.planned(partition)
        names = pa.array(list(map(name_of, files)), STRING)
        deleted = 0
        for deletes in {name for path in files for name in path.deletes}:
            with self.storage.parquet(deletes) as file:
                of_files = pc.replace_substring_regex(file.read(["file_path"])[0], ".*/", "")
            deleted += pc.sum(pc.is_in(of_files, names), min_count=0).as_py()
        return int(sum(file.record_count for file in files.values()) - deleted)

    def checkpoints(self) -> dict[PartitionValues, str]:
        """What each partition's writer committed with its rows."""
        return {
            tuple(key.removeprefix(CHECKPOINT_PREFIX).split(".")[1:]): checkpoint
            for key, checkpoint in self.iceberg.properties.items()
            if key.startswith(CHECKPOINT_PREFIX) and checkpoint
        }

    def predicate(self, partition: PartitionValues) -> BooleanExpression:
        pairs = zip(self.table.partitioning, partition, strict=False)
        both: Any = And  # mypy knows the fields of these models, but not their constructors.
        equal: Any = EqualTo
        return reduce(both, starmap(equal, pairs), cast(BooleanExpression, AlwaysTrue()))

    def _refuse_altered_columns(self) -> None:
        columns = [(column.field_id, column.name) for column in self.iceberg.schema().fields]
        as_created = [
            (field.field_id, field.names[0]) for field in self.iceberg.name_mapping() or ()
        ]
        if columns != as_created or [name for _, name in columns] != self.table.schema.names:
            raise UserError(f"Another engine changed the columns of {self.table.name}. Undo that.")


def _lists_positions(deletes: DataFile) -> bool:
    is_parquet = deletes.file_format == FileFormat.PARQUET
    return is_parquet and deletes.content == DataFileContent.POSITION_DELETES
