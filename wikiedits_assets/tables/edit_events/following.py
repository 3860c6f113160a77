"""Which wikis are followed, and how far behind each is."""

import re
from datetime import datetime, timedelta

from resources.settings import Settings
from wikiedits_assets.lakehouse.duckdb.session import Session, literal
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.mediawiki.wikis import checked_wiki
from wikiedits_assets.tables.edit_events.checkpoint import EventsCheckpoint, Retry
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


def events_during(lake: Lakehouse, sql: Session, since: datetime, until: datetime) -> Relation:
    """Returns the rows of the files that hold these events. A query must still choose by time.

    The rows gain `page`, which is the page's id or else its title, and `is_automated`.
    """
    paths = lake.open(EDIT_EVENTS).paths_during("event_dt", since, until)
    return sql.relation(
        """SELECT *, coalesce('#' || page_id, page_title) AS page,
            user_is_bot IS true OR user_is_system IS true AS is_automated
        FROM $rows""",
        rows=sql.read_parquet(EDIT_EVENTS.schema, paths),
    )


def events_of(lake: Lakehouse, sql: Session, wiki: str) -> Relation:
    stored = lake.open(EDIT_EVENTS)
    paths = stored.paths() if wiki in EventsCheckpoint.stored_in(stored).wikis else []
    rows = sql.read_parquet(EDIT_EVENTS.schema, paths)
    return sql.relation(f"FROM $rows WHERE wiki_db = {literal(wiki)}", rows=rows)


def lags(settings: Settings, checkpoint: EventsCheckpoint) -> dict[str, timedelta | None]:
    """The age of the last event from each followed wiki's source; None before the first."""
    now = utc_now()
    return {
        wiki: now - checkpoint.wikis[wiki].watermark if wiki in checkpoint.wikis else None
        for wiki in followed(settings)
    }


def problems(settings: Settings, checkpoint: EventsCheckpoint) -> dict[str, str]:
    """For each followed wiki whose source is failing: why, and when it is next tried."""
    return {
        wiki: cause_first(checkpoint.problems[wiki] + _next_try(checkpoint.retries.get(wiki)))
        for wiki in followed(settings)
        if wiki in checkpoint.problems
    }


def cause_first(problem: str) -> str:
    """Moves the address in a client's error to the end, so that the cause is read first."""
    pattern = r"(|Could not \w+ )(https?://\S+?)(:? .*)"
    if not (parts := re.fullmatch(pattern, problem, re.DOTALL)):
        return problem
    return f"{parts[1]}{'the' if parts[1] else 'The'} server{parts[3]} ({parts[2]})"


def _next_try(retry: Retry | None) -> str:
    if not retry:
        return ""
    if is_stale(utc_now() - retry.at):
        return f" The next try was due at {retry.at:%F %T} UTC. Is wikiedits up running?"
    return (
        f" The next try is at {retry.at:%F %T} UTC, or as soon as you change a setting or restart "
        "wikiedits up."
    )


def is_stale(lag: timedelta | None) -> bool:
    return lag is None or lag > STALE_AFTER
