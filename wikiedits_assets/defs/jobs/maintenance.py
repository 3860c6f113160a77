"""The jobs maintain and free_disk. What the first makes stale is built before the second runs."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial

import dagster as dg
from pydantic import Field

from resources.errors import each_in_turn
from wikiedits_assets.defs.assets.user_tables import remove_user_tables
from wikiedits_assets.defs.old_runs import purge_runs
from wikiedits_assets.defs.partitions import sync_partitions
from wikiedits_assets.defs.resources import DuckDB, Engine, Lake
from wikiedits_assets.defs.runs import LIVE_JOBS
from wikiedits_assets.defs.steps import LARGE_RUNS, ask_for_next_job, pipeline_for
from wikiedits_assets.ingest.building.user_tables import abandoned_tables
from wikiedits_assets.ingest.dumps.taking_back import settle
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.sources.table import sources_by_wiki
from wikiedits_assets.lakehouse.scratch import folders_in_use
from wikiedits_assets.maintenance import tables
from wikiedits_assets.maintenance.context import MaintenanceContext, StepReport
from wikiedits_assets.maintenance.downloads import clear_downloads
from wikiedits_assets.maintenance.drop import drop_old_snapshots
from wikiedits_assets.maintenance.unfinished import expire_unfinished
from wikiedits_assets.migrations import needs_migration
from wikiedits_assets.notices import in_bytes, notices
from wikiedits_assets.tables.discovery import stored_wikis
from wikiedits_assets.times import in_utc, utc_now

Step = Callable[[MaintenanceContext], StepReport]


class Maintenance(dg.Config):
    expire_days: float = Field(default=7, ge=0, description="How long replaced data stays.")
    keep_snapshots: int | None = Field(
        default=None, ge=1, description="Drop all but each wiki's newest monthly snapshots."
    )
    dry_run: bool = Field(default=False, description="Only report what would be done.")


@dg.op(pool=LARGE_RUNS)
def tidy(
    context: dg.OpExecutionContext, config: Maintenance, lake: Lake, duckdb: DuckDB, engine: Engine
) -> list[StepReport]:
    """Takes out of the tables what is too old, hidden or dropped."""

    def finish_removals(step: MaintenanceContext) -> StepReport:
        count = len(abandoned_tables(lake))
        step.unless_dry(partial(remove_user_tables, context, lake))
        for wiki in stored_wikis(lake):
            step.unless_dry(partial(settle, pipeline, wiki))
        return StepReport("tables of your own removed with their file", count)

    if config.dry_run and needs_migration(lake):
        what = f"upgrade from format {lake.format}, before which a dry run can tell no more"
        return [StepReport(what, 1)]
    ask_for_next_job(context, free_disk.name)
    keep = config.keep_snapshots
    steps: list[Step] = [partial(drop_old_snapshots, keep=keep)] if keep else []
    steps += [tables.redact_tables, expire_unfinished, tables.expire_events, finish_removals]
    with pipeline_for(context, lake, duckdb, engine) as pipeline:
        for wiki, sources in sources_by_wiki(lake).items():
            if outdated := [str(source) for source in sources.kept() if source.is_outdated]:
                notices.warning(
                    f"{wiki}: this version would read {', '.join(outdated)} differently. "
                    "The rows stay as they are until you load or build the wiki again."
                )
        return _in_turn(context, config, pipeline, steps)


@dg.op(pool=LARGE_RUNS)
def compact_and_expire(
    context: dg.OpExecutionContext, config: Maintenance, lake: Lake, duckdb: DuckDB, engine: Engine
) -> list[StepReport]:
    """Joins small files, and deletes the files and runs that nothing needs."""
    if config.dry_run and needs_migration(lake):
        return []
    steps: list[Step] = [tables.compact_tables, tables.expire_snapshots, tables.clear_staging]
    steps += [clear_downloads, partial(purge_runs, instance=context.instance)]
    with pipeline_for(context, lake, duckdb, engine) as pipeline:
        return _in_turn(context, config, pipeline, steps)


@dg.job(description="Redacts and trims the tables, and has free_disk follow, as the command does.")
def maintain() -> None:
    tidy()


@dg.job(description="Compacts, expires and frees disk: the second half of `wikiedits maintain`.")
def free_disk() -> None:
    compact_and_expire()


def _in_turn(
    context: dg.OpExecutionContext, config: Maintenance, pipeline: Pipeline, steps: list[Step]
) -> list[StepReport]:
    """Runs every step though one fails. On a full disk, the later ones are those that help."""
    lake = pipeline.lake

    def run(step: Step) -> StepReport:
        now, alive = utc_now(), folders_in_use(lake.home) - {context.run.run_id}
        runs = context.instance.get_run_records(dg.RunsFilter(run_ids=list(alive))) if alive else []
        idle_since = min([now, *(in_utc(run.create_timestamp) for run in runs)])
        is_idle = all(run.dagster_run.job_name in LIVE_JOBS for run in runs)
        expiry = min(now - timedelta(config.expire_days), idle_since)
        sql = pipeline.duckdb
        return step(MaintenanceContext(lake, sql, expiry, idle_since, is_idle, config.dry_run))

    with lake.lock("maintain"):
        _ = lake.catalog  # A wrong one stops every step.
        try:
            done = each_in_turn(partial(run, step) for step in steps)
        finally:
            sync_partitions(context.instance, lake, context.run)
    freed = in_bytes(sum(step.freed_bytes for step in done))
    context.add_output_metadata({step.what: step.count for step in done} | {"freed": freed})
    return done
