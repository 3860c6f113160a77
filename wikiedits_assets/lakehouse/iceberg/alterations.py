"""Refuses a table that another engine has altered in a way that we would misread or damage."""

import pyiceberg.table
from pyiceberg.table.snapshots import Snapshot

from resources.errors import UserError
from wikiedits_assets.lakehouse.iceberg.manifests import live_count, manifests_of
from wikiedits_assets.lakehouse.schema import Table


def refuse_alterations(
    table: Table, iceberg: pyiceberg.table.Table, snapshot: Snapshot | None
) -> None:
    """We read columns by name and partitions by position, and write Iceberg's format 2."""
    columns = {column.field_id: column.name for column in iceberg.schema().fields}
    as_written = {entry.field_id: entry.names[0] for entry in iceberg.name_mapping() or ()}
    if columns != as_written or not set(columns.values()) <= set(table.schema.names):
        raise UserError(
            f"{table.name} has columns that this wikiedits did not give it. Upgrade "
            "wikiedits or, if another engine changed the columns, undo that."
        )
    if iceberg.format_version != 2:
        raise UserError(
            f"Another engine changed {table.name} to Iceberg's format {iceberg.format_version}, "
            "and wikiedits knows only format 2. Restore the catalog from a backup."
        )
    ours = ", ".join(table.partitioning) or "nothing"
    by_spec = {
        spec.spec_id: ", ".join(
            name if str(field.transform) == "identity" else f"{field.transform}({name})"
            for field in spec.fields
            if (name := columns.get(field.source_id, field.name))
        )
        or "nothing"
        for spec in iceberg.metadata.partition_specs
    }
    if (theirs := by_spec[iceberg.metadata.default_spec_id]) != ours:
        raise UserError(
            f"Another engine has partitioned {table.name} by {theirs}, and wikiedits needs it "
            f"partitioned by {ours}, in that order. Undo the change with that engine."
        )
    for manifest in manifests_of(iceberg.io, snapshot):
        if (theirs := by_spec[manifest.partition_spec_id]) != ours and live_count(manifest):
            raise UserError(
                f"Another engine wrote files of {table.name} while it was partitioned by {theirs}. "
                "Rewrite them with that engine, as Spark's rewrite_data_files does with the "
                "option rewrite-all."
            )
