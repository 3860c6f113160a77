"""The decorator that makes an asset of a function which builds one declared table."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import dagster as dg

from resources.dump_site import DumpSite
from wikiedits_assets.defs.assets.results import check_results, log_checks, metadata_of
from wikiedits_assets.defs.assets.specs import asset_spec, check_specs, column_lineage
from wikiedits_assets.defs.partitions import partition_of
from wikiedits_assets.defs.resources import DuckDB, Engine, Lake, Site
from wikiedits_assets.defs.runs import REASON_TAG, WIKI_TAG, own_tag
from wikiedits_assets.defs.steps import LARGE_RUNS, pipeline_for
from wikiedits_assets.ingest.pipeline import Pipeline, Result
from wikiedits_assets.lakehouse.audit import Finding
from wikiedits_assets.lakehouse.schema import PartitionValues
from wikiedits_assets.tables.declaration import Declaration
from wikiedits_assets.tables.discovery import declarations

Results = Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]


@dataclass(frozen=True)
class Step:
    pipeline: Pipeline
    site: DumpSite
    partition: PartitionValues
    config: Any
    is_planned: bool
    """If so the partition was stale, and needs no building if another run has been first."""


def table_asset(
    name: str, config: type[dg.Config] | None = None
) -> Callable[[Callable[[Step], None]], dg.AssetsDefinition]:
    """Gives a function its table's spec, and checks that can also run alone on stored rows."""
    declared = declarations()[name]
    is_large = declared.partition_set is not None

    def decorate(build: Callable[[Step], None]) -> dg.AssetsDefinition:
        @dg.multi_asset(
            name=name,
            description=build.__doc__,
            specs=[asset_spec(declared)],
            check_specs=check_specs(declared),
            config_schema=config.to_fields_dict() if config else None,
            can_subset=True,
            pool=LARGE_RUNS if is_large else None,
        )
        def asset(
            context: dg.AssetExecutionContext,
            lake: Lake,
            duckdb: DuckDB,
            engine: Engine,
            dump_site: Site,
        ) -> Results:
            partition = partition_of(context.partition_key) if context.has_partition_key else ()
            builds = bool(context.selected_asset_keys and (partition or not is_large))
            results: list[Result] = []
            if builds and partition and WIKI_TAG not in context.run.tags:
                context.instance.add_run_tags(context.run.run_id, {WIKI_TAG: partition[0]})
            try:
                with pipeline_for(
                    context, lake, duckdb, engine if is_large else None, results
                ) as run:
                    if builds:
                        options = config and config(**context.op_execution_context.op_config)
                        is_planned = bool(own_tag(context.run, REASON_TAG))
                        build(Step(run, dump_site, partition, options, is_planned))
                    own = [result for result in results if result.asset == name]
                    own = own or _audit_stored(context, run, declared, partition)
            except dg.Failure:
                for result in results[-1:]:
                    if result.asset == name and not result.is_published:
                        yield from check_results(context, name, result.findings)
                raise
            checks = [
                check for last in own[-1:] for check in check_results(context, name, last.findings)
            ]
            if builds and own:
                metadata = metadata_of(lake, own) | column_lineage(declared)
                yield dg.MaterializeResult(asset_key=name, metadata=metadata, check_results=checks)
            else:
                yield from checks

        return asset

    return decorate


def _audit_stored(
    context: dg.AssetExecutionContext,
    pipeline: Pipeline,
    declared: Declaration,
    partition: PartitionValues,
) -> list[Result]:
    """Checks the partition if it is stored. With none named, as by "Execute all", checks all."""
    stored = pipeline.lake.open(declared.table).partitions(partition)
    results = [pipeline.audit_stored(declared.name, key) for key in stored]
    if partition or not declared.partition_set:
        return results
    problems: dict[str, list[str]] = {check.name: [] for check in declared.checks}
    # The tab shows each check's latest result, so failures go last.
    for result in sorted(results, key=lambda result: any(f.problem for f in result.findings)):
        log_checks(context, result)
        for finding in filter(lambda finding: finding.problem, result.findings):
            problems[finding.check.name].append(f"{' '.join(result.partition)}: {finding.problem}")
    findings = [
        Finding(check, "; ".join(problems[check.name]) or None) for check in declared.checks
    ]
    return [Result(declared.name, (), findings)]
