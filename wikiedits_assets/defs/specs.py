"""What Dagster's graph shows of a table: its description, columns, dependencies and checks."""

import re
import warnings

import dagster as dg

from wikiedits_assets.defs.partitions import DUMPS, partition_set, partitions_def
from wikiedits_assets.lakehouse.schema import Table, type_name
from wikiedits_assets.tables.declaration import Declaration

warnings.filterwarnings("ignore", "Specifying a partitions_def on an AssetCheckSpec")


def asset_spec(declared: Declaration) -> dg.AssetSpec:
    return dg.AssetSpec(
        declared.name,
        description=as_markdown(declared.table.description),
        group_name=declared.group,
        kinds={"iceberg"},
        partitions_def=partitions_def(declared.name),
        deps=[_dependency(declared, upstream) for upstream in declared.upstream],
        skippable=True,
        metadata={
            "dagster/table_name": declared.table.name,
            "dagster/column_schema": _column_schema(declared.table),
            **column_lineage(declared),
        },
    )


def check_specs(declared: Declaration) -> list[dg.AssetCheckSpec]:
    return [
        dg.AssetCheckSpec(
            check.name,
            asset=declared.name,
            description=as_markdown(check.description),
            blocking=check.blocking,
            partitions_def=partitions_def(declared.name),
        )
        for check in declared.checks
    ]


def column_lineage(declared: Declaration) -> dict[str, dg.TableColumnLineage]:
    sources = {
        column.name: [dg.TableColumnDep(declared.upstream[-1], n) for n in column.made_from.split()]
        for column in declared.table.columns
        if column.made_from
    }
    return {"dagster/column_lineage": dg.TableColumnLineage(sources)} if sources else {}


def as_markdown(text: str) -> str:
    """The UI renders descriptions, and would take `user_*` for the start of italics."""
    return re.sub(r"(`[^`]*`)|[*<\\]|\b_|_\b", lambda found: found[1] or f"\\{found[0]}", text)


def _column_schema(table: Table) -> dg.TableSchema:
    columns = [(c.name, type_name(c.type), as_markdown(c.description)) for c in table.columns]
    return dg.TableSchema([dg.TableColumn(*column) for column in columns])


def _dependency(declared: Declaration, upstream: str) -> dg.AssetDep:
    """Every snapshot has its dump. Between other sets, the same key may be absent upstream."""
    ours, theirs = declared.partition_set, partition_set(upstream)
    if not ours or not theirs or ours == theirs:
        return dg.AssetDep(upstream)
    is_subset = theirs == DUMPS or declared.source is not None
    mapping = dg.IdentityPartitionMapping() if is_subset else dg.AllPartitionMapping()
    return dg.AssetDep(upstream, partition_mapping=mapping)
