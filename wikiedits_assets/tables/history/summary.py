"""Figures of one partition's rows."""

from datetime import datetime, timedelta
from itertools import pairwise
from typing import Literal

from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.times import FIRST_WIKI_EDIT, plausible_until

IS_EDIT = "event_entity = 'revision' AND event_type = 'create' AND event_timestamp IS NOT NULL"
QUIET_SPELL = timedelta(days=7)
"""Any wiki may be silent for this long."""
_YEAR = timedelta(days=365)


def edit_span(sql: AnySession, history: Relation, snapshot: str) -> tuple[datetime | None, ...]:
    """The first and last edit, and the oldest first edit of any page. Odd dates don't count."""
    return sql.row(
        f"""
        SELECT
            min(event_timestamp),
            max(event_timestamp),
            min(page_first_edit_timestamp) FILTER (page_first_edit_timestamp >= $first)
        FROM $history
        WHERE {IS_EDIT} AND event_timestamp >= $first AND event_timestamp < $until
        """,
        history=history,
        first=FIRST_WIKI_EDIT,
        until=plausible_until(snapshot),
    )


def sudden_end(sql: AnySession, history: Relation, until: datetime) -> datetime | None:
    """Returns the last event's time, if the wiki was too busy to have been silent until `until`."""
    days = sql.rows(
        """SELECT max(event_timestamp) AS last FROM $history
        WHERE event_timestamp >= $first AND event_timestamp < $until
        GROUP BY date_trunc('day', event_timestamp) ORDER BY last""",
        history=history,
        first=FIRST_WIKI_EDIT,
        until=until,
    )
    pauses = [new - old for (old,), (new,) in pairwise(days) if days[-1][0] - new < _YEAR]
    if len(pauses) < 2:
        return None
    last: datetime = days[-1][0]
    return last if until - last > max(3 * max(pauses), _YEAR / len(pauses), QUIET_SPELL) else None


def time_slices(
    sql: AnySession,
    history: Relation,
    sliced_by: tuple[Literal["day", "month"], int] | None,
    rows: int,
    counted: str = IS_EDIT,
) -> list[tuple[datetime, datetime]]:
    """All of time, cut after about so many of the `counted` rows. A cluster takes it whole."""
    bounds, held = [datetime.min], 0
    if sliced_by and rows > sliced_by[1] and not sql.is_distributed:
        unit, edits = sliced_by
        query = f"""SELECT date_trunc('{unit}', event_timestamp) AS start, count(*) FROM $history
            WHERE {counted} AND year(event_timestamp) > 0 GROUP BY start ORDER BY start"""
        for start, count in sql.rows(query, history=history):
            if held >= edits:
                bounds.append(start)
                held = 0
            held += count
    return list(pairwise([*bounds, datetime.max]))
