"""How busy each wiki is, which scales the tracker's thresholds."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.tables.coverage import Coverage, latest_partitions
from wikiedits_assets.tables.edit_hourly.table import EDIT_HOURLY

_MINUTE, _MONTH = timedelta(minutes=1), timedelta(days=30)


def edits_per_minute(
    lake: Lakehouse,
    sql: Session,
    events: Relation,
    wikis: Sequence[str],
    times: Sequence[datetime],
) -> dict[datetime, dict[str, float]]:
    """Returns, for each time, the pace of people's edits to each wiki's articles.

    It is that of edit_hourly's last 30 days, or else of the events of the day before that time.
    """
    counts = sql.rows(
        """SELECT until, wiki_db, count(*), min(event_dt)
        FROM $events JOIN (SELECT unnest($times) AS until)
            ON event_dt BETWEEN until - INTERVAL 1 DAY AND until
        WHERE event_kind IN ('create', 'edit') AND page_is_content AND NOT is_automated
        GROUP BY ALL""",
        events=events,
        times=list(times),
    )
    paces = {
        (at, wiki): edits / max(10, (at - first) / _MINUTE) for at, wiki, edits, first in counts
    }
    usual = _in_edit_hourly(lake, sql, wikis)
    return {at: {w: usual.get(w, paces.get((at, w), 0)) for w in wikis} for at in times}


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
