"""Keeps exactly one run following the stream, and checks that it keeps up."""

import time
from itertools import takewhile

import dagster as dg

from resources.event_stream import EventStream, RefusedError
from resources.pageviews import Pageviews
from wikiedits_assets.defs.dead_runs import fail_dead_runs
from wikiedits_assets.defs.resources import DuckDB, Lake
from wikiedits_assets.defs.steps import pipeline_for
from wikiedits_assets.ingest.live import events
from wikiedits_assets.ingest.live.retries import circumstances, seconds_before_retry
from wikiedits_assets.notices import in_words
from wikiedits_assets.tables.edit_events.following import (
    events_checkpoint,
    followed,
    is_stale,
    lags,
    problems,
)
from wikiedits_assets.tables.trending_snapshot.page_views import ViewCache

REFUSED_TAG = "wikiedits/refused"
CIRCUMSTANCES_TAG = "wikiedits/circumstances"
_HEALTHY_RUN_SECONDS = 60


@dg.asset_check(asset="trending_snapshot")
def stream_lag(lake: Lake) -> dg.AssetCheckResult:
    """Each followed wiki's last event is under five minutes old."""
    checkpoint = events_checkpoint(lake)
    causes = problems(lake.settings, checkpoint)
    behind = [
        f"{wiki}: {'no event yet' if lag is None else in_words(lag) + ' behind'}. "
        + causes.get(wiki, "")
        for wiki, lag in lags(lake.settings, checkpoint).items()
        if is_stale(lag)
    ]
    return dg.AssetCheckResult(
        passed=not behind, severity=dg.AssetCheckSeverity.WARN, description=" ".join(behind)
    )


@dg.op
def follow_sources(context: dg.OpExecutionContext, lake: Lake, duckdb: DuckDB) -> None:
    run_id = context.run.run_id
    if CIRCUMSTANCES_TAG not in context.run.tags:  # It was launched by hand.
        context.instance.add_run_tags(run_id, {CIRCUMSTANCES_TAG: circumstances(lake.settings)})
    with (
        pipeline_for(context, lake, duckdb) as pipeline,
        ViewCache(Pageviews(lake.settings)) as views,
    ):
        try:
            events.follow(pipeline, EventStream(lake.settings), views)
        except RefusedError:
            context.instance.add_run_tags(run_id, {REFUSED_TAG: "true"})
            raise


@dg.job(
    name="follow",
    description="Follows the stream for about 15 minutes, into edit_events and trending_snapshot.",
    run_tags={"dagster/priority": "10"},
)
def follow_job() -> None:
    follow_sources()


stream_checks_job = dg.define_asset_job("stream_checks", dg.AssetSelection.checks(stream_lag))


@dg.sensor(
    job=follow_job, minimum_interval_seconds=3, default_status=dg.DefaultSensorStatus.RUNNING
)
def keep_following(
    context: dg.SensorEvaluationContext, lake: Lake
) -> dg.RunRequest | dg.SkipReason:
    """Starts the next run when one ends or dies, after a growing pause if they keep failing."""
    if not followed(lake.settings):
        return dg.SkipReason("No wiki is followed.")
    fail_dead_runs(context.instance, lake.home)
    runs = context.instance.get_run_records(dg.RunsFilter(job_name=follow_job.name), limit=10)
    if not all(run.dagster_run.is_finished for run in runs):
        return dg.SkipReason("A run is following the stream.")
    now = circumstances(lake.settings)
    if failures := list(takewhile(lambda run: _failed_soon(run, now), runs)):
        pause = seconds_before_retry(len(failures), REFUSED_TAG in failures[0].dagster_run.tags)
        if (wait := failures[0].update_timestamp.timestamp() + pause - time.time()) > 0:
            return dg.SkipReason(f"The last run failed; see its log. The next is in {wait:.0f} s.")
    return dg.RunRequest(tags={CIRCUMSTANCES_TAG: now})


def _failed_soon(run: dg.RunRecord, circumstances_now: str) -> bool:
    """A failure from before a restart or a change of settings does not count."""
    if run.dagster_run.tags.get(CIRCUMSTANCES_TAG) != circumstances_now:
        return False
    lasted = (run.end_time or 0) - (run.start_time or run.end_time or 0)
    was_refused = REFUSED_TAG in run.dagster_run.tags
    return run.dagster_run.is_failure and (was_refused or lasted < _HEALTHY_RUN_SECONDS)


@dg.schedule(
    job=stream_checks_job,
    cron_schedule="*/10 * * * *",
    default_status=dg.DefaultScheduleStatus.RUNNING,
)
def check_stream(lake: Lake) -> dg.RunRequest | dg.SkipReason:
    """Apart from the follower, which cannot report that it is not running."""
    return dg.RunRequest() if followed(lake.settings) else dg.SkipReason("No wiki is followed.")
