"""Says which Iceberg snapshots of a table may go. Other engines' branches and tags keep theirs."""

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import pairwise

from pyiceberg.table.metadata import TableMetadata
from pyiceberg.table.refs import MAIN_BRANCH, SnapshotRefType
from pyiceberg.table.snapshots import Operation, Snapshot

SNAPSHOTS_KEPT = 60
"""A commit never removes one of so many newest."""


def held(metadata: TableMetadata) -> set[int]:
    """Returns the current snapshot, those with a tag, and the history of each other branch."""
    ids = {ref.snapshot_id for ref in metadata.refs.values()}
    for name, ref in metadata.refs.items():
        if name != MAIN_BRANCH and ref.snapshot_ref_type == SnapshotRefType.BRANCH:
            ids.update(snapshot.snapshot_id for snapshot in _lineage(metadata, ref.snapshot_id))
    return ids


def replaced_before(time: datetime, metadata: TableMetadata) -> set[int]:
    """A snapshot is read until the next becomes current, so that is when it starts to age."""
    ages_from = {snapshot.snapshot_id: snapshot.timestamp_ms for snapshot in metadata.snapshots}
    ages_from |= {old.snapshot_id: new.timestamp_ms for old, new in pairwise(metadata.snapshot_log)}
    limit_ms = time.replace(tzinfo=UTC).timestamp() * 1000
    old = {s.snapshot_id for s in metadata.snapshots if ages_from[s.snapshot_id] < limit_ms}
    return old - held(metadata)


def all_but_newest(count: int, metadata: TableMetadata) -> set[int]:
    return {snapshot.snapshot_id for snapshot in metadata.snapshots[:-count]} - held(metadata)


def needless(metadata: TableMetadata) -> set[int]:
    """Returns old ones that the next only added to. They keep no file, and slow every commit."""
    older = list(_lineage(metadata, metadata.current_snapshot_id))[SNAPSHOTS_KEPT - 1 :]
    ids = {
        old.snapshot_id
        for new, old in pairwise(older)
        if new.summary and new.summary.operation == Operation.APPEND
    }
    ids -= held(metadata)
    return ids if len(ids) >= SNAPSHOTS_KEPT // 4 else set()


def _lineage(metadata: TableMetadata, snapshot_id: int | None) -> Iterator[Snapshot]:
    """Yields a snapshot and its ancestors. PyIceberg's own search takes quadratic time."""
    by_id = {snapshot.snapshot_id: snapshot for snapshot in metadata.snapshots}
    while snapshot_id is not None and (snapshot := by_id.get(snapshot_id)):
        yield snapshot
        snapshot_id = snapshot.parent_snapshot_id
