"""Figures of the view `history`, which names one partition's rows."""

from datetime import datetime

from resources.session import AnySession
from wikiedits_assets.core.months import FIRST_WIKI_EDIT, plausible_until

IS_EDIT = "event_entity = 'revision' AND event_type = 'create' AND event_timestamp IS NOT NULL"


def edit_span(sql: AnySession, snapshot: str) -> tuple[datetime | None, ...]:
    """The first and last edit, and the oldest first edit of any page. Odd dates don't count."""
    return sql.row(
        f"""
        SELECT
            min(event_timestamp),
            max(event_timestamp),
            min(page_first_edit_timestamp) FILTER (page_first_edit_timestamp >= $first)
        FROM history
        WHERE {IS_EDIT} AND event_timestamp >= $first AND event_timestamp < $until
        """,
        first=FIRST_WIKI_EDIT,
        until=plausible_until(snapshot),
    )
