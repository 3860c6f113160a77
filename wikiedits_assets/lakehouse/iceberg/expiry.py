"""Expires a table's old Iceberg snapshots and deletes their files, which PyIceberg leaves."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime

import pyiceberg.table
from pyiceberg.exceptions import CommitFailedException
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.table.snapshots import Snapshot
from pyiceberg.table.update import RemoveSnapshotsUpdate, update_table_metadata

from wikiedits_assets.lakehouse.iceberg.commits import apply_updates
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
    choose: Callable[[TableMetadata], set[int]],
    orphans_before: datetime,
    is_dry_run: bool = False,
) -> dict[str, int]:
    """`choose` picks the snapshots, by id. Returns the sizes of the deleted files.

    A file that the table never named may belong to a commit under way, ours or another engine's,
    so it goes only if it is older than `orphans_before`.
    """
    with lake.lock(f"expire-{table.name}"):
        if not (stored := lake.open(table)).exists:
            return {}
        iceberg = stored.iceberg
        before = after = iceberg.metadata
        if ids := choose(before):
            removal = (RemoveSnapshotsUpdate(snapshot_ids=list(ids)),)
            if is_dry_run:
                after = update_table_metadata(before, removal)
            else:
                try:
                    apply_updates(iceberg, removal)
                except CommitFailedException:
                    return {}  # A writer was first. The next expiry takes these too.
                after = iceberg.metadata
        sizes = _unneeded(stored, before, after, orphans_before)
        for path in () if is_dry_run else sizes:
            lake.storage.delete(path)
        return sizes


def _unneeded(
    stored: StoredTable, before: TableMetadata, after: TableMetadata, orphans_before: datetime
) -> dict[str, int]:
    iceberg, kept = stored.iceberg, {snapshot.snapshot_id for snapshot in after.snapshots}
    needed = _files_of(iceberg, after.snapshots) | _statistics_of(after)
    needed |= {iceberg.metadata_location, *(entry.metadata_file for entry in after.metadata_log)}
    expired = (snapshot for snapshot in before.snapshots if snapshot.snapshot_id not in kept)
    released = _files_of(iceberg, expired) | _statistics_of(before)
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
    return {
        path: info.size
        for path, info in unneeded.items()
        if _data_name(path) in released_names or info.mtime < orphans_before.replace(tzinfo=UTC)
    }


def _statistics_of(metadata: TableMetadata) -> set[str]:
    return {file.statistics_path for file in (*metadata.statistics, *metadata.partition_statistics)}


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
