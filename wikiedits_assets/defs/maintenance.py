"""The job maintain, and its daily schedule."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial

import dagster as dg
from pydantic import Field

from wikiedits_assets.defs.old_runs import purge_runs
from wikiedits_assets.defs.resources import Engine, Lake
from wikiedits_assets.lakehouse.scratch import folders_in_use
from wikiedits_assets.maintenance import staged, tables
from wikiedits_assets.maintenance.context import Done, MaintenanceContext
from wikiedits_assets.maintenance.downloads import clear_downloads
from wikiedits_assets.maintenance.hidden import blank_events, blank_history
from wikiedits_assets.notices import in_bytes
from wikiedits_assets.times import in_utc, utc_now

_LIVE_JOBS = ("follow", "live_counts", "stream_checks")
"""These always run, but stage no dump, and their commits take seconds."""


class Maintenance(dg.Config):
    expire_days: float = Field(default=7, ge=0, description="How long replaced data stays.")
    keep_snapshots: int | None = Field(
        default=None, ge=1, description="Drop all but each wiki's newest monthly snapshots."
    )
    dry_run: bool = Field(default=False, description="Only report what would be done.")


@dg.op
def tidy(
    context: dg.OpExecutionContext, config: Maintenance, lake: Lake, engine: Engine
) -> list[Done]:
    def as_of_now() -> MaintenanceContext:
        now, alive = utc_now(), folders_in_use(lake.home) - {context.run.run_id}
        runs = context.instance.get_run_records(dg.RunsFilter(run_ids=list(alive)))
        idle_since = min([now, *(in_utc(run.create_timestamp) for run in runs)])
        is_idle = all(run.dagster_run.job_name in _LIVE_JOBS for run in runs)
        expiry = min(now - timedelta(config.expire_days), idle_since)
        return MaintenanceContext(lake, sql, expiry, idle_since, is_idle, config.dry_run)

    keep = config.keep_snapshots
    steps: list[Callable[[MaintenanceContext], Done]] = [
        *([partial(tables.drop_snapshots, keep=keep)] if keep else []),
        *(blank_history, blank_events, tables.compact_tables, tables.expire_snapshots),
        *(staged.scrub_staged, staged.delete_unlisted, clear_downloads),
        partial(purge_runs, instance=context.instance),
    ]
    done, failures = [], []
    with lake.lock("maintain"), engine.session() as sql:
        for step in steps:
            try:
                done.append(step(as_of_now()))
            except Exception as error:  # On a full disk, the later steps are the ones that help.
                failures.append(error)
        if failures:
            raise failures[0]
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
