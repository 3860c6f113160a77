"""Reads and writes Iceberg's manifests.

Each manifest holds a short run of neighbouring partitions, like a leaf of a B-tree. So planning or
committing one wiki reads about one manifest, however many wikis the table has.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from math import ceil
from uuid import uuid4

from pyiceberg.io import FileIO
from pyiceberg.manifest import (
    DataFile,
    DataFileContent,
    ManifestContent,
    ManifestEntry,
    ManifestEntryStatus,
    ManifestFile,
    ManifestWriterV2,
)
from pyiceberg.table import Table
from pyiceberg.table.snapshots import Snapshot

from wikiedits_assets.lakehouse.schema import PartitionValues

ENTRIES_PER_MANIFEST = 64


class _DeleteManifestWriter(ManifestWriterV2):
    """PyIceberg reads delete manifests, but writes none."""

    def content(self) -> ManifestContent:
        return ManifestContent.DELETES

    @property
    def _meta(self) -> dict[str, str]:
        return super()._meta | {"content": "deletes"}


class _Immutable:
    """A file that never changes, so that its path is all that a cache needs."""

    def __init__(self, path: str, source: Snapshot | ManifestFile, io: FileIO) -> None:
        self.path, self.source, self.io = path, source, io

    def __hash__(self) -> int:
        return hash(self.path)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Immutable) and self.path == other.path


@lru_cache(maxsize=64)
def _manifests(file: _Immutable) -> list[ManifestFile]:
    assert isinstance(file.source, Snapshot)
    return file.source.manifests(file.io)


@lru_cache(maxsize=256)  # A follower fills it with outdated ones, at about 150 kB each.
def _entries(file: _Immutable) -> list[ManifestEntry]:
    assert isinstance(file.source, ManifestFile)
    return file.source.fetch_manifest_entry(file.io, discard_deleted=True)


def manifests_of(io: FileIO, snapshot: Snapshot | None) -> list[ManifestFile]:
    return _manifests(_Immutable(snapshot.manifest_list, snapshot, io)) if snapshot else []


def entries_of(io: FileIO, manifest: ManifestFile) -> list[ManifestEntry]:
    return _entries(_Immutable(manifest.manifest_path, manifest, io))


def partition_of(file: DataFile) -> PartitionValues:
    return tuple(file.partition[n] for n in range(len(file.partition)))


def live_files(
    io: FileIO, snapshot: Snapshot | None, partition: PartitionValues = ()
) -> Iterator[DataFile]:
    """Data files and delete files alike."""
    for manifest in manifests_of(io, snapshot):
        if _may_hold(manifest, partition):
            for entry in entries_of(io, manifest):
                if partition_of(entry.data_file)[: len(partition)] == partition:
                    yield entry.data_file


def next_manifests(
    table: Table, snapshot_id: int, added: Sequence[DataFile], removed: Collection[DataFile]
) -> list[ManifestFile]:
    """The table's manifests after a change. Those that the change touches are written anew."""
    current = manifests_of(table.io, table.current_snapshot())
    gone = {file.file_path for file in removed}
    partitions = set(map(partition_of, removed))
    result: list[ManifestFile] = []
    for content in ManifestContent:
        manifests = [m for m in current if m.content == content and live_count(m)]
        new = [file for file in added if _content_of(file) == content]
        touched = {
            manifest
            for manifest in manifests
            if any(_may_hold(manifest, partition) for partition in partitions)
            and any(entry.data_file.file_path in gone for entry in entries_of(table.io, manifest))
        }
        if new and manifests:
            touched.add(_nearest(manifests, partition_of(new[0])))
        entries = [
            _carried_over(entry, snapshot_id, is_removed=entry.data_file.file_path in gone)
            for manifest in touched
            for entry in entries_of(table.io, manifest)
        ]
        entries += [
            ManifestEntry.from_args(
                status=ManifestEntryStatus.ADDED, snapshot_id=snapshot_id, data_file=file
            )
            for file in new
        ]
        result += _write(table, snapshot_id, content, entries)
        result += [manifest for manifest in manifests if manifest not in touched]
    return result


def _content_of(file: DataFile) -> ManifestContent:
    return ManifestContent.DATA if file.content == DataFileContent.DATA else ManifestContent.DELETES


def live_count(manifest: ManifestFile) -> int:
    return (manifest.added_files_count or 0) + (manifest.existing_files_count or 0)


def _bounds(manifest: ManifestFile) -> tuple[bytes, bytes]:
    """Of the first partition column, which is text."""
    if not manifest.partitions:
        return b"", b"\xff"
    return manifest.partitions[0].lower_bound or b"", manifest.partitions[0].upper_bound or b"\xff"


def _may_hold(manifest: ManifestFile, partition: PartitionValues) -> bool:
    lower, upper = _bounds(manifest)
    return not partition or lower <= partition[0].encode() <= upper


def _nearest(manifests: Sequence[ManifestFile], partition: PartitionValues) -> ManifestFile:
    if holding := [manifest for manifest in manifests if _may_hold(manifest, partition)]:
        return min(holding, key=live_count)
    before = [manifest for manifest in manifests if _bounds(manifest)[1] < partition[0].encode()]
    return max(before, key=_bounds) if before else min(manifests, key=_bounds)


def _carried_over(entry: ManifestEntry, snapshot_id: int, is_removed: bool) -> ManifestEntry:
    return ManifestEntry.from_args(
        status=ManifestEntryStatus.DELETED if is_removed else ManifestEntryStatus.EXISTING,
        snapshot_id=snapshot_id if is_removed else entry.snapshot_id,
        sequence_number=entry.sequence_number,
        file_sequence_number=entry.file_sequence_number,
        data_file=entry.data_file,
    )


def _write(
    table: Table, snapshot_id: int, content: ManifestContent, entries: list[ManifestEntry]
) -> Iterator[ManifestFile]:
    entries.sort(key=lambda entry: partition_of(entry.data_file))
    writer_class = ManifestWriterV2 if content == ManifestContent.DATA else _DeleteManifestWriter
    count = ceil(len(entries) / ENTRIES_PER_MANIFEST)
    for number in range(count):
        start, end = (n * len(entries) // count for n in (number, number + 1))
        file = table.io.new_output(f"{table.location()}/metadata/{uuid4()}-m0.avro")
        with writer_class(table.spec(), table.schema(), file, snapshot_id, "deflate") as writer:
            for entry in entries[start:end]:
                writer.add_entry(entry)
        yield writer.to_manifest_file()
