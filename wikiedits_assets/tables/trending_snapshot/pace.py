"""How busy each wiki is, which scales the tracker's thresholds."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.tables.coverage import Coverage, latest_partitions
from wikiedits_assets.tables.edit_hourly.table import EDIT_HOURLY

_MINUTE, _DAY, _MONTH = timedelta(minutes=1), timedelta(days=1), timedelta(days=30)


def edits_per_minute(
    lake: Lakehouse, sql: Session, events: Relation, wikis: Sequence[str], at: datetime
) -> dict[str, float]:
    """People's edits to articles: in edit_hourly's last 30 days, else the last day's events."""
    counts = sql.rows(
        """SELECT wiki_db, count(*), min(event_dt) FROM $events
        WHERE event_dt BETWEEN $since AND $now AND event_kind IN ('create', 'edit')
            AND page_is_content AND user_is_bot IS NOT true
        GROUP BY wiki_db""",
        events=events,
        since=at - _DAY,
        now=at,
    )
    paces = {wiki: edits / max(10, (at - first) / _MINUTE) for wiki, edits, first in counts}
    paces |= _in_edit_hourly(lake, sql, wikis)
    return {wiki: paces.get(wiki, 0) for wiki in wikis}


def _in_edit_hourly(lake: Lakehouse, sql: Session, wikis: Sequence[str]) -> dict[str, float]:
    stored, paces = lake.open(EDIT_HOURLY), dict[str, float]()
    for partition in (found for wiki in wikis for found in latest_partitions(stored, wiki)):
        coverage = Coverage.stored_in(stored, partition.wiki)[partition]
        is_complete = coverage.is_whole or coverage.source == "tsv"
        if is_complete and (end := coverage.complete_until):
            edits = sql.value(
                "SELECT sum(edit_count) FROM $hours WHERE ts >= $since AND ts < $until "
                "AND namespace_is_content AND user_is_bot IS NOT true",
                hours=sql.read_parquet(EDIT_HOURLY.schema, stored.paths(partition)),
                since=str(end - _MONTH),
                until=str(end),
            )
            paces |= {partition.wiki: edits / (_MONTH / _MINUTE)} if edits else {}
    return paces
