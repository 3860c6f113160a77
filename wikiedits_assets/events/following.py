"""Which wikis are followed, and how far behind each is."""

from datetime import timedelta

from resources.lakehouse import Lakehouse
from resources.settings import Settings
from wikiedits_assets.core.months import utc_now
from wikiedits_assets.core.wikis import checked_wiki
from wikiedits_assets.events.record import EventsRecord
from wikiedits_assets.events.table import EDIT_EVENTS

STALE_AFTER = timedelta(minutes=5)


def followed(settings: Settings) -> list[str]:
    return sorted(set(map(checked_wiki, [*settings.follow, *settings.apis])))


def streamed(settings: Settings) -> list[str]:
    """The followed wikis that are not polled."""
    return [wiki for wiki in followed(settings) if wiki not in settings.apis]


def events_record(lake: Lakehouse) -> EventsRecord:
    return EventsRecord.stored_in(lake.open(EDIT_EVENTS))


def lags(settings: Settings, record: EventsRecord) -> dict[str, timedelta | None]:
    """The age of the last event from each followed wiki's source; None before the first."""
    now = utc_now()
    return {
        wiki: now - record.wikis[wiki].clock if wiki in record.wikis else None
        for wiki in followed(settings)
    }


def is_stale(lag: timedelta | None) -> bool:
    return lag is None or lag > STALE_AFTER
