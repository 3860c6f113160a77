"""Makes an Iceberg snapshot of a change.

PyIceberg's own commits write no delete files, look for no conflict in properties, and grow slower
with every partition.
"""

import time
from collections.abc import Collection, Mapping, Sequence
from typing import cast
from uuid import uuid4

import pyarrow.parquet as pq
from pyiceberg.conversions import to_bytes
from pyiceberg.exceptions import BadRequestError, CommitFailedException
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat, write_manifest_list
from pyiceberg.table import Table
from pyiceberg.table.snapshots import (
    Operation,
    Snapshot,
    SnapshotSummaryCollector,
    Summary,
    update_snapshot_summaries,
)
from pyiceberg.table.update import (
    AddSnapshotUpdate,
    AssertCurrentSchemaId,
    AssertDefaultSpecId,
    AssertRefSnapshotId,
    RemovePropertiesUpdate,
    RemoveSnapshotsUpdate,
    SetPropertiesUpdate,
    SetSnapshotRefUpdate,
    TableUpdate,
)
from pyiceberg.typedef import Record
from pyiceberg.types import PrimitiveType

from wikiedits_assets.lakehouse.iceberg.manifests import next_manifests
from wikiedits_assets.lakehouse.iceberg.position_deletes import FILE_PATH_ID
from wikiedits_assets.lakehouse.iceberg.snapshots import needless
from wikiedits_assets.lakehouse.schema import PartitionValues
from wikiedits_assets.lakehouse.storage import Storage


def commit(
    table: Table,
    added: Sequence[DataFile],
    removed: Collection[DataFile],
    properties: Mapping[str, str | None],
) -> None:
    """Raises CommitFailedException if any other commit has landed since the table was read.

    A change of properties alone makes a snapshot too, as Iceberg guards nothing else.
    """
    snapshot = _write_snapshot(table, added, removed)
    main = {"ref-name": "main", "type": "branch", "snapshot-id": snapshot.snapshot_id}
    unset = [name for name in properties if not properties[name] and name in table.properties]
    updates: list[TableUpdate] = [
        AddSnapshotUpdate(snapshot=snapshot),
        SetSnapshotRefUpdate.model_validate(main),
    ]
    if values := {name: value for name, value in properties.items() if value}:
        updates.append(SetPropertiesUpdate(updates=values))
    if unset:
        updates.append(RemovePropertiesUpdate(removals=unset))
    if ids := needless(table.metadata):
        updates.append(RemoveSnapshotsUpdate(snapshot_ids=list(ids)))
    apply_updates(table, updates)


def apply_updates(table: Table, updates: Sequence[TableUpdate]) -> None:
    """Raises CommitFailedException if another writer's commit has made them wrong."""
    metadata = table.metadata
    unchanged = (
        AssertRefSnapshotId(ref="main", snapshot_id=metadata.current_snapshot_id),
        AssertCurrentSchemaId(current_schema_id=metadata.current_schema_id),
        AssertDefaultSpecId(default_spec_id=metadata.default_spec_id),
    )
    try:
        table._do_commit(tuple(updates), unchanged)
    except (ValueError, BadRequestError) as error:
        # A commit on another branch takes the sequence number, and no requirement guards that.
        now = table.catalog.load_table(table.name())
        added = (update.snapshot for update in updates if isinstance(update, AddSnapshotUpdate))
        has_landed = any(now.snapshot_by_id(snapshot.snapshot_id) for snapshot in added)
        if has_landed or now.metadata_location == table.metadata_location:
            raise
        raise CommitFailedException(str(error)) from error


def data_file(
    storage: Storage, table: Table, path: str, partition: PartitionValues, bounded: Collection[str]
) -> DataFile:
    """With bounds for the `bounded` columns only."""
    footer = storage.footer(path)
    lower, upper = {}, {}
    for number, name in enumerate(column.path for column in footer.schema):
        if name not in bounded:
            continue
        chunks = [footer.row_group(n).column(number) for n in range(footer.num_row_groups)]
        known = [c.statistics for c in chunks if c.statistics and c.statistics.has_min_max]
        if known:
            column = table.schema().find_field(name)
            kind = cast(PrimitiveType, column.field_type)
            least, greatest = min(s.min for s in known), max(s.max for s in known)
            lower[column.field_id] = to_bytes(kind, least)
            upper[column.field_id] = to_bytes(kind, greatest)
    return _entry(storage, table, path, partition, DataFileContent.DATA, footer, lower, upper)


def delete_file(storage: Storage, table: Table, path: str, partition: PartitionValues) -> DataFile:
    with storage.parquet(path) as file:
        footer, data_paths = file.metadata, file.read(["file_path"])[0].unique().to_pylist()
    lower, upper = ({FILE_PATH_ID: bound(data_paths).encode()} for bound in (min, max))
    content = DataFileContent.POSITION_DELETES
    return _entry(storage, table, path, partition, content, footer, lower, upper)


def _entry(
    storage: Storage,
    table: Table,
    path: str,
    partition: PartitionValues,
    content: DataFileContent,
    footer: pq.FileMetaData,
    lower_bounds: dict[int, bytes],
    upper_bounds: dict[int, bytes],
) -> DataFile:
    file = DataFile.from_args(
        content=content,
        file_path=str(path),
        file_format=FileFormat.PARQUET,
        partition=Record(*partition),
        record_count=footer.num_rows,
        file_size_in_bytes=storage.size(path),
        lower_bounds=lower_bounds,
        upper_bounds=upper_bounds,
    )
    file.spec_id = table.spec().spec_id
    return file


def _write_snapshot(
    table: Table, added: Sequence[DataFile], removed: Collection[DataFile]
) -> Snapshot:
    metadata, parent = table.metadata, table.current_snapshot()
    snapshot_id, number = metadata.new_snapshot_id(), metadata.next_sequence_number()
    parent_id = parent.snapshot_id if parent else None
    manifests = next_manifests(table, snapshot_id, added, removed)
    listing = table.io.new_output(
        f"{table.location()}/metadata/snap-{snapshot_id}-0-{uuid4()}.avro"
    )
    with write_manifest_list(2, listing, snapshot_id, parent_id, number, "deflate") as writer:
        writer.add_manifests(manifests)
    counts = SnapshotSummaryCollector()
    for file in added:
        counts.add_file(file, table.schema(), table.spec())
    for file in removed:
        counts.remove_file(file, table.schema(), table.spec())
    only_adds = not removed and all(file.content == DataFileContent.DATA for file in added)
    summary = Summary(Operation.APPEND if only_adds else Operation.OVERWRITE, **counts.build())
    return Snapshot.model_validate(
        {
            "snapshot-id": snapshot_id,
            "parent-snapshot-id": parent_id,
            "sequence-number": number,
            "timestamp-ms": time.time_ns() // 10**6,
            "manifest-list": listing.location,
            "summary": update_snapshot_summaries(summary, parent.summary if parent else None),
            "schema-id": metadata.current_schema_id,
        }
    )
