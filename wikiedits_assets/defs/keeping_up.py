"""The sensors and schedules that keep the tables, and Dagster's view of them, up to date."""

import time

import dagster as dg

from wikiedits_assets.defs.builders import Depth, Route, Sources
from wikiedits_assets.defs.dead_runs import busy_runs
from wikiedits_assets.defs.partitions import partition_of, sync_partitions, unreported
from wikiedits_assets.defs.reporting import metadata_of
from wikiedits_assets.defs.resources import DuckDB, Engine, Lake
from wikiedits_assets.defs.steps import LARGE_RUNS, pipeline_for
from wikiedits_assets.ingest.dumps.snapshots import is_behind, refresh_all
from wikiedits_assets.ingest.pipeline import Result
from wikiedits_assets.inputs.wiki_options import wiki_options, wikis_with_options
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.stored_table import digest
from wikiedits_assets.migrations import needs_migration
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.discovery import declarations
from wikiedits_assets.tables.edit_events.following import followed

_SECONDS_PER_TICK = 40  # Dagster cuts a sensor off at 60.
_SENSOR_ON, _SCHEDULE_ON = dg.DefaultSensorStatus.RUNNING, dg.DefaultScheduleStatus.RUNNING


@dg.op(pool=LARGE_RUNS)
def refresh_tables(
    context: dg.OpExecutionContext, lake: Lake, duckdb: DuckDB, engine: Engine
) -> None:
    with pipeline_for(context, lake, duckdb, engine) as pipeline:
        refresh_all(pipeline)


@dg.job(description="Builds every partition that is missing, or older than what it is made from.")
def refresh() -> None:
    refresh_tables()


content = dg.define_asset_job(
    "content",
    ["content_history", "content_current"],
    description="Merges a wiki's staged dumps into both content tables, and repairs them.",
)
content_changelog = dg.define_asset_job(
    "content_changelog",
    ["content_current"],
    description="Refreshes content_current from content_history's changelog, on Spark.",
    config=dg.RunConfig({"content_current": Route(by_changelog=True)}),
)
live_counts = dg.define_asset_job("live_counts", ["edit_hourly_live"])


@dg.sensor(job=refresh, minimum_interval_seconds=30, default_status=_SENSOR_ON)
def follow_upstream(context: dg.SensorEvaluationContext, lake: Lake) -> dg.SensorResult:
    """Refreshes a table when the one that it is made from has changed."""
    if (state := _state(lake)) == context.cursor:
        return dg.SensorResult(skip_reason="No table has changed.")
    if busy_runs(context.instance, lake.home):
        return dg.SensorResult(skip_reason="A run is still changing the tables.")
    if needs_migration(lake) or is_behind(lake):
        return dg.SensorResult([dg.RunRequest()], cursor=state)
    return dg.SensorResult(skip_reason="Every table is up to date.", cursor=state)


@dg.sensor(minimum_interval_seconds=10, default_status=_SENSOR_ON)
def show_the_lake(context: dg.SensorEvaluationContext, lake: Lake) -> dg.SensorResult:
    """Gives Dagster the lake's partitions, whoever built or dropped them."""
    if (state := _state(lake)) == context.cursor or needs_migration(lake):
        return dg.SensorResult(skip_reason="No table has changed.")
    sync_partitions(context.instance, lake)
    if busy_runs(context.instance, lake.home):
        return dg.SensorResult(skip_reason="A run is still reporting its partitions.")
    deadline, count = time.monotonic() + _SECONDS_PER_TICK, 0
    for asset, key in unreported(context.instance, lake):
        if time.monotonic() > deadline:
            return dg.SensorResult(skip_reason=f"Partitions found so far: {count:,}.")
        metadata = metadata_of(lake, Result(asset, partition_of(key)))
        found = dg.AssetMaterialization(asset, "Found in the lake.", metadata, key)
        context.instance.report_runless_asset_event(found)
        count += 1
    return dg.SensorResult(skip_reason=f"Partitions found: {count:,}.", cursor=state)


@dg.schedule(job=content, cron_schedule="0 4 * * *", default_status=_SCHEDULE_ON)
def daily_content(context: dg.ScheduleEvaluationContext, lake: Lake) -> list[dg.RunRequest]:
    """Repairs every wiki's content tables. Sunday's run is deep."""
    depth = Depth(deep=context.scheduled_execution_time.isoweekday() == 7)
    run_config = dg.RunConfig({"content_current": depth})
    return [
        dg.RunRequest(run_key=wiki, partition_key=wiki, run_config=run_config)
        for (wiki,) in lake.open(CONTENT_HISTORY).checkpoints()
    ]


@dg.schedule(job=content, cron_schedule="10 * * * *", default_status=_SCHEDULE_ON)
def hourly_content(context: dg.ScheduleEvaluationContext, lake: Lake) -> list[dg.RunRequest]:
    """Applies the events of each followed wiki that has content tables."""
    run_config = dg.RunConfig({"content_history": Sources(live=True)})
    return [
        dg.RunRequest(run_key=wiki, partition_key=wiki, run_config=run_config)
        for (wiki,) in lake.open(CONTENT_HISTORY).checkpoints()
        if wiki in followed(lake.settings)
        and not _is_running(context, content.name, {"dagster/partition": wiki})
    ]


@dg.schedule(job=live_counts, cron_schedule="*/5 * * * *", default_status=_SCHEDULE_ON)
def refresh_live_counts(
    context: dg.ScheduleEvaluationContext, lake: Lake
) -> dg.RunRequest | dg.SkipReason:
    """Every five minutes, while any wiki is followed."""
    if not followed(lake.settings) or _is_running(context, live_counts.name, {}):
        return dg.SkipReason("No wiki is followed, or the last refresh is still running.")
    return dg.RunRequest()


def _state(lake: Lakehouse) -> str:
    """Changes with any commit to a partitioned table, any new column and any wiki's options."""
    tables = [declared.table for declared in declarations().values() if declared.partition_set]
    return digest(
        [(lake.open(table).iceberg.metadata_location, table.schema.names) for table in tables],
        [wiki_options(lake, wiki) for wiki in wikis_with_options(lake)],
        needs_migration(lake),
    )


def _is_running(context: dg.ScheduleEvaluationContext, job: str, tags: dict[str, str]) -> bool:
    runs = context.instance.get_runs(dg.RunsFilter(job_name=job, tags=tags), limit=5)
    return not all(run.is_finished for run in runs)
