"""The one way to change a table: stage files, then commit them unless a rival was first."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pyiceberg.exceptions import CommitFailedException, ValidationException
from pyiceberg.io.pyarrow import parquet_file_to_data_file
from pyiceberg.manifest import ManifestContent, ManifestFile
from pyiceberg.table.snapshots import Operation
from pyiceberg.table.update.snapshot import _ManifestMergeManager, _OverwriteFiles

from resources.lakehouse import RECORD_PREFIX, PartitionValues, StoredTable


class RivalWriterError(Exception):
    """Another writer changed the partition first. Nothing was committed."""


class _Overwrite(_OverwriteFiles):
    """PyIceberg merges manifests only on appends, so its overwrites get slower with each one."""

    def _process_manifests(self, manifests: list[ManifestFile]) -> list[ManifestFile]:
        merger = _ManifestMergeManager(
            target_size_bytes=2**20,
            min_count_to_merge=8,
            merge_enabled=True,
            snapshot_producer=self,
        )
        of_data = [manifest for manifest in manifests if manifest.content == ManifestContent.DATA]
        return merger.merge_manifests(of_data) + [m for m in manifests if m not in of_data]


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
            properties[".".join([RECORD_PREFIX, *self.partition])] = self.record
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
            with _Overwrite(Operation.OVERWRITE, transaction, iceberg.io) as overwrite:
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
        self.stored.refresh()
        if self.stored.paths(self.partition) != list(self.before):
            raise CommitFailedException("The partition's files have changed.")
        self.stored.iceberg.transaction().set_properties(dict(properties)).commit_transaction()

    def _move_into_table(self, staged: Path) -> Path:
        folder = Path(self.stored.iceberg.location(), "data", *self.partition)
        folder.mkdir(parents=True, exist_ok=True)
        with staged.open("r+b") as file:
            os.fsync(file.fileno())
        return staged.rename(folder / staged.name)
