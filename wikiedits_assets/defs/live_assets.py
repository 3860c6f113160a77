"""The asset edit_hourly_live, and the schedules that keep the lake live."""

from functools import partial

import dagster as dg

from wikiedits_assets.defs.content_assets import Sources, content_job
from wikiedits_assets.defs.resources import Engine, Lake
from wikiedits_assets.defs.table_assets import Results, audit_and_publish, table_asset
from wikiedits_assets.lakehouse.streaming import expire_quickly
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.edit_events.following import followed
from wikiedits_assets.tables.edit_hourly_live.counts import (
    CHECKS,
    audit_live_counts,
    draft_live_counts,
)
from wikiedits_assets.tables.edit_hourly_live.table import EDIT_HOURLY_LIVE


@table_asset(
    "edit_hourly_live",
    EDIT_HOURLY_LIVE,
    group="live",
    deps=["edit_events"],
    checks=CHECKS,
    pool=None,
)
def edit_hourly_live(context: dg.AssetExecutionContext, lake: Lake, engine: Engine) -> Results:
    with engine.session() as sql:
        prepare = partial(draft_live_counts, lake, sql)
        audit = partial(audit_live_counts, lake, sql)
        yield from audit_and_publish(context, lake.open(EDIT_HOURLY_LIVE), (), prepare, audit)
    expire_quickly(lake, EDIT_HOURLY_LIVE, snapshots_kept=4)


live_counts_job = dg.define_asset_job("live_counts", [edit_hourly_live])


def _is_running(context: dg.ScheduleEvaluationContext, job: str, tags: dict[str, str]) -> bool:
    runs = context.instance.get_runs(dg.RunsFilter(job_name=job, tags=tags), limit=5)
    return not all(run.is_finished for run in runs)


@dg.schedule(
    job=live_counts_job,
    cron_schedule="*/5 * * * *",
    default_status=dg.DefaultScheduleStatus.RUNNING,
)
def refresh_live_counts(
    context: dg.ScheduleEvaluationContext, lake: Lake
) -> dg.RunRequest | dg.SkipReason:
    """Every five minutes, while any wiki is followed."""
    if not followed(lake.settings) or _is_running(context, live_counts_job.name, {}):
        return dg.SkipReason("No wiki is followed, or the last refresh is still running.")
    return dg.RunRequest()


@dg.schedule(
    job=content_job, cron_schedule="10 * * * *", default_status=dg.DefaultScheduleStatus.RUNNING
)
def hourly_content(context: dg.ScheduleEvaluationContext, lake: Lake) -> list[dg.RunRequest]:
    """Applies the events of each followed wiki that has content tables."""
    run_config = dg.RunConfig({"content_history": Sources(live=True)})
    return [
        dg.RunRequest(run_key=wiki, partition_key=wiki, run_config=run_config)
        for (wiki,) in lake.open(CONTENT_HISTORY).checkpoints()
        if wiki in followed(lake.settings)
        and not _is_running(context, content_job.name, {"dagster/partition": wiki})
    ]
