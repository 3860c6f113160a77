"""Ends the runs whose process was killed. Left as started, they would block the queue."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import dagster as dg

from wikiedits_assets.defs.resources import Lake
from wikiedits_assets.lakehouse.scratch import folders_in_use

_TIME_TO_START = timedelta(seconds=20)


def fail_dead_runs(instance: dg.DagsterInstance, home: Path) -> int:
    """A live run holds the lock on a scratch folder of its own name."""
    statuses = [dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]
    old_enough = dg.RunsFilter(statuses=statuses, updated_before=datetime.now(UTC) - _TIME_TO_START)
    suspects = {run.run_id for run in instance.get_runs(old_enough)}
    suspects -= folders_in_use(home)
    dead = [run for run in instance.get_runs(old_enough) if run.run_id in suspects]
    for run in dead:
        instance.report_run_failed(run, "Its process has died. The tables are as it found them.")
    return len(dead)


@dg.sensor(minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING)
def dead_runs(context: dg.SensorEvaluationContext, lake: Lake) -> dg.SkipReason:
    """Marks runs whose process has died as failed, which frees their place in the queue."""
    return dg.SkipReason(f"Dead runs: {fail_dead_runs(context.instance, lake.home)}.")
