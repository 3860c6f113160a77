"""Tells this lake's runs from others, and ends those whose process is gone."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import dagster as dg

from wikiedits_assets.defs.resources import LAKE_TAG, Lake
from wikiedits_assets.lakehouse.scratch import folders_in_use

LIVE_JOBS = ("follow", "live_counts", "stream_checks", "follow_wiki")
"""These may always be running, but they read no dump, and their commits take seconds."""

_TIME_TO_START = timedelta(seconds=20)
_Status = dg.DagsterRunStatus


def own_runs(
    instance: dg.DagsterInstance,
    home: Path,
    statuses: list[_Status],
    updated_before: datetime | None = None,
) -> list[dg.DagsterRun]:
    """A run gets its lake's tag as it starts. Until then, its code tells."""

    def is_ours(run: dg.DagsterRun) -> bool:
        if LAKE_TAG in run.tags:
            return run.tags[LAKE_TAG] == str(home)
        origin = run.job_code_origin and run.job_code_origin.repository_origin.code_pointer
        return getattr(origin, "module", None) == "wikiedits_assets.definitions"

    runs = instance.get_runs(dg.RunsFilter(statuses=statuses, updated_before=updated_before))
    return [run for run in runs if is_ours(run)]


def busy_runs(instance: dg.DagsterInstance, home: Path) -> list[dg.DagsterRun]:
    """Those that are changing the partitioned tables, or are about to."""
    runs = own_runs(instance, home, [_Status.QUEUED, _Status.STARTING, _Status.STARTED])
    return [run for run in runs if run.job_name not in LIVE_JOBS]


def fail_dead_runs(instance: dg.DagsterInstance, home: Path) -> int:
    """A live run holds the lock on a scratch folder of its own name."""
    statuses, before = [_Status.STARTED, _Status.CANCELING], datetime.now(UTC) - _TIME_TO_START
    suspects = {run.run_id for run in own_runs(instance, home, statuses, updated_before=before)}
    suspects -= folders_in_use(home)
    dead = [run for run in own_runs(instance, home, statuses) if run.run_id in suspects]
    for run in dead:
        instance.report_run_failed(run, "Its process has died. The tables are as it found them.")
    return len(dead)


def launched_runs(instance: dg.DagsterInstance, home: Path) -> list[dg.DagsterRun]:
    """Those that the queue has started, which end with `up`. A command's run is its own."""
    runs = own_runs(instance, home, [_Status.STARTING, _Status.STARTED, _Status.CANCELING])
    return [run for run in runs if run.remote_job_origin]


@dg.sensor(minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING)
def dead_runs(context: dg.SensorEvaluationContext, lake: Lake) -> dg.SkipReason:
    """Marks runs whose process has died as failed, which frees their place in the queue."""
    return dg.SkipReason(f"Dead runs: {fail_dead_runs(context.instance, lake.home)}.")
