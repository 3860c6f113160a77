"""Expires a table's old Iceberg snapshots and deletes their files, which PyIceberg leaves."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from itertools import pairwise

import pyiceberg.table
from pyiceberg.exceptions import CommitFailedException
from pyiceberg.table.snapshots import Snapshot

from wikiedits_assets.lakehouse.lake import Lakehouse, StoredTable
from wikiedits_assets.lakehouse.schema import Table
from wikiedits_assets.lakehouse.storage import name_of


def expire(
    lake: Lakehouse,
    table: Table,
    choose: Callable[[list[Snapshot]], Iterable[Snapshot]],
    orphans_before: datetime,
    is_dry_run: bool = False,
) -> dict[str, int]:
    """`choose` picks from the snapshots, oldest first. Returns the sizes of the deleted files.

    The current snapshot, and any that a branch or tag names, always stay. A file that no snapshot
    refers to may belong to a commit under way, so it goes only if older than `orphans_before`.
    """
    with lake.lock(f"expire-{table.name}"):
        stored = lake.open(table)
        ids, sizes = _plan(stored, choose(stored.iceberg.snapshots()), orphans_before)
        if is_dry_run:
            return sizes
        try:
            if ids:
                stored.iceberg.maintenance.expire_snapshots().by_ids(ids).commit()
        except CommitFailedException:
            return {}  # A writer was first. The next expiry takes these too.
        for path in sizes:
            lake.storage.delete(path)
        return sizes


def replaced_before(time: datetime) -> Callable[[list[Snapshot]], list[Snapshot]]:
    """A snapshot is read until the next is committed, so that is when it starts to age."""
    limit_ms = time.replace(tzinfo=UTC).timestamp() * 1000
    return lambda snapshots: [
        old for old, new in pairwise(snapshots) if new.timestamp_ms < limit_ms
    ]


def _plan(
    stored: StoredTable, expiring: Iterable[Snapshot], orphans_before: datetime
) -> tuple[list[int], dict[str, int]]:
    iceberg = stored.iceberg
    named = {ref.snapshot_id for ref in iceberg.refs().values()}
    expired = {s.snapshot_id: s for s in expiring if s.snapshot_id not in named}
    kept = [snapshot for snapshot in iceberg.snapshots() if snapshot.snapshot_id not in expired]
    needed = _files_of(iceberg, kept) | {iceberg.metadata_location}
    needed |= {entry.metadata_file for entry in iceberg.metadata.metadata_log}
    released = _files_of(iceberg, expired.values())
    # By name, since engines spell the same folder in different ways.
    needed_names, released_names = set(map(name_of, needed)), set(map(name_of, released))
    sizes = {
        path: info.size
        for path, info in stored.storage.files_in(iceberg.location()).items()
        if (name := name_of(path).removeprefix(".").removesuffix(".crc")) not in needed_names
        and (name in released_names or info.mtime < orphans_before.replace(tzinfo=UTC))
    }
    return list(expired), sizes


def _files_of(iceberg: pyiceberg.table.Table, snapshots: Iterable[Snapshot]) -> set[str]:
    paths = set()
    for snapshot in snapshots:
        paths.add(snapshot.manifest_list)
        for manifest in snapshot.manifests(iceberg.io):
            if manifest.manifest_path not in paths:
                paths.add(manifest.manifest_path)
                entries = manifest.fetch_manifest_entry(iceberg.io, discard_deleted=True)
                paths.update(entry.data_file.file_path for entry in entries)
    return paths
