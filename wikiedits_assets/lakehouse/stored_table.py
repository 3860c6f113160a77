"""One state of a table: its files, and what each partition's writer committed with them."""

import hashlib
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from sys import maxsize
from typing import TYPE_CHECKING

import pyiceberg.table
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.utils.datetime import datetime_to_micros

from resources.errors import UserError
from wikiedits_assets.lakehouse.iceberg.alterations import refuse_alterations
from wikiedits_assets.lakehouse.iceberg.manifests import live_files, partition_of
from wikiedits_assets.lakehouse.iceberg.position_deletes import (
    deleted_positions,
    names_deleted_from,
)
from wikiedits_assets.lakehouse.schema import PartitionValues, Table
from wikiedits_assets.lakehouse.storage import DataPath, Storage, name_of

if TYPE_CHECKING:
    from wikiedits_assets.lakehouse.lake import Lakehouse

CHECKPOINT = "wikiedits.partition"
SOURCE_VERSION = "wikiedits.source"
"""Prefixes of table properties, which the partition's values follow."""


def property_name(prefix: str, partition: PartitionValues) -> str:
    return ".".join([prefix, *partition])


@dataclass
class Plan:
    files: dict[DataPath, DataFile]
    delete_files: dict[str, DataFile]


@dataclass
class StoredTable:
    """Later commits show only after `refresh`."""

    table: Table
    iceberg: pyiceberg.table.Table
    lake: "Lakehouse"
    _plans: dict[PartitionValues, Plan] = field(default_factory=dict)

    @property
    def storage(self) -> Storage:
        return self.lake.storage

    @property
    def exists(self) -> bool:
        return bool(self.iceberg.metadata_location)

    @property
    def new_columns(self) -> set[str]:
        """Those that are declared, but not yet in the Iceberg schema."""
        return set(self.table.schema.names) - {f.name for f in self.iceberg.schema().fields}

    def refresh(self, iceberg: pyiceberg.table.Table | None = None) -> None:
        self.iceberg = iceberg or self.lake.open(self.table).iceberg
        self._plans.clear()

    def files(self, partition: PartitionValues = ()) -> list[DataFile]:
        return list(self.planned(partition).values())

    def paths(self, partition: PartitionValues = ()) -> list[DataPath]:
        """What an engine's `read_parquet` needs to give the partition's rows."""
        return list(self.planned(partition))

    def paths_of(self, partitions: Collection[PartitionValues]) -> list[DataPath]:
        """One partition is planned alone, and several by one pass over the manifests."""
        wanted = set(partitions)
        files = self.planned(next(iter(wanted)) if len(wanted) == 1 else ()) if wanted else {}
        return [path for path, file in files.items() if partition_of(file) in wanted]

    def planned(self, partition: PartitionValues) -> dict[DataPath, DataFile]:
        return self.plan(partition).files

    def plan(self, partition: PartitionValues, branch: str | None = None) -> Plan:
        partition = tuple(partition)
        if not branch and partition in self._plans:
            return self._plans[partition]
        iceberg = self.iceberg
        snapshot = iceberg.snapshot_by_name(branch) if branch else iceberg.current_snapshot()
        if self.exists:
            refuse_alterations(self.table, iceberg, snapshot)
        found = {file.file_path: file for file in live_files(iceberg.io, snapshot, partition)}
        delete_files = {p: f for p, f in found.items() if f.content != DataFileContent.DATA}
        deletes = self._by_data_file(delete_files)
        has_evolved = bool(self.new_columns) or len(iceberg.metadata.schemas) > 1
        plan = Plan({}, delete_files)
        for path in sorted(found.keys() - delete_files.keys()):
            plan.files[DataPath(path, tuple(deletes[name_of(path)]), has_evolved)] = found[path]
        return plan if branch else self._plans.setdefault(partition, plan)

    def partitions(self, within: PartitionValues = ()) -> list[PartitionValues]:
        """Those that have files or a checkpoint, in order."""
        return sorted({*map(partition_of, self.files(within)), *self.checkpoints(within)})

    def partition_of(self, file: DataFile) -> PartitionValues:
        return partition_of(file)

    def bounds(self, file: DataFile, column: str) -> tuple[int, int]:
        """What Iceberg keeps of a bigint or timestamp column. All nulls give an empty range."""
        field_id = self.iceberg.schema().find_field(column).field_id
        if field_id not in (file.lower_bounds or {}):
            return 1, 0
        lower, upper = (
            int.from_bytes(bounds[field_id], "little", signed=True)
            for bounds in (file.lower_bounds, file.upper_bounds)
        )
        return lower, upper

    def paths_during(self, column: str, since: datetime, until: datetime) -> list[DataPath]:
        span = datetime_to_micros(since), datetime_to_micros(until)
        return self.paths_overlapping(column, [span])

    def paths_above(self, column: str, value: int) -> list[DataPath]:
        return self.paths_overlapping(column, [(value + 1, maxsize)])

    def paths_overlapping(self, column: str, spans: Iterable[tuple[int, int]]) -> list[DataPath]:
        """Those that may hold a value in one of these disjoint spans, as any without bounds may."""
        spans = sorted(spans)

        def may_hold(file: DataFile) -> bool:
            lower, upper = self.bounds(file, column)
            nearest = bisect_left(spans, lower, key=lambda span: span[1])
            return lower > upper or (nearest < len(spans) and spans[nearest][0] <= upper)

        return [path for path, file in self.planned(()).items() if spans and may_hold(file)]

    def live_rows(self, plan: Plan, path: DataPath) -> int:
        """A data file's rows, less those that are marked as deleted."""
        deletes = [plan.delete_files[name] for name in path.deletes]
        if len(deletes) == 1 and len(names_deleted_from(self.storage, deletes[0])) == 1:
            return plan.files[path].record_count - deletes[0].record_count
        return plan.files[path].record_count - len(deleted_positions(self.storage, path))

    def row_count(self, partition: PartitionValues = ()) -> int:
        plan = self.plan(partition)
        return sum(self.live_rows(plan, path) for path in plan.files)

    def damaged(self, partition: PartitionValues) -> list[DataPath]:
        """The data files that are missing or cut, or whose delete files are."""
        plan = self.plan(partition)

        def is_whole(file: DataFile) -> bool:
            return self.storage.size(file.file_path) == file.file_size_in_bytes

        return [
            path
            for path, file in plan.files.items()
            if not all(map(is_whole, [file, *(plan.delete_files[name] for name in path.deletes)]))
        ]

    def intact_paths(self, partition: PartitionValues) -> list[DataPath]:
        damaged = set(self.damaged(partition))
        return [path for path in self.planned(partition) if path not in damaged]

    def checkpoint(self, partition: PartitionValues) -> str | None:
        return self.iceberg.properties.get(property_name(CHECKPOINT, partition)) or None

    def checkpoints(self, within: PartitionValues = ()) -> dict[PartitionValues, str]:
        prefix = property_name(CHECKPOINT, within)
        return {
            tuple(name.removeprefix(CHECKPOINT).split(".")[1:]): checkpoint
            for name, checkpoint in self.iceberg.properties.items()
            if name.startswith(prefix) and f"{name}.".startswith(f"{prefix}.") and checkpoint
        }

    def version(self, partition: PartitionValues) -> str:
        """Changes with the partition's rows or checkpoint, but not when the lake is moved."""
        plan = self.plan(partition)
        names = sorted(map(name_of, plan.files))
        state = [names, [self.live_rows(plan, path) for path in plan.files]]
        return digest(state, self.checkpoint(partition))

    def source_version(self, partition: PartitionValues) -> str | None:
        """The version of what the partition was made from."""
        return self.iceberg.properties.get(property_name(SOURCE_VERSION, partition)) or None

    def _by_data_file(self, delete_files: dict[str, DataFile]) -> dict[str, list[str]]:
        deletes = defaultdict(list)
        for path, file in sorted(delete_files.items()):
            if (file.file_format, file.content) != (
                FileFormat.PARQUET,
                DataFileContent.POSITION_DELETES,
            ):
                raise UserError(
                    f"Another engine left delete files of a kind that wikiedits cannot apply in "
                    f"{self.table.name}. Rewrite the table's data files with that engine."
                )
            for name in names_deleted_from(self.storage, file):
                deletes[name].append(path)
        return deletes


def digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]
