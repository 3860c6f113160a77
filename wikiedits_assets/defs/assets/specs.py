"""What Dagster's graph shows of a table: its description, columns, dependencies and checks."""

import re

import dagster as dg

from wikiedits_assets.defs.partitions import partition_set, partitions_def
from wikiedits_assets.lakehouse.audit import Check
from wikiedits_assets.lakehouse.schema import Table, type_name
from wikiedits_assets.tables.declaration import Declaration
from wikiedits_assets.tables.versions import code_version


def asset_spec(declared: Declaration) -> dg.AssetSpec:
    return dg.AssetSpec(
        declared.name,
        description=as_markdown(declared.table.description),
        group_name=declared.group,
        kinds={"iceberg"},
        partitions_def=partitions_def(declared.name),
        deps=[_dependency(declared, upstream) for upstream in declared.upstream],
        skippable=not declared.is_staged,
        code_version=None if declared.is_staged else code_version(declared.name),
        metadata={
            "dagster/table_name": declared.table.name,
            "dagster/column_schema": column_schema(declared.table),
            **column_lineage(declared),
        },
    )


def check_specs(declared: Declaration, *more: Check) -> list[dg.AssetCheckSpec]:
    return [
        dg.AssetCheckSpec(
            check.name,
            asset=declared.name,
            description=as_markdown(check.description),
            blocking=check.blocking,
            partitions_def=partitions_def(declared.name),
        )
        for check in (*declared.checks, *more)
    ]


def column_lineage(declared: Declaration) -> dict[str, dg.TableColumnLineage]:
    sources = {
        column.name: [dg.TableColumnDep(declared.upstream[-1], n) for n in column.made_from.split()]
        for column in declared.table.columns
        if column.made_from
    }
    return {"dagster/column_lineage": dg.TableColumnLineage(sources)} if sources else {}


def as_markdown(text: str) -> str:
    """Escapes a description, in which the UI would take `user_*` for the start of italics."""
    return re.sub(r"(`[^`]*`)|[*<\\]|\b_|_\b", lambda found: found[1] or f"\\{found[0]}", text)


def column_schema(table: Table) -> dg.TableSchema:
    columns = [(c.name, type_name(c.type), as_markdown(c.description)) for c in table.columns]
    return dg.TableSchema([dg.TableColumn(*column) for column in columns])


def _dependency(declared: Declaration, upstream: str) -> dg.AssetDep:
    """Maps partitions by their key only where each of ours is made from one upstream."""
    ours, theirs = declared.partition_set, partition_set(upstream)
    if not ours or not theirs or ours == theirs:
        return dg.AssetDep(upstream)
    mapping = dg.IdentityPartitionMapping() if declared.made_from else dg.AllPartitionMapping()
    return dg.AssetDep(upstream, partition_mapping=mapping)
