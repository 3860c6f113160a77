"""What the sensor must not build again unasked, since its run failed or was stopped."""

from collections import defaultdict
from itertools import takewhile

import dagster as dg

from wikiedits_assets.defs.assets.user_tables import asset_key
from wikiedits_assets.defs.jobs import maintenance, staging, tables
from wikiedits_assets.defs.partitions import key_of
from wikiedits_assets.defs.resources import lake_tags
from wikiedits_assets.defs.runs import DUE_TAG, REASON_TAG, TABLE_TAG, WIKI_TAG, own_tag, wikis_of
from wikiedits_assets.ingest.plan import MAX_TRIES, Stale
from wikiedits_assets.lakehouse.lake import Lakehouse


def subject_of(stale: Stale) -> str:
    """Returns a partition's wiki, or the name of a table that has no partitions."""
    return stale.partition[0] if stale.partition else stale.asset


def halted(instance: dg.DagsterInstance, lake: Lakehouse, stale: list[Stale]) -> set[Stale]:
    """Returns what is left alone until the wiki's next load or run by hand.

    `maintain`, a restart and a new setting release all of it.
    """
    tags, found = lake_tags(lake.settings), set()
    maintained = instance.get_run_records(
        dg.RunsFilter(job_name=maintenance.maintain.name, tags=tags), 1
    )
    since = maintained[0].create_timestamp if maintained else None

    def records(job: str | None, **more: str) -> list[dg.RunRecord]:
        wanted = dg.RunsFilter(job_name=job, tags=tags | more, created_after=since)
        return list(instance.get_run_records(wanted, limit=100))

    by_subject = defaultdict(list)
    for one in stale:
        by_subject[subject_of(one)].append(one)
    loads = records(staging.load_files.name) + records(staging.add_wiki.name)
    for subject, own in by_subject.items():
        tagged = records(None, **{WIKI_TAG if own[0].partition else TABLE_TAG: subject})
        tagged += [load for load in loads if subject in wikis_of(load.dagster_run)]
        runs = [record.dagster_run for record in sorted(tagged, key=lambda r: -r.storage_id)]
        runs = [run for run in runs if run.is_finished and not _is_routine(run)]
        planned = list(takewhile(lambda run: own_tag(run, REASON_TAG), runs))
        found |= {one for one in own if _is_halted(one, runs[: len(planned) + 1])}
    return found


def _is_halted(stale: Stale, runs: list[dg.DagsterRun]) -> bool:
    """`runs` go back to the last one that the plan did not ask for."""
    alike = [run for run in runs if run.tags.get(DUE_TAG) == stale.due]
    runs = runs if stale.partition else alike  # A whole table gets a try with each new version.
    return (
        any(run.status == dg.DagsterRunStatus.CANCELED for run in runs)
        or any(run.is_failure and _builds(run, stale) for run in runs)
        or (bool(stale.partition) and sum(_builds(run, stale) for run in alike) >= MAX_TRIES)
    )


def _is_routine(run: dg.DagsterRun) -> bool:
    return run.job_name == tables.content.name and "dagster/schedule_name" in run.tags


def _builds(run: dg.DagsterRun, stale: Stale) -> bool:
    is_same = run.tags.get("dagster/partition", "") == key_of(stale.partition)
    return is_same and asset_key(stale.asset) in (run.asset_selection or ())
