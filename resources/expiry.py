"""Expires a table's old Iceberg snapshots and deletes their files, which PyIceberg leaves."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from pyiceberg.table import Table
from pyiceberg.table.snapshots import Snapshot

from resources.lakehouse import StoredTable

ORPHAN_SECONDS = 3600
"""A younger file that nothing refers to may belong to a commit that is under way."""


@dataclass(frozen=True)
class Expiry:
    stored: StoredTable
    snapshot_ids: list[int]
    sizes: dict[Path, int]
    """The files to delete."""

    def carry_out(self) -> None:
        if self.snapshot_ids:
            self.stored.iceberg.maintenance.expire_snapshots().by_ids(self.snapshot_ids).commit()
        for path in self.sizes:
            path.unlink(missing_ok=True)


def plan_expiry(stored: StoredTable, expiring: Iterable[Snapshot]) -> Expiry:
    """The current snapshot, and any that a branch or tag names, always stay."""
    iceberg = stored.iceberg
    named = {ref.snapshot_id for ref in iceberg.refs().values()}
    expired = {s.snapshot_id: s for s in expiring if s.snapshot_id not in named}
    kept = [snapshot for snapshot in iceberg.snapshots() if snapshot.snapshot_id not in expired]
    needed = _files_of(iceberg, kept) | {iceberg.metadata_location}
    needed |= {entry.metadata_file for entry in iceberg.metadata.metadata_log}
    released = _files_of(iceberg, expired.values())
    # By name, since engines spell the same folder in different ways.
    needed_names, released_names = ({Path(p).name for p in paths} for paths in (needed, released))
    cutoff = time.time() - ORPHAN_SECONDS
    sizes = {}
    for path in Path(iceberg.location()).rglob("*.*"):
        if path.name not in needed_names:
            try:
                status = path.stat()
            except FileNotFoundError:
                continue
            if path.name in released_names or status.st_ctime < cutoff:
                sizes[path] = status.st_size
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
