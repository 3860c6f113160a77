"""The sensor that turns the plan into runs."""

from collections import defaultdict
from itertools import takewhile
from typing import Any, cast

import dagster as dg

from wikiedits_assets.defs.assets.trending import EventSource
from wikiedits_assets.defs.assets.user_tables import asset_key
from wikiedits_assets.defs.jobs.maintenance import free_disk
from wikiedits_assets.defs.jobs.staging import prepare_lake
from wikiedits_assets.defs.jobs.tables import PLANNED_JOBS, content, replay, request_for
from wikiedits_assets.defs.partitions import key_of
from wikiedits_assets.defs.resources import Lake, lake_tags
from wikiedits_assets.defs.runs import (
    DUE_TAG,
    LAKE_TAG,
    NEXT_JOB_TAG,
    REASON_TAG,
    TABLE_TAG,
    WIKI_TAG,
    busy_wikis,
    own_tag,
    unfinished_runs,
)
from wikiedits_assets.demo.load import demo_recording
from wikiedits_assets.ingest.building.user_tables import abandoned_tables
from wikiedits_assets.ingest.plan import MAX_TRIES, Stale, lake_state, next_runs, stale_partitions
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
    assets = context.repository_def.asset_graph if context.repository_def else None
    last = instance.get_runs(dg.RunsFilter(tags={LAKE_TAG: tags[LAKE_TAG]}), limit=1)
    is_live = bool(followed(lake.settings))
    state = digest(lake_state(lake, with_live=not is_live), tags, [run.run_id for run in last])
    if state == context.cursor:
        return dg.SensorResult(skip_reason="Nothing has changed.")
    if (is_old := needs_migration(lake)) or abandoned_tables(lake):
        once = dg.RunRequest(digest(lake_state(lake), tags), job_name=prepare_lake.name, tags=tags)
        if is_old or not instance.get_runs(
            dg.RunsFilter(tags={"dagster/run_key": str(once.run_key)})
        ):
            return dg.SensorResult([once])

    running, busy = unfinished_runs(instance, lake.home), busy_wikis(instance, lake.home)
    busy |= {run.tags[TABLE_TAG] for run in running if TABLE_TAG in run.tags}
    waiting = instance.get_runs(
        dg.RunsFilter(tags={LAKE_TAG: tags[LAKE_TAG], NEXT_JOB_TAG: [free_disk.name, replay.name]})
    )
    stale = stale_partitions(lake, checks_files=any(run.is_finished for run in waiting))
    halted = _halted(instance, lake, stale)
    # The schedules pace live inputs, and a new file's asset comes with the next reload.
    held = halted | {
        one
        for one in stale
        if (one.is_live and is_live) or (assets and not assets.has(asset_key(one.asset)))
    }
    runs = next_runs(lake, stale, held)
    if ready := [run for run in runs if _subject(run[0])[1] not in busy]:
        requests = (request_for(instance, together) for together in ready[:_RUNS_PER_TICK])
        return dg.SensorResult([r.with_replaced_attrs(tags={**r.tags, **tags}) for r in requests])
    if not any(REASON_TAG in run.tags for run in running):
        for run in filter(lambda run: run.is_finished, waiting):
            instance.add_run_tags(run.run_id, {NEXT_JOB_TAG: "none"})
            if run.status != dg.DagsterRunStatus.CANCELED:
                return dg.SensorResult([_next_job(lake, run)])
    if runs or waiting or any(run.job_name != "follow" for run in running):
        return dg.SensorResult(skip_reason="A run is still changing the tables.")
    names = ", ".join(sorted({_subject(one)[1] for one in halted}))
    return dg.SensorResult(
        skip_reason=f"Left stale, as a run failed or was stopped: {names}. Re-execute that run."
        if halted
        else "Every table is up to date.",
        cursor=state,
    )


def _subject(stale: Stale) -> tuple[str, str]:
    """Returns the tag that the runs for a partition's wiki have, or those for a whole table."""
    return (WIKI_TAG, stale.partition[0]) if stale.partition else (TABLE_TAG, stale.asset)


def _halted(instance: dg.DagsterInstance, lake: Lakehouse, stale: list[Stale]) -> set[Stale]:
    """Returns what must not be tried again unasked, since its run failed or was stopped.

    A new run for the wiki counts as asking, and so do `maintain`, a restart and a new setting.
    """
    tags, halted = lake_tags(lake.settings), set()
    maintained = instance.get_run_records(dg.RunsFilter(job_name="maintain", tags=tags), limit=1)
    since = maintained[0].create_timestamp if maintained else None
    by_subject = defaultdict(list)
    for one in stale:
        by_subject[_subject(one)].append(one)
    for (tag, value), own in by_subject.items():
        wanted = dg.RunsFilter(tags={**tags, tag: value}, created_after=since)
        runs = [run for run in instance.get_runs(wanted, limit=100) if run.is_finished]
        runs = [run for run in runs if not _is_routine(run)]
        planned = list(takewhile(lambda run: own_tag(run, REASON_TAG), runs))
        for one in own:
            recent = [r for r in runs[: len(planned) + 1] if r.tags.get(DUE_TAG, "") == one.due]
            tries = [run for run in recent if _builds(run, one)]
            is_stopped = any(run.status == dg.DagsterRunStatus.CANCELED for run in recent)
            is_futile = bool(one.partition) and len(tries) >= MAX_TRIES
            if is_stopped or is_futile or any(run.is_failure for run in tries):
                halted.add(one)
    return halted


def _is_routine(run: dg.DagsterRun) -> bool:
    return run.job_name == content.name and "dagster/schedule_name" in run.tags


def _builds(run: dg.DagsterRun, stale: Stale) -> bool:
    is_same = run.tags.get("dagster/partition", "") == key_of(stale.partition)
    return is_same and asset_key(stale.asset) in (run.asset_selection or ())


def _next_job(lake: Lakehouse, run: dg.DagsterRun) -> dg.RunRequest:
    job, tags = run.tags[NEXT_JOB_TAG], lake_tags(lake.settings)
    if job == replay.name:
        source = EventSource(recordings=[str(demo_recording(lake.home))])
        return dg.RunRequest(job_name=job, run_config=dg.RunConfig({"events": source}), tags=tags)
    options = cast(dict[str, Any], run.run_config).get("ops", {}).get("tidy", {})
    return dg.RunRequest(
        job_name=job, run_config={"ops": {"compact_and_expire": options}}, tags=tags
    )
