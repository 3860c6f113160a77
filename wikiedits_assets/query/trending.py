"""A trending list as rows, for the command line."""

from datetime import datetime, timedelta

import duckdb
import pyarrow as pa

from resources.duck import Session
from resources.errors import UserError
from resources.lakehouse import Lakehouse
from wikiedits_assets.core.months import utc_now
from wikiedits_assets.core.notices import in_words, notices
from wikiedits_assets.events.following import events_record, followed, is_stale
from wikiedits_assets.events.record import Gap
from wikiedits_assets.trending.lists import track
from wikiedits_assets.trending.table import TRENDING_SNAPSHOT

_COLUMNS = "rank, page_id, title, score, edits, reverts, anonymous_edits, editors"


def trending_rows(
    lake: Lakehouse, sql: Session, wiki: str | None, hours: int, at: datetime | None, briefly: bool
) -> duckdb.DuckDBPyRelation:
    wikis = events_record(lake).wikis
    if not wikis:
        raise UserError("The lake has no events yet. Run wikiedits up, or replay a recording.")
    obvious = [name for name in followed(lake.settings) if name in wikis] or list(wikis)
    if (wiki := wiki or (obvious[0] if len(obvious) == 1 else None)) not in wikis:
        problem = f"The lake has no events of {wiki}." if wiki else "Name a wiki."
        raise UserError(f"{problem} It has those of {', '.join(sorted(wikis))}.")
    progress = wikis[wiki]
    if at and not progress.since <= at <= progress.clock + timedelta(minutes=1):
        notices.warning(
            f"The events of {wiki} cover only {Gap(since=progress.since, until=progress.clock)}."
        )
    elif not at and is_stale(age := utc_now() - progress.clock):
        notices.warning(f"This list is {in_words(age)} old: {progress.clock:%Y-%m-%d %H:%M} UTC.")

    trending = track(lake, sql, wiki, at or progress.clock).list_for(hours)
    for entry, reason in trending.passed_over:
        notices.info(f"Busy, but not trending: {entry.title!r} ({reason}).")
    sql.given(
        "entries", pa.Table.from_pylist(list(map(vars, trending.entries)), TRENDING_SNAPSHOT.schema)
    )
    why = "array_to_string(raised_by || lowered_by, '; ') AS why"
    details = why if briefly else "views, is_new, updated_dt, raised_by, lowered_by, url"
    return sql.connection.sql(f"SELECT {_COLUMNS}, {details} FROM entries ORDER BY rank")
