"""Turns what became of a partition into Dagster's materializations and check results."""

from typing import Any

import dagster as dg
from dagster._core.definitions.asset_checks.asset_check_evaluation import (
    AssetCheckEvaluationTargetMaterializationData,
)
from dagster._core.events import DagsterEvent, DagsterEventType

from wikiedits_assets.defs.partitions import DUMP_FILES, add_keys, key_of, partition_set
from wikiedits_assets.ingest.pipeline import Result
from wikiedits_assets.lakehouse.audit import Finding, Markdown
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.tables.discovery import declarations

Context = dg.OpExecutionContext | dg.AssetExecutionContext


def metadata_of(lake: Lakehouse, result: Result) -> dict[str, Any]:
    metadata = {
        label: dg.MetadataValue.md(str(value)) if isinstance(value, Markdown) else value
        for label, value in result.report.items()
    }
    if result.asset != DUMP_FILES:
        stored = lake.open(declarations()[result.asset].table)
        count = "dagster/partition_row_count" if result.partition else "dagster/row_count"
        metadata[count] = stored.row_count(result.partition)
    return metadata


def verdict(finding: Finding) -> dict[str, Any]:
    """The fields that Dagster's two kinds of check result share."""
    severity = dg.AssetCheckSeverity.ERROR if finding.check.blocking else dg.AssetCheckSeverity.WARN
    return {
        "check_name": finding.check.name,
        "passed": finding.problem is None,
        "severity": severity,
        "description": finding.problem,
    }


def log_result(context: Context, lake: Lakehouse, result: Result) -> None:
    """For a partition that the running step does not yield, as when one step loads many."""
    if result.asset != DUMP_FILES and not declarations()[result.asset].group:
        return
    key = key_of(result.partition) or None
    if result.is_published:
        if key and (name := partition_set(result.asset)):
            add_keys(context.instance, name, [key])
        metadata = metadata_of(lake, result)
        context.log_event(dg.AssetMaterialization(result.asset, metadata=metadata, partition=key))
    log_checks(context, result)


def log_checks(context: Context, result: Result) -> None:
    asset, key = dg.AssetKey(result.asset), key_of(result.partition) or None
    target = _latest_materialization(context.instance, asset, key) if result.findings else None
    for finding in result.findings:
        evaluation = dg.AssetCheckEvaluation(
            asset_key=asset,
            partition=key,
            blocking=finding.check.blocking,
            target_materialization_data=target,
            **verdict(finding),
        )
        # Dagster's log_event takes no check results.
        event = DagsterEvent(
            DagsterEventType.ASSET_CHECK_EVALUATION.value,
            context.run.job_name,
            event_specific_data=evaluation,
            message=f"Check {finding.check.name} of {result.asset} {key or ''}",
        )
        context.instance.report_dagster_event(event, context.run.run_id)


def _latest_materialization(
    instance: dg.DagsterInstance, asset: dg.AssetKey, key: str | None
) -> AssetCheckEvaluationTargetMaterializationData | None:
    wanted = dg.AssetRecordsFilter(asset, asset_partitions=[key] if key else None)
    for record in instance.fetch_materializations(wanted, limit=1).records:
        return AssetCheckEvaluationTargetMaterializationData(
            storage_id=record.storage_id, run_id=record.run_id, timestamp=record.timestamp
        )
    return None
