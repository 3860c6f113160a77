"""Turns what became of a partition into Dagster's metadata and check results."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import dagster as dg
from dagster._core.definitions.asset_checks.asset_check_evaluation import (
    AssetCheckEvaluationTargetMaterializationData as Target,
)

from wikiedits_assets.defs.partitions import key_of
from wikiedits_assets.ingest.pipeline import Result
from wikiedits_assets.ingest.plan import table_of
from wikiedits_assets.lakehouse.audit import Finding, Markdown
from wikiedits_assets.lakehouse.lake import Lakehouse


def metadata_of(lake: Lakehouse, results: Sequence[Result]) -> dict[str, Any]:
    """Returns the last commit's report, with the sums of all commits' counts, and the rows."""
    last, sums = results[-1], Counter[str]()
    for result in results:
        sums.update({name: n for name, n in result.report.items() if isinstance(n, int)})
    metadata = {
        label: dg.MetadataValue.md(str(value)) if isinstance(value, Markdown) else value
        for label, value in (last.report | sums).items()
    }
    count = "dagster/partition_row_count" if last.partition else "dagster/row_count"
    return metadata | {count: table_of(lake, last.asset).row_count(last.partition)}


def check_results(
    context: dg.AssetExecutionContext, asset: str, findings: Iterable[Finding]
) -> list[dg.AssetCheckResult]:
    """Returns the results of those checks that the run has selected."""
    return [
        dg.AssetCheckResult(asset_key=asset, **_verdict(finding))
        for finding in _selected(context, findings)
    ]


def log_checks(context: dg.AssetExecutionContext, result: Result) -> None:
    """Shows results in the middle of a step, which can yield each check only once, at its end."""
    asset, key = dg.AssetKey(result.asset), key_of(result.partition) or None
    # The UI shows a result only if it is of the latest materialization.
    wanted = dg.AssetRecordsFilter(asset, asset_partitions=[key] if key else None)
    records = context.instance.fetch_materializations(wanted, limit=1).records
    target = next(
        (Target(storage_id=r.storage_id, run_id=r.run_id, timestamp=r.timestamp) for r in records),
        None,
    )
    for finding in _selected(context, result.findings):
        evaluation = dg.AssetCheckEvaluation(
            asset_key=asset, partition=key, target_materialization_data=target, **_verdict(finding)
        )
        context.log_event(evaluation)


def _selected(context: dg.AssetExecutionContext, findings: Iterable[Finding]) -> list[Finding]:
    names = {key.name for key in context.selected_asset_check_keys}
    return [finding for finding in findings if finding.check.name in names]


def _verdict(finding: Finding) -> dict[str, Any]:
    severity = dg.AssetCheckSeverity.ERROR if finding.check.blocking else dg.AssetCheckSeverity.WARN
    return {
        "check_name": finding.check.name,
        "passed": finding.problem is None,
        "severity": severity,
        "description": finding.problem,
    }
