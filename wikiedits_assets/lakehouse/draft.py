"""The one way to change a table: stage files, then commit them unless another writer was first."""

import random
import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa
from pyiceberg.exceptions import CommitFailedException
from pyiceberg.manifest import DataFile

from wikiedits_assets.lakehouse.iceberg.commits import commit, data_file, delete_file
from wikiedits_assets.lakehouse.iceberg.field_ids import set_field_ids
from wikiedits_assets.lakehouse.iceberg.ownership import note_commit
from wikiedits_assets.lakehouse.iceberg.position_deletes import deleted_positions, write_deletes
from wikiedits_assets.lakehouse.schema import PartitionValues
from wikiedits_assets.lakehouse.storage import AnyPath, DataPath, name_of
from wikiedits_assets.lakehouse.stored_table import (
    CHECKPOINT,
    SOURCE_VERSION,
    StoredTable,
    property_name,
)
from wikiedits_assets.parallel import in_threads

_ATTEMPTS = 50


class CommitConflictError(Exception):
    """Another writer changed the partition first. Nothing was committed."""


@dataclass
class Draft:
    """A partition's next state, which readers cannot see until `commit`."""

    stored: StoredTable
    partition: PartitionValues
    added: list[str] = field(default_factory=list)
    removed: set[DataPath] = field(default_factory=set)
    deletes: dict[DataPath, tuple[str, ...]] = field(default_factory=dict)
    """By stored data file, the delete files that take the place of those it has."""
    report: dict[str, Any] = field(default_factory=dict)
    sources: list[DataPath] | None = None
    """The upstream files that it was made from, which its audit must read too."""
    incoming: list[str] | None = None
    """After a merge, the added files that hold inserted and updated rows."""
    borrowed: set[str] = field(default_factory=set)
    """Added files that the next attempt needs too. Discarding puts them back."""
    keeps_field_ids: bool = False
    """Whether the added files are only on their way to another table, whose ids they have."""

    def __post_init__(self) -> None:
        self.partition = tuple(self.partition)
        self._plan = self.stored.plan(self.partition)
        self.before: dict[DataPath, DataFile] = self._plan.files
        self.checkpoint = self.stored.checkpoint(self.partition)
        self.source_version = self.stored.source_version(self.partition)
        self._base = self._state()

    @property
    def paths(self) -> list[AnyPath]:
        return [*self.kept, *self.added]

    @property
    def changes_rows(self) -> bool:
        return bool(self.added or self.removed or self.deletes)

    def live_rows(self, path: DataPath) -> int:
        return self.stored.live_rows(self._plan, path)

    def location_of(self, name: str) -> str:
        """Returns the place of a new data file in the table, which must exist."""
        return "/".join([self.stored.iceberg.location(), "data", *self.partition, name])

    def replace_all(self, added: Iterable[str]) -> None:
        self.added, self.removed = list(added), set(self.before)

    def clear(self) -> None:
        """Leaves nothing of the partition."""
        self.replace_all(())
        self.checkpoint = self.source_version = None

    def remove(self, path: AnyPath) -> None:
        """Takes out a stored file, or one that was added."""
        if isinstance(path, str):
            self.added.remove(path)
            self.stored.storage.delete(path)
        else:
            self.removed.add(path)

    def mark_deleted(self, path: DataPath, positions: pa.Array) -> None:
        storage, folder = self.stored.storage, str(self.stored.lake.scratch)
        positions = pa.concat_arrays([deleted_positions(storage, path), positions]).unique()
        self.deletes[path] = (write_deletes(storage, folder, path.location, positions),)

    def commit(self) -> None:
        properties = {
            property_name(CHECKPOINT, self.partition): self.checkpoint,
            property_name(SOURCE_VERSION, self.partition): self.source_version,
        }
        if not self.changes_rows and (self.checkpoint, self.source_version) == self._base[1:]:
            return
        stored = self.stored
        stored.refresh(stored.lake.open_for_writing(stored.table).iceberg)
        added, removed = self._added_files(), self._removed_files()
        for attempt in range(_ATTEMPTS):
            if self._state() != self._base:
                break
            try:
                commit(stored.iceberg, added, removed, properties)
                note_commit(stored.storage, stored.iceberg)
                stored.refresh(stored.iceberg)
                return
            except CommitFailedException:  # Perhaps only another partition has changed.
                time.sleep(random.uniform(0, 0.02 * attempt))
                stored.refresh()
        self.discard()
        raise CommitConflictError(f"Another writer changed {stored.table.name} first.")

    def discard(self) -> None:
        places = {name_of(path): path for path in self.borrowed}
        for path in {*self.added, *self._new_deletes()} - self.borrowed:
            if place := places.get(name_of(path)):
                self.stored.storage.move(path, place)
            else:
                self.stored.storage.delete(path)

    def _state(self) -> tuple[object, str | None, str | None]:
        stored, plan = self.stored, self.stored.plan(self.partition)
        files = {*plan.files, *plan.delete_files}
        return files, stored.checkpoint(self.partition), stored.source_version(self.partition)

    @property
    def kept(self) -> list[DataPath]:
        """The stored files that stay."""
        return [
            replace(path, deletes=self.deletes[path]) if path in self.deletes else path
            for path in self.before
            if path not in self.removed
        ]

    def _delete_files(self) -> set[str]:
        return {name for path in self.kept for name in path.deletes}

    def _new_deletes(self) -> set[str]:
        return self._delete_files() - self._plan.delete_files.keys()

    def _removed_files(self) -> list[DataFile]:
        unused = self._plan.delete_files.keys() - self._delete_files()
        data = [file for path, file in self.before.items() if path in self.removed]
        return data + [self._plan.delete_files[path] for path in unused]

    def _added_files(self) -> list[DataFile]:
        """Gives them the table's field ids, and moves them into its folder."""
        storage, iceberg = self.stored.storage, self.stored.iceberg
        schema = iceberg.schema().as_arrow()

        def adopt(staged: str) -> str:
            if not self.keeps_field_ids:
                set_field_ids(storage, schema, staged)
            return self._move_into_table(staged)

        self.added = list(in_threads(adopt, self.added))  # Each waits for the disk.
        moved = {path: self._move_into_table(path) for path in self._new_deletes()}
        self.deletes = {
            path: tuple(moved.get(name, name) for name in names)
            for path, names in self.deletes.items()
        }
        bounded = self.stored.table.pruned_by
        return [
            *(data_file(storage, iceberg, path, self.partition, bounded) for path in self.added),
            *(delete_file(storage, iceberg, path, self.partition) for path in moved.values()),
        ]

    def _move_into_table(self, staged: str) -> str:
        if f"{self.stored.iceberg.location()}/data/" in staged:  # As Spark's merge writes it.
            return staged
        self.stored.storage.move(staged, path := self.location_of(name_of(staged)))
        return path
