"""The job maintain, and its daily schedule."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial

import dagster as dg
from pydantic import Field

from resources.errors import each_in_turn
from wikiedits_assets.defs.dead_runs import LIVE_JOBS
from wikiedits_assets.defs.old_runs import purge_runs
from wikiedits_assets.defs.partitions import sync_partitions
from wikiedits_assets.defs.resources import DuckDB, Engine, Lake
from wikiedits_assets.defs.steps import LARGE_RUNS, pipeline_for
from wikiedits_assets.ingest.dumps.snapshots import refresh_all
from wikiedits_assets.ingest.live.events import refresh_live_counts
from wikiedits_assets.lakehouse.scratch import folders_in_use
from wikiedits_assets.maintenance import tables
from wikiedits_assets.maintenance.context import MaintenanceContext, StepReport
from wikiedits_assets.maintenance.downloads import clear_downloads
from wikiedits_assets.maintenance.drop import drop_old_snapshots
from wikiedits_assets.migrations import needs_migration
from wikiedits_assets.notices import in_bytes
from wikiedits_assets.tables.edit_events.following import events_checkpoint
from wikiedits_assets.times import in_utc, utc_now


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
    def run(step: Callable[[MaintenanceContext], StepReport]) -> StepReport:
        now, alive = utc_now(), folders_in_use(lake.home) - {context.run.run_id}
        runs = context.instance.get_run_records(dg.RunsFilter(run_ids=list(alive))) if alive else []
        idle_since = min([now, *(in_utc(run.create_timestamp) for run in runs)])
        is_idle = all(run.dagster_run.job_name in LIVE_JOBS for run in runs)
        expiry = min(now - timedelta(config.expire_days), idle_since)
        sql = pipeline.duckdb
        return step(MaintenanceContext(lake, sql, expiry, idle_since, is_idle, config.dry_run))

    def refresh(_: MaintenanceContext) -> StepReport:
        return StepReport(
            "partitions brought up to date", 0 if config.dry_run else refresh_all(pipeline)
        )

    def expire_events(step: MaintenanceContext) -> StepReport:
        report = tables.expire_events(step)
        if events_checkpoint(lake).wikis:
            step.unless_dry(partial(refresh_live_counts, pipeline))
        return report

    def compact(step: MaintenanceContext) -> StepReport:
        if (report := tables.compact_tables(step)).count:
            refresh(step)  # What follows a compacted table is compared with it once more.
        return report

    if config.dry_run and needs_migration(lake):
        what = f"upgrade from format {lake.format}, before which a dry run can tell no more"
        return [StepReport(what, 1)]
    keep = config.keep_snapshots
    steps: list[Callable[[MaintenanceContext], StepReport]] = [
        *([partial(drop_old_snapshots, keep=keep)] if keep else []),
        *(tables.redact_tables, expire_events, refresh, compact),
        *(tables.expire_snapshots, tables.clear_staging, clear_downloads),
        partial(purge_runs, instance=context.instance),
    ]
    with (
        pipeline_for(context, lake, duckdb, engine) as pipeline,
        lake.lock("maintain"),
    ):
        _ = lake.catalog  # A wrong one stops every step.
        try:
            # On a full disk, the later steps are the ones that help.
            done = each_in_turn(partial(run, step) for step in steps)
        finally:
            sync_partitions(context.instance, lake)
    freed = in_bytes(sum(step.freed_bytes for step in done))
    context.add_output_metadata({step.what: step.count for step in done} | {"freed": freed})
    return done


@dg.job(description="Compacts, expires and frees disk, as `wikiedits maintain` does.")
def maintain() -> None:
    tidy()


daily_maintenance = dg.ScheduleDefinition(
    name="daily_maintenance",
    job=maintain,
    cron_schedule="30 2 * * *",
    default_status=dg.DefaultScheduleStatus.RUNNING,
)
