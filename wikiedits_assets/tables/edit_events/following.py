"""Which wikis are followed, and how far behind each is."""

from datetime import timedelta

from resources.settings import Settings
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.mediawiki.wikis import checked_wiki
from wikiedits_assets.tables.edit_events.checkpoint import EventsCheckpoint
from wikiedits_assets.tables.edit_events.table import EDIT_EVENTS
from wikiedits_assets.times import utc_now

STALE_AFTER = timedelta(minutes=5)


def followed(settings: Settings) -> list[str]:
    return sorted(set(map(checked_wiki, [*settings.follow, *settings.apis])))


def streamed(settings: Settings) -> list[str]:
    """The followed wikis that are not polled."""
    return [wiki for wiki in followed(settings) if wiki not in settings.apis]


def events_checkpoint(lake: Lakehouse) -> EventsCheckpoint:
    return EventsCheckpoint.stored_in(lake.open(EDIT_EVENTS))


def lags(settings: Settings, checkpoint: EventsCheckpoint) -> dict[str, timedelta | None]:
    """The age of the last event from each followed wiki's source; None before the first."""
    now = utc_now()
    return {
        wiki: now - checkpoint.wikis[wiki].watermark if wiki in checkpoint.wikis else None
        for wiki in followed(settings)
    }


def is_stale(lag: timedelta | None) -> bool:
    return lag is None or lag > STALE_AFTER
