"""An asset for the dump files, and one for each declared table."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import dagster as dg

from wikiedits_assets.defs.builders import builder_for
from wikiedits_assets.defs.partitions import DUMP_FILES, partition_of, partitions_def
from wikiedits_assets.defs.reporting import log_checks, log_result, metadata_of, verdict
from wikiedits_assets.defs.resources import DuckDB, Engine, Lake, Site
from wikiedits_assets.defs.specs import asset_spec, check_specs, column_lineage
from wikiedits_assets.defs.steps import LARGE_RUNS, explained, pipeline_for
from wikiedits_assets.ingest.dumps.rebuild import fetch_inputs
from wikiedits_assets.ingest.dumps.snapshots import inputs_report
from wikiedits_assets.ingest.pipeline import Pipeline, Result
from wikiedits_assets.lakehouse.audit import Finding
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.migrations import migrate
from wikiedits_assets.tables.declaration import Declaration
from wikiedits_assets.tables.discovery import declarations

Results = Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]


@dg.asset(
    name=DUMP_FILES, partitions_def=partitions_def(DUMP_FILES), group_name="dumps", kinds={"file"}
)
def dump_files(
    context: dg.AssetExecutionContext, lake: Lake, dump_site: Site
) -> dg.MaterializeResult[None]:
    """A snapshot's input files: the user's own, or downloaded if history still needs them."""
    partition = Partition(*partition_of(context.partition_key))
    with explained(context):
        migrate(lake)
        fetch_inputs(lake, dump_site, partition)
        report = inputs_report(lake, partition)
    return dg.MaterializeResult(metadata=report)


def table_assets() -> list[dg.AssetsDefinition]:
    return [_table_asset(declared) for declared in declarations().values() if declared.group]


def _table_asset(declared: Declaration) -> dg.AssetsDefinition:
    options, build = builder_for(declared)
    is_large = declared.partition_set is not None

    @dg.multi_asset(
        name=declared.name,
        specs=[asset_spec(declared)],
        check_specs=check_specs(declared),
        config_schema=options.to_fields_dict() if options else None,
        can_subset=True,  # So that its checks can run alone.
        pool=LARGE_RUNS if is_large else None,
    )
    def compute(
        context: dg.AssetExecutionContext,
        lake: Lake,
        duckdb: DuckDB,
        engine: Engine,
        dump_site: Site,
    ) -> Results:
        partition = partition_of(context.partition_key) if context.has_partition_key else ()
        config = options(**context.op_execution_context.op_config) if options else None
        own: list[Result] = []

        def on_result(result: Result) -> None:
            if result.asset == declared.name:
                own.append(result)
            else:
                log_result(context, lake, result)

        try:
            with pipeline_for(
                context, lake, duckdb, engine if is_large else None, on_result
            ) as run:
                if is_large and not partition:
                    own.append(_check_every_partition(context, run, declared))
                elif context.selected_asset_keys:
                    build(run, dump_site, partition, config)
                own = own or [run.audit_stored(declared.name, partition)]
        except dg.Failure:
            yield from _check_results(context, own[-1]) if own and not own[-1].is_published else ()
            raise
        checks = _check_results(context, own[-1])
        if not context.selected_asset_keys or (is_large and not partition):
            yield from checks
            return
        metadata = metadata_of(lake, _together(own)) | column_lineage(declared)
        yield dg.MaterializeResult(asset_key=declared.name, metadata=metadata, check_results=checks)

    return compute


def _check_every_partition(
    context: dg.AssetExecutionContext, pipeline: Pipeline, declared: Declaration
) -> Result:
    """For a run that names no partition, as "Execute all" on the Checks tab starts."""
    selected = {key.name for key in context.selected_asset_check_keys}
    problems: dict[str, list[str]] = {name: [] for name in selected}
    partitions = pipeline.lake.open(declared.table).partitions()
    results = [pipeline.audit_stored(declared.name, partition) for partition in partitions]
    # The tab shows each check's latest result, so failures go last.
    for result in sorted(results, key=lambda result: any(f.problem for f in result.findings)):
        findings = [finding for finding in result.findings if finding.check.name in selected]
        log_checks(context, replace(result, findings=findings))
        for finding in filter(lambda finding: finding.problem, findings):
            problems[finding.check.name].append(f"{' '.join(result.partition)}: {finding.problem}")
    checks = [check for check in declared.checks if check.name in selected]
    return Result(
        declared.name, (), [Finding(c, "; ".join(problems[c.name]) or None) for c in checks]
    )


def _check_results(context: dg.AssetExecutionContext, result: Result) -> list[dg.AssetCheckResult]:
    selected = {key.name for key in context.selected_asset_check_keys}
    findings = [finding for finding in result.findings if finding.check.name in selected]
    return [dg.AssetCheckResult(asset_key=result.asset, **verdict(finding)) for finding in findings]


def _together(results: list[Result]) -> Result:
    """A step that commits several times reports the sum of its changes."""
    changes: Counter[str] = Counter()
    for result in results:
        changes.update({name: n for name, n in result.report.items() if isinstance(n, int)})
    return replace(results[-1], report=results[-1].report | changes)
