"""The one way to change a table: stage files, then commit them unless a rival was first."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from pyiceberg.exceptions import CommitFailedException, ValidationException
from pyiceberg.io.pyarrow import parquet_file_to_data_file
from pyiceberg.manifest import DataFile
from pyiceberg.table.snapshots import Operation
from pyiceberg.table.update import (
    AssertRefSnapshotId,
    RemoveSnapshotRefUpdate,
    SetPropertiesUpdate,
    SetSnapshotRefUpdate,
)
from pyiceberg.table.update.snapshot import ManageSnapshots

from wikiedits_assets.lakehouse.lake import CHECKPOINT_PREFIX, PartitionValues, StoredTable
from wikiedits_assets.lakehouse.quick_commits import QuickOverwrite, QuickTransaction
from wikiedits_assets.lakehouse.storage import name_of


class CommitConflictError(Exception):
    """Another writer changed the partition first. Nothing was committed."""


@dataclass
class Draft:
    """A partition's next state, which readers cannot see until `commit`.

    It is made of staged files or, for an engine that writes Iceberg itself, of a branch.
    """

    stored: StoredTable
    partition: PartitionValues
    added: list[str] = field(default_factory=list)
    removed: set[str] = field(default_factory=set)
    checkpoint: str | None = None
    report: dict[str, Any] = field(default_factory=dict)
    sources: list[str] | None = None
    """The upstream files that it was made from, which its audit must read too."""
    branch: str | None = None

    def __post_init__(self) -> None:
        self.before: dict[str, DataFile] = {**self.stored.planned(self.partition)}  # type: ignore[dict-item]
        self.checkpoint = self._checkpoint_before = self.stored.checkpoints().get(self.partition)
        self._base = self.stored.iceberg.metadata.current_snapshot_id
        self._on_branch: list[str] | None = None

    @property
    def paths(self) -> list[str]:
        if self._on_branch is not None:
            return self._on_branch
        return [path for path in self.before if path not in self.removed] + self.added

    def replace_all(self, added: Iterable[str]) -> None:
        self.added, self.removed = list(added), set(self.before)

    def open_branch(self, properties: Mapping[str, str]) -> str:
        """Starts it at the state that the draft read, in place of any that a killed run left."""
        iceberg = self.stored.iceberg
        prefix = f"draft_{'.'.join(self.partition).encode().hex()}_"
        self.branch = prefix + uuid4().hex[:8]
        with self._detecting_rivals():
            if self._base is None:  # A branch needs a snapshot to start from.
                with iceberg.transaction() as transaction:
                    transaction.update_snapshot().fast_append().commit()
                self._base = iceberg.snapshots()[0].snapshot_id
                if iceberg.scan().plan_files():
                    raise CommitFailedException("The table is no longer empty.")
            with iceberg.transaction() as transaction, ManageSnapshots(transaction) as refs:
                transaction.set_properties(dict(properties))
                refs.create_branch(self._base, self.branch)
                for abandoned in [name for name in iceberg.refs() if name.startswith(prefix)]:
                    refs.remove_branch(abandoned)
        return self.branch

    def read_branch(self) -> None:
        self.stored.refresh()
        self._on_branch = list(self.stored.planned(self.partition, self.branch))

    def commit(self) -> None:
        properties = {}
        if self.checkpoint != self._checkpoint_before:
            properties[".".join([CHECKPOINT_PREFIX, *self.partition])] = self.checkpoint or ""
        with self._detecting_rivals():
            if self.branch:
                self._commit_branch(self.branch, properties)
            elif self.added or self.removed:
                self._commit_files(properties)
            elif properties:
                self._commit_properties(properties)
        self.stored.forget_plans()

    def discard(self) -> None:
        for path in self.added:
            self.stored.storage.delete(path)
        if self.branch and self.branch in self.stored.iceberg.refresh().refs():
            self.stored.iceberg.manage_snapshots().remove_branch(self.branch).commit()

    @contextmanager
    def _detecting_rivals(self) -> Iterator[None]:
        try:
            yield
        except (CommitFailedException, ValidationException) as error:
            self.discard()
            raise CommitConflictError(str(error)) from error

    def _commit_branch(self, branch: str, properties: Mapping[str, str]) -> None:
        head = self.stored.iceberg.refs()[branch].snapshot_id
        main = {"ref-name": "main", "type": "branch", "snapshot-id": head}
        self.stored.iceberg._do_commit(
            updates=(
                SetSnapshotRefUpdate.model_validate(main),
                RemoveSnapshotRefUpdate(ref_name=branch),
                SetPropertiesUpdate(updates=dict(properties)),
            ),
            requirements=(AssertRefSnapshotId(ref="main", snapshot_id=self._base),),
        )

    def _commit_files(self, properties: Mapping[str, str]) -> None:
        iceberg = self.stored.iceberg
        self.added = [self._move_into_table(path) for path in self.added]
        with QuickTransaction(iceberg) as transaction:
            with QuickOverwrite(Operation.OVERWRITE, transaction, iceberg.io) as overwrite:
                # Deletes nothing: it keeps the search for rival commits to this partition.
                overwrite.delete_by_predicate(self.stored.predicate(self.partition))
                for path in self.removed:
                    overwrite.delete_data_file(self.before[path])
                for staged in self.added:
                    overwrite.append_data_file(
                        parquet_file_to_data_file(iceberg.io, iceberg.metadata, staged)
                    )
            transaction.set_properties(dict(properties))

    def _commit_properties(self, properties: Mapping[str, str]) -> None:
        # Iceberg looks for rivals only when files change.
        self.stored.refresh()
        if self.stored.paths(self.partition) != list(self.before):
            raise CommitFailedException("The partition's files have changed.")
        self.stored.iceberg.transaction().set_properties(dict(properties)).commit_transaction()

    def _move_into_table(self, staged: str) -> str:
        path = "/".join([self.stored.iceberg.location(), "data", *self.partition, name_of(staged)])
        self.stored.storage.move(staged, path)
        return path
