"""Turns a table's declaration into a Dagster asset, and an outcome into Dagster's events."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import dagster as dg

from wikiedits_assets.lakehouse.audit import (
    Audit,
    Check,
    Finding,
    Markdown,
    Outcome,
    Prepare,
    write_audit_publish,
)
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import PartitionValues, StoredTable
from wikiedits_assets.lakehouse.schema import Table, type_name
from wikiedits_assets.notices import notices

warnings.filterwarnings("ignore", "Specifying a partitions_def on an AssetCheckSpec")

Results = Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]

HEAVY_POOL = "heavy"
"""Runs that may each use the whole memory limit. dagster.yaml says how many run at once."""


def table_spec(
    name: str,
    table: Table,
    *,
    group: str,
    deps: Sequence[str] = (),
    partitions: dg.PartitionsDefinition | None = None,
    automation: dg.AutomationCondition[Any] | None = None,
) -> dg.AssetSpec:
    """Column lineage points at the last of `deps`."""
    return dg.AssetSpec(
        name,
        description=table.description,
        group_name=group,
        kinds={"iceberg", "duckdb"},
        partitions_def=partitions,
        deps=deps,
        automation_condition=automation,
        skippable=True,
        metadata={
            "dagster/table_name": table.name,
            "dagster/column_schema": column_schema(table),
            **_lineage(table, deps),
        },
    )


def check_specs(
    asset: str, checks: Sequence[Check], partitions: dg.PartitionsDefinition | None = None
) -> list[dg.AssetCheckSpec]:
    return [
        dg.AssetCheckSpec(
            check.name,
            asset=asset,
            description=check.description,
            blocking=check.blocking,
            partitions_def=partitions,
        )
        for check in checks
    ]


def table_asset(
    name: str,
    table: Table,
    *,
    checks: Sequence[Check],
    pool: str | None = HEAVY_POOL,
    **options: Any,
) -> Callable[[Callable[..., Results]], dg.AssetsDefinition]:
    """`options` are those of `table_spec`."""
    spec = table_spec(name, table, **options)
    return dg.multi_asset(
        name=name,
        specs=[spec],
        check_specs=check_specs(name, checks, spec.partitions_def),
        can_subset=True,  # Only a subsettable step may skip its checks along with its partition.
        pool=pool,
    )


def column_schema(table: Table) -> dg.TableSchema:
    return dg.TableSchema(
        [dg.TableColumn(c.name, type_name(c.type), c.description) for c in table.columns]
    )


def _lineage(table: Table, deps: Sequence[str]) -> dict[str, dg.TableColumnLineage]:
    sources = {
        column.name: [dg.TableColumnDep(deps[-1], name) for name in column.made_from.split()]
        for column in table.columns
        if column.made_from
    }
    return {"dagster/column_lineage": dg.TableColumnLineage(sources)} if sources else {}


def audit_and_publish(
    context: dg.AssetExecutionContext,
    stored: StoredTable,
    partition: PartitionValues,
    prepare: Prepare,
    audit: Audit,
) -> Results:
    """Builds the partition or, when only checks were asked for, audits what is published."""
    if not context.selected_asset_keys:
        yield from audit_published(context, stored, partition, audit)
    elif outcome := write_audit_publish(prepare, audit):
        yield from report(context, outcome)


def audit_published(
    context: dg.AssetExecutionContext, stored: StoredTable, partition: PartitionValues, audit: Audit
) -> Results:
    if (published := Draft(stored, partition)).paths:
        yield from check_results(context, list(audit(published)))


def report(context: dg.AssetExecutionContext, outcome: Outcome) -> Results:
    draft = outcome.draft
    results = check_results(context, outcome.findings)
    if outcome.blockers:
        yield from results
        raise dg.Failure(
            f"{draft.stored.table.name} was left as it was. {'. '.join(outcome.blockers)}."
        )
    for finding in outcome.findings:
        if finding.problem:
            notices.warning(
                f"{' '.join(draft.partition) or draft.stored.table.name}: {finding.problem}."
            )
    declared = context.assets_def.get_asset_spec().metadata
    yield dg.MaterializeResult(
        asset_key=context.assets_def.key,
        metadata={
            "dagster/partition_row_count": draft.stored.row_count(draft.partition),
            "dagster/row_count": draft.stored.row_count(),
            **{
                label: dg.MetadataValue.md(str(value)) if isinstance(value, Markdown) else value
                for label, value in draft.report.items()
            },
            **{key: value for key, value in declared.items() if key.startswith("dagster/column")},
        },
        check_results=results,
    )


def check_results(
    context: dg.AssetExecutionContext, findings: list[Finding]
) -> list[dg.AssetCheckResult]:
    selected = {key.name: key.asset_key for key in context.selected_asset_check_keys}
    severities = {True: dg.AssetCheckSeverity.ERROR, False: dg.AssetCheckSeverity.WARN}
    return [
        dg.AssetCheckResult(
            asset_key=selected[finding.check.name],
            check_name=finding.check.name,
            passed=finding.problem is None,
            severity=severities[finding.check.blocking],
            description=finding.problem,
        )
        for finding in findings
        if finding.check.name in selected
    ]
