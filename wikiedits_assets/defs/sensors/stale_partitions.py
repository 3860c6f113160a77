"""The sensor that turns the plan into runs."""

from typing import Any, cast

import dagster as dg

from wikiedits_assets.defs.assets.trending import EventSource
from wikiedits_assets.defs.assets.user_tables import asset_key
from wikiedits_assets.defs.jobs.maintenance import free_disk
from wikiedits_assets.defs.jobs.staging import prepare_lake
from wikiedits_assets.defs.jobs.tables import PLANNED_JOBS, follow, replay, request_for
from wikiedits_assets.defs.resources import Lake, lake_tags
from wikiedits_assets.defs.runs import (
    LAKE_TAG,
    NEXT_JOB_TAG,
    REASON_TAG,
    TABLE_TAG,
    busy_wikis,
    unfinished_runs,
)
from wikiedits_assets.defs.sensors.halted import halted, subject_of
from wikiedits_assets.demo.load import demo_recording
from wikiedits_assets.ingest.building.user_tables import abandoned_tables
from wikiedits_assets.ingest.plan import lake_state, next_runs, stale_partitions
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.stored_table import digest
from wikiedits_assets.migrations import needs_migration
from wikiedits_assets.tables.edit_events.following import followed

_RUNS_PER_TICK = 50


@dg.sensor(
    jobs=[*PLANNED_JOBS, prepare_lake, free_disk, replay],
    minimum_interval_seconds=3,
    default_status=dg.DefaultSensorStatus.RUNNING,
)
def follow_upstream(context: dg.SensorEvaluationContext, lake: Lake) -> dg.SensorResult:
    """Builds every partition that is missing or stale. Each run's tag says why."""
    instance, tags = context.instance, lake_tags(lake.settings)
    assets = context.repository_def and context.repository_def.asset_graph.get_all_asset_keys()
    last = instance.get_runs(dg.RunsFilter(tags={LAKE_TAG: tags[LAKE_TAG]}), limit=1)
    is_live = bool(followed(lake.settings))
    state = digest(
        lake_state(lake, with_live=not is_live),
        tags,
        sorted(assets or ()),
        [run.run_id for run in last],
    )
    if context.cursor and context.cursor.startswith(state):
        return dg.SensorResult(skip_reason=context.cursor.removeprefix(f"{state} "))
    if request := _preparation(instance, lake):
        return dg.SensorResult([request])
    if needs_migration(lake):
        return dg.SensorResult(skip_reason="The lake waits for prepare_lake to upgrade it.")

    running, busy = unfinished_runs(instance, lake.home), busy_wikis(instance, lake.home)
    busy |= {run.tags[TABLE_TAG] for run in running if TABLE_TAG in run.tags}
    waiting = instance.get_runs(
        dg.RunsFilter(tags={LAKE_TAG: tags[LAKE_TAG], NEXT_JOB_TAG: [free_disk.name, replay.name]})
    )
    stale = stale_partitions(lake, checks_files=any(run.is_finished for run in waiting))
    left = halted(instance, lake, stale)
    # The schedules pace live inputs, and a new file's asset comes with the next reload.
    later = {
        one
        for one in stale
        if (one.is_live and is_live) or (assets and asset_key(one.asset) not in assets)
    }
    runs = next_runs(lake, stale, left | later)
    if ready := [run for run in runs if subject_of(run[0]) not in busy]:
        requests = (request_for(instance, together) for together in ready[:_RUNS_PER_TICK])
        return dg.SensorResult([r.with_replaced_attrs(tags={**r.tags, **tags}) for r in requests])
    if not any(REASON_TAG in run.tags for run in running):
        for run in filter(lambda run: run.is_finished, waiting):
            instance.add_run_tags(run.run_id, {NEXT_JOB_TAG: "none"})
            if run.status != dg.DagsterRunStatus.CANCELED:
                return dg.SensorResult([_next_job(lake, run)])
    if runs or waiting or any(run.job_name != follow.name for run in running):
        return dg.SensorResult(skip_reason="A run is still changing the tables.")
    verdict = "Every table is up to date."
    if names := ", ".join(sorted(set(map(subject_of, left)))):
        verdict = f"Left stale, as a run failed or was stopped: {names}. Re-execute that run."
    return dg.SensorResult(skip_reason=verdict, cursor=f"{state} {verdict}")


def _preparation(instance: dg.DagsterInstance, lake: Lakehouse) -> dg.RunRequest | None:
    """Returns the run that upgrades the lake or removes tables, if that has not been tried."""
    gone = [lake.open(table).iceberg.metadata_location for table in abandoned_tables(lake)]
    key = digest(gone, tags := lake_tags(lake.settings))
    if not (gone or needs_migration(lake)) or instance.get_runs(
        dg.RunsFilter(tags={"dagster/run_key": key})
    ):
        return None
    return dg.RunRequest(key, job_name=prepare_lake.name, tags=tags)


def _next_job(lake: Lakehouse, run: dg.DagsterRun) -> dg.RunRequest:
    job, tags = run.tags[NEXT_JOB_TAG], lake_tags(lake.settings)
    if job == replay.name:
        source = EventSource(recordings=[str(demo_recording(lake.home))])
        return dg.RunRequest(job_name=job, run_config=dg.RunConfig({"events": source}), tags=tags)
    options = cast(dict[str, Any], run.run_config).get("ops", {}).get("tidy", {})
    return dg.RunRequest(
        job_name=job, run_config={"ops": {"compact_and_expire": options}}, tags=tags
    )
