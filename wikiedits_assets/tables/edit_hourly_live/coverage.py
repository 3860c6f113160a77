"""Where a wiki's dumps end, and what the events after them lack."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from resources.settings import Settings
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.tables.content_history.checkpoint import content_checkpoint
from wikiedits_assets.tables.coverage import Coverage, latest_partitions
from wikiedits_assets.tables.edit_events.checkpoint import Gap, WikiProgress
from wikiedits_assets.tables.edit_events.following import events_checkpoint
from wikiedits_assets.tables.edit_hourly.table import EDIT_HOURLY


def latest_snapshots(
    lake: Lakehouse, wikis: Iterable[str]
) -> dict[str, tuple[Partition, Coverage]]:
    stored = lake.open(EDIT_HOURLY)
    return {
        wiki: (partition, Coverage.stored_in(stored, wiki)[partition])
        for wiki in wikis
        for partition in latest_partitions(stored, wiki)
    }


def ends_of_dumps(lake: Lakehouse) -> dict[str, datetime]:
    """For each wiki with events, the earlier of the ends of its edit counts and of its content."""
    wikis = events_checkpoint(lake).wikis
    snapshots = latest_snapshots(lake, wikis).items()
    ends = {wiki: held.complete_until for wiki, (_, held) in snapshots if held.complete_until}
    for wiki in wikis:
        if content := content_checkpoint(lake, wiki):
            ends[wiki] = min(content.as_of, ends.get(wiki, datetime.max))
    return ends


def missing_spans(lake: Lakehouse) -> dict[str, list[Gap]]:
    """For each wiki with events, the times after its dumps that none cover."""
    ends = ends_of_dumps(lake)
    return {
        wiki: gaps_after(ends.get(wiki), progress, lake.settings)
        for wiki, progress in events_checkpoint(lake).wikis.items()
    }


def gaps_after(start: datetime | None, progress: WikiProgress, settings: Settings) -> list[Gap]:
    kept_since = max(progress.since, progress.watermark - timedelta(settings.event_retention_days))
    start = start or kept_since
    spans = [Gap(since=start, until=kept_since), *progress.gaps]
    clipped = [Gap(since=max(gap.since, start), until=gap.until) for gap in spans]
    return [gap for gap in clipped if gap.since < gap.until]
