"""Keeps exactly one run following the stream, and checks its lag while none does."""

import time
from itertools import takewhile

import dagster as dg

from wikiedits_assets.defs.assets.trending import LISTS, STREAM_LAG, stream_lag
from wikiedits_assets.defs.jobs.tables import follow, stream_checks
from wikiedits_assets.defs.resources import Lake, lake_tags
from wikiedits_assets.defs.runs import fail_dead_runs, unfinished_runs
from wikiedits_assets.ingest.live.retries import seconds_before_retry
from wikiedits_assets.tables.edit_events.following import followed

_HEALTHY_RUN_SECONDS = 60


@dg.sensor(job=follow, minimum_interval_seconds=3, default_status=dg.DefaultSensorStatus.RUNNING)
def keep_following(
    context: dg.SensorEvaluationContext, lake: Lake
) -> dg.RunRequest | dg.SkipReason:
    """Starts the next run when one ends or dies, after a growing pause if they keep crashing."""
    if not followed(lake.settings):
        return dg.SkipReason("No wiki is followed.")
    fail_dead_runs(context.instance, lake.home)
    if any(run.job_name == follow.name for run in unfinished_runs(context.instance, lake.home)):
        return dg.SkipReason("A run is following the stream.")
    tags = lake_tags(lake.settings)
    runs = context.instance.get_run_records(dg.RunsFilter(job_name=follow.name, tags=tags), 12)
    if crashes := list(takewhile(_has_crashed, runs)):
        due = crashes[0].update_timestamp.timestamp() + seconds_before_retry(len(crashes))
        if (wait := due - time.time()) > 0:
            return dg.SkipReason(f"The last run failed; see its log. The next is in {wait:.0f} s.")
    return dg.RunRequest(tags=tags)


@dg.schedule(
    job=stream_checks, cron_schedule="*/10 * * * *", default_status=dg.DefaultScheduleStatus.RUNNING
)
def check_stream(
    context: dg.ScheduleEvaluationContext, lake: Lake
) -> dg.RunRequest | dg.SkipReason:
    """Checks the lag if its last result is wrong, as when the follower hangs or never starts."""
    key = dg.AssetCheckKey(dg.AssetKey(LISTS), STREAM_LAG.name)
    last = context.instance.get_latest_asset_check_evaluation_record(key)
    shows_lag = last is not None and last.status.value == "FAILED"
    if shows_lag == bool(stream_lag(lake).problem):
        return dg.SkipReason("The check's last result still holds.")
    return dg.RunRequest()


def _has_crashed(run: dg.RunRecord) -> bool:
    lasted = (run.end_time or 0) - (run.start_time or run.end_time or 0)
    return run.dagster_run.is_failure and lasted < _HEALTHY_RUN_SECONDS
