"""Expires a table's old Iceberg snapshots and deletes their files, which PyIceberg leaves."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from itertools import pairwise

import pyiceberg.table
from pyiceberg.exceptions import CommitFailedException
from pyiceberg.table.snapshots import Snapshot

from wikiedits_assets.lakehouse.iceberg.manifests import entries_of, manifests_of
from wikiedits_assets.lakehouse.iceberg.ownership import tables_with_rows
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import Table
from wikiedits_assets.lakehouse.storage import name_of
from wikiedits_assets.lakehouse.stored_table import StoredTable
from wikiedits_assets.notices import notices

DRAFT_BRANCH = "draft_"
"""Starts the names of the branches on which Spark merges."""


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
        if not (stored := lake.open(table)).exists:
            return {}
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
    unneeded = {
        path: info
        for path, info in stored.storage.files_in(iceberg.location()).items()
        if _data_name(path) not in needed_names
    }
    if tables_with_rows(stored.storage, unneeded) - {str(iceberg.metadata.table_uuid)}:
        notices.warning(
            f"{iceberg.location()} also holds a table of another catalog, so files that "
            f"{stored.table.name} never named are left there."
        )
        orphans_before = datetime.min
    sizes = {
        path: info.size
        for path, info in unneeded.items()
        if _data_name(path) in released_names or info.mtime < orphans_before.replace(tzinfo=UTC)
    }
    return list(expired), sizes


def _data_name(path: str) -> str:
    """Hadoop writes a checksum file beside each of its own."""
    return name_of(path).removeprefix(".").removesuffix(".crc")


def _files_of(iceberg: pyiceberg.table.Table, snapshots: Iterable[Snapshot]) -> set[str]:
    paths = set()
    for snapshot in snapshots:
        paths.add(snapshot.manifest_list)
        for manifest in manifests_of(iceberg.io, snapshot):
            if manifest.manifest_path not in paths:
                paths.add(manifest.manifest_path)
                entries = entries_of(iceberg.io, manifest)
                paths.update(entry.data_file.file_path for entry in entries)
    return paths
