"""A trending list as rows, for the command line."""

from datetime import datetime, timedelta

import duckdb
import pyarrow as pa

from resources.errors import UserError
from wikiedits_assets.lakehouse.duckdb_session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.notices import in_words, notices
from wikiedits_assets.tables.edit_events.checkpoint import Gap
from wikiedits_assets.tables.edit_events.following import events_checkpoint, followed, is_stale
from wikiedits_assets.tables.trending_snapshot.lists import track
from wikiedits_assets.tables.trending_snapshot.table import TRENDING_SNAPSHOT
from wikiedits_assets.times import utc_now

_COLUMNS = "rank, page_id, title, score, edits, reverts, anonymous_edits, editors"


def trending_rows(
    lake: Lakehouse, sql: Session, wiki: str | None, hours: int, at: datetime | None, briefly: bool
) -> duckdb.DuckDBPyRelation:
    wikis = events_checkpoint(lake).wikis
    if not wikis:
        raise UserError("The lake has no events yet. Run wikiedits up, or replay a recording.")
    obvious = [name for name in followed(lake.settings) if name in wikis] or list(wikis)
    if (wiki := wiki or (obvious[0] if len(obvious) == 1 else None)) not in wikis:
        problem = f"The lake has no events of {wiki}." if wiki else "Name a wiki."
        raise UserError(f"{problem} It has those of {', '.join(sorted(wikis))}.")
    progress = wikis[wiki]
    if at and not progress.since <= at <= progress.watermark + timedelta(minutes=1):
        notices.warning(
            f"{wiki} has events only of {Gap(since=progress.since, until=progress.watermark)}."
        )
    elif not at and is_stale(age := utc_now() - progress.watermark):
        notices.warning(f"This list is {in_words(age)} old: {progress.watermark:%F %R} UTC.")

    trending = track(lake, sql, wiki, at or progress.watermark).list_for(hours)
    for entry, reason in trending.passed_over:
        notices.info(f"Busy, but not trending: {entry.title!r} ({reason}).")
    sql.register_arrow(
        "entries", pa.Table.from_pylist(list(map(vars, trending.entries)), TRENDING_SNAPSHOT.schema)
    )
    why = "array_to_string(raised_by || lowered_by, '; ') AS why"
    details = why if briefly else "views, is_new, updated_dt, raised_by, lowered_by, url"
    return sql.connection.sql(f"SELECT {_COLUMNS}, {details} FROM entries ORDER BY rank")
