"""Expires a table's old Iceberg snapshots and deletes their files, which PyIceberg leaves."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from pyiceberg.table import Table
from pyiceberg.table.snapshots import Snapshot

from resources.lakehouse import StoredTable
from resources.storage import name_of


@dataclass(frozen=True)
class Expiry:
    stored: StoredTable
    snapshot_ids: list[int]
    sizes: dict[str, int]
    """The files to delete."""

    def carry_out(self) -> None:
        if self.snapshot_ids:
            self.stored.iceberg.maintenance.expire_snapshots().by_ids(self.snapshot_ids).commit()
        for path in self.sizes:
            self.stored.storage.delete(path)


def plan_expiry(
    stored: StoredTable, expiring: Iterable[Snapshot], orphans_before: datetime
) -> Expiry:
    """The current snapshot, and any that a branch or tag names, always stay.

    A file that no snapshot refers to may belong to a commit under way, so it goes only when old.
    """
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
    return Expiry(stored, list(expired), sizes)


def _files_of(iceberg: Table, snapshots: Iterable[Snapshot]) -> set[str]:
    paths = set()
    for snapshot in snapshots:
        paths.add(snapshot.manifest_list)
        for manifest in snapshot.manifests(iceberg.io):
            if manifest.manifest_path not in paths:
                paths.add(manifest.manifest_path)
                entries = manifest.fetch_manifest_entry(iceberg.io, discard_deleted=True)
                paths.update(entry.data_file.file_path for entry in entries)
    return paths
