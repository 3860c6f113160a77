"""The tags on this lake's runs, and what they tell: whose a run is, and what it is busy with."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import dagster as dg

from wikiedits_assets.lakehouse.scratch import folders_in_use

LAKE_TAG = "wikiedits/lake"
"""Tells this lake's runs from others in a shared Dagster."""
COMMAND_TAG = "wikiedits/command"
"""On a command's runs: the name of its scratch folder."""
WIKI_TAG = "wikiedits/wiki"
"""The wikis that a run changes, with spaces between them."""
TABLE_TAG = "wikiedits/table"
"""In place of the wiki, for a table with no partitions."""
REASON_TAG = "wikiedits/reason"
"""On a run that the plan asked for: why its first partition is stale."""
DUE_TAG = "wikiedits/due"
SETTINGS_TAG = "wikiedits/settings"
NEXT_JOB_TAG = "wikiedits/next_job"
"""The job that the sensor launches once this run has ended, and nothing is stale."""

LIVE_JOBS = ("follow", "unpartitioned_tables", "stream_checks", "follow_wiki")
"""These may always be running, but they read no dump."""

_TIME_TO_START = timedelta(seconds=20)
_Status = dg.DagsterRunStatus


def is_ours(run: dg.DagsterRun, home: Path) -> bool:
    """A run gets its lake's tag as it starts. Untagged runs are matched by their code location."""
    if LAKE_TAG in run.tags:
        return run.tags[LAKE_TAG] == str(home)
    origin = run.job_code_origin and run.job_code_origin.repository_origin.code_pointer
    return getattr(origin, "module", None) == "wikiedits_assets.definitions"


def own_tag(run: dg.DagsterRun, name: str) -> str | None:
    """Returns a tag's value, unless the run only has it from the one that it re-executes."""
    return None if run.parent_run_id else run.tags.get(name)


def own_runs(
    instance: dg.DagsterInstance,
    home: Path,
    statuses: list[_Status],
    updated_before: datetime | None = None,
) -> list[dg.DagsterRun]:
    runs = instance.get_runs(dg.RunsFilter(statuses=statuses, updated_before=updated_before))
    return [run for run in runs if is_ours(run, home)]


def unfinished_runs(instance: dg.DagsterInstance, home: Path) -> list[dg.DagsterRun]:
    statuses = [_Status.QUEUED, _Status.STARTING, _Status.STARTED, _Status.CANCELING]
    return own_runs(instance, home, statuses)


def busy_wikis(
    instance: dg.DagsterInstance, home: Path, but: dg.DagsterRun | None = None
) -> set[str]:
    """Returns the wikis that a run or a command is changing or about to, leaving one run out."""
    own = {but.run_id, _claimant(but)} if but else set()
    runs = [run for run in unfinished_runs(instance, home) if run.run_id not in own]
    claims = [claimed_wikis(home, folder) for folder in folders_in_use(home) - own]
    return set[str]().union(*map(wikis_of, runs), *claims)


def wikis_of(run: dg.DagsterRun) -> list[str]:
    named = run.tags.get(WIKI_TAG) or run.tags.get("dagster/partition", "").rpartition("|")[2]
    return named.split()


def claim(instance: dg.DagsterInstance, run: dg.DagsterRun, home: Path, wiki: str) -> None:
    """Keeps the sensor from building a wiki until the run ends, or else its command."""
    (folder := home / "scratch" / _claimant(run) / "claimed").mkdir(exist_ok=True)
    (folder / wiki).touch()
    instance.add_run_tags(run.run_id, {WIKI_TAG: " ".join(claimed_wikis(home, _claimant(run)))})


def _claimant(run: dg.DagsterRun) -> str:
    return own_tag(run, COMMAND_TAG) or run.run_id


def claimed_wikis(home: Path, scratch_name: str) -> list[str]:
    return sorted(path.name for path in home.glob(f"scratch/{scratch_name}/claimed/*"))


def fail_dead_runs(instance: dg.DagsterInstance, home: Path) -> int:
    """Fails the runs whose process is gone. A live one holds the lock on its scratch folder."""
    statuses, before = [_Status.STARTED, _Status.CANCELING], datetime.now(UTC) - _TIME_TO_START
    suspects = {run.run_id for run in own_runs(instance, home, statuses, updated_before=before)}
    suspects -= folders_in_use(home)
    dead = [run for run in own_runs(instance, home, statuses) if run.run_id in suspects]
    for run in dead:
        instance.report_run_failed(run, "Its process has died. The tables are as it found them.")
    return len(dead)


def launched_runs(instance: dg.DagsterInstance, home: Path) -> list[dg.DagsterRun]:
    """Returns the runs that end with `up`: all that it has started, and none of a command."""
    runs = own_runs(instance, home, [_Status.STARTING, _Status.STARTED, _Status.CANCELING])
    return [run for run in runs if run.remote_job_origin and not own_tag(run, COMMAND_TAG)]
