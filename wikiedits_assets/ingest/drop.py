"""`drop`: takes a wiki, or one snapshot, back out of the lake."""

from contextlib import suppress

from filelock import Timeout

from resources.errors import UserError
from wikiedits_assets.ingest.dumps import refresh
from wikiedits_assets.ingest.events import refresh_live_counts
from wikiedits_assets.ingest.follow_list import stop_following
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.wiki_options import options_path, wiki_options
from wikiedits_assets.maintenance.context import MaintenanceContext, StepReport
from wikiedits_assets.maintenance.downloads import downloads_of
from wikiedits_assets.maintenance.drop import drop_snapshot, drop_wiki, stored_snapshots
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.mediawiki.wikis import checked_wiki
from wikiedits_assets.tables.discovery import refuse_unknown_wiki
from wikiedits_assets.tables.edit_events.following import events_checkpoint, followed
from wikiedits_assets.times import checked_month, utc_now

_SECONDS_FOR_THE_FOLLOWER = 30


def drop(pipeline: Pipeline, wiki: str, snapshot: str | None, is_dry_run: bool) -> list[StepReport]:
    """What went, or would go."""
    lake, now = pipeline.lake, utc_now()
    context = MaintenanceContext(lake, pipeline.duckdb, now, now, False, is_dry_run)
    if checked_wiki(wiki) not in followed(lake.settings) and not downloads_of(lake, wiki, None):
        refuse_unknown_wiki(lake, wiki)
    with lake.lock(f"xml-{wiki}"):
        if snapshot is None:
            reports = _drop_wiki(context, wiki)
        else:
            reports = _drop_snapshot(context, Partition(wiki, checked_month(snapshot)))
    if not is_dry_run:
        refresh(pipeline, wiki)
        if wiki in events_checkpoint(lake).wikis:
            refresh_live_counts(pipeline)
    return [report for report in reports if report.count]


def _drop_wiki(context: MaintenanceContext, wiki: str) -> list[StepReport]:
    lake, is_followed = context.lake, wiki in followed(context.lake.settings)
    if is_followed and not context.is_dry_run:
        stop_following(lake, wiki)
        # A running follower sees the new settings at its next commit, and ends.
        with suppress(Timeout), lake.lock("follower").acquire(_SECONDS_FOR_THE_FOLLOWER):
            pass
    reports = [*drop_wiki(context, wiki), StepReport("setting to follow it", is_followed)]
    context.unless_dry(lambda: options_path(lake, wiki).unlink(missing_ok=True))
    return reports


def _drop_snapshot(context: MaintenanceContext, partition: Partition) -> list[StepReport]:
    """One that was dropped before is no error, since that run may have been cut short."""
    wiki, snapshot = partition
    held = stored_snapshots(context, wiki)
    if snapshot not in held + wiki_options(context.lake, wiki).dropped:
        raise UserError(f"{wiki} has no snapshot {snapshot}. It has {', '.join(held) or 'none'}.")
    return drop_snapshot(context, partition)
