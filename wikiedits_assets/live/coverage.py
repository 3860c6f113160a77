"""Where a wiki's dumps end, and what the events after them lack."""

from datetime import datetime, timedelta

from resources.draft import Draft
from resources.lakehouse import Lakehouse
from wikiedits_assets.content.admission import ContentRecord
from wikiedits_assets.content.table import CONTENT_HISTORY
from wikiedits_assets.core.snapshots import Coverage, Partition, latest_partitions
from wikiedits_assets.edit_hourly.table import EDIT_HOURLY
from wikiedits_assets.events.following import events_record
from wikiedits_assets.events.record import Gap


def latest_snapshots(lake: Lakehouse) -> dict[str, tuple[Partition, Coverage]]:
    stored = lake.open(EDIT_HOURLY)
    coverage = Coverage.stored_in(stored)
    return {
        partition.wiki: (partition, coverage[partition]) for partition in latest_partitions(stored)
    }


def end_of_dumps(lake: Lakehouse, wiki: str) -> datetime | None:
    """The earlier of the ends of its edit counts and of its content."""
    snapshot = latest_snapshots(lake).get(wiki)
    content = ContentRecord.of(Draft(lake.open(CONTENT_HISTORY), (wiki,)))
    ends = [snapshot[1].complete_until if snapshot else None, content.as_of if content else None]
    return min(filter(None, ends), default=None)


def missing_spans(lake: Lakehouse, wiki: str, after: datetime | None = None) -> list[Gap]:
    """Times after the wiki's dumps, and before its last event, that no events cover."""
    if not (progress := events_record(lake).wikis.get(wiki)):
        return []
    kept_since = max(progress.since, progress.clock - timedelta(lake.settings.event_retention_days))
    start = after or end_of_dumps(lake, wiki) or kept_since
    spans = [Gap(since=start, until=kept_since), *progress.gaps]
    clipped = [Gap(since=max(gap.since, start), until=gap.until) for gap in spans]
    return [gap for gap in clipped if gap.since < gap.until]
