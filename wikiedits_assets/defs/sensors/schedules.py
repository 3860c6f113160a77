"""The schedules that keep the lake live, repaired and small."""

import dagster as dg

from wikiedits_assets.defs.assets.content import Depth, Sources
from wikiedits_assets.defs.jobs.maintenance import maintain
from wikiedits_assets.defs.jobs.staging import WikisToAdd, add_wiki
from wikiedits_assets.defs.jobs.tables import content, request_for, unpartitioned_tables
from wikiedits_assets.defs.resources import Lake
from wikiedits_assets.defs.runs import TABLE_TAG, WIKI_TAG, busy_wikis, unfinished_runs
from wikiedits_assets.ingest.plan import LIVE_COUNTS, stale_unpartitioned
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.tables.content_history.checkpoint import content_checkpoint
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.edit_events.following import followed

_ON = dg.DefaultScheduleStatus.RUNNING

daily_maintenance = dg.ScheduleDefinition(
    name="daily_maintenance", job=maintain, cron_schedule="30 2 * * *", default_status=_ON
)


@dg.schedule(job=add_wiki, cron_schedule="0 3 * * *", default_status=_ON)
def daily_builds(context: dg.ScheduleEvaluationContext, lake: Lake) -> list[dg.RunRequest]:
    """Reads what has changed on each wiki that has an API address, and text in the lake."""
    busy = busy_wikis(context.instance, lake.home)
    return [
        dg.RunRequest(
            run_key=wiki,
            run_config=dg.RunConfig({"build_wikis": WikisToAdd(wikis=[wiki])}),
            tags={WIKI_TAG: wiki},
        )
        for wiki in lake.settings.apis
        if wiki not in busy and content_checkpoint(lake, wiki)
    ]


@dg.schedule(job=content, cron_schedule="0 4 * * *", default_status=_ON)
def daily_content(context: dg.ScheduleEvaluationContext, lake: Lake) -> list[dg.RunRequest]:
    """Repairs every wiki's content tables. Sunday's run is deep."""
    depth = Depth(deep=context.scheduled_execution_time.isoweekday() == 7)
    run_config = dg.RunConfig({"content_current": depth})
    return [
        dg.RunRequest(run_key=wiki, partition_key=wiki, run_config=run_config)
        for (wiki,) in lake.open(CONTENT_HISTORY).checkpoints()
    ]


@dg.schedule(job=content, cron_schedule="10 * * * *", default_status=_ON)
def hourly_content(context: dg.ScheduleEvaluationContext, lake: Lake) -> list[dg.RunRequest]:
    """Applies the events of each followed wiki that has content tables."""
    run_config = dg.RunConfig({"content_history": Sources(live=True)})
    idle = set(followed(lake.settings)) - busy_wikis(context.instance, lake.home)
    return [
        dg.RunRequest(run_key=wiki, partition_key=wiki, run_config=run_config)
        for (wiki,) in lake.open(CONTENT_HISTORY).checkpoints()
        if wiki in idle
    ]


@dg.schedule(job=unpartitioned_tables, cron_schedule="*/5 * * * *", default_status=_ON)
def refresh_live_counts(context: dg.ScheduleEvaluationContext, lake: Lake) -> list[dg.RunRequest]:
    """Counts the new events."""
    return _stale_tables(context.instance, lake, is_live_counts=True)


@dg.schedule(job=unpartitioned_tables, cron_schedule="20 * * * *", default_status=_ON)
def hourly_tables(context: dg.ScheduleEvaluationContext, lake: Lake) -> list[dg.RunRequest]:
    """Builds your own tables that read live ones, and tries the failed ones again."""
    return _stale_tables(context.instance, lake, is_live_counts=False)


def _stale_tables(
    instance: dg.DagsterInstance, lake: Lakehouse, is_live_counts: bool
) -> list[dg.RunRequest]:
    running = {run.tags.get(TABLE_TAG) for run in unfinished_runs(instance, lake.home)}
    return [
        request_for(instance, [stale])
        for stale in stale_unpartitioned(lake)
        if (stale.asset == LIVE_COUNTS) == is_live_counts and stale.asset not in running
    ]
