"""The lake's tables, and the views over them, as DuckDB relations."""

from collections.abc import Callable, Iterable
from functools import partial

from wikiedits_assets.lakehouse.duckdb_session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import Table
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.snapshots import latest_partitions
from wikiedits_assets.tables.content_history import table as content
from wikiedits_assets.tables.edit_events.table import EDIT_EVENTS
from wikiedits_assets.tables.edit_hourly.table import EDIT_HOURLY
from wikiedits_assets.tables.edit_hourly_live.counts import current_rows
from wikiedits_assets.tables.edit_hourly_live.table import EDIT_HOURLY_LIVE
from wikiedits_assets.tables.history.table import HISTORY
from wikiedits_assets.tables.trending_snapshot.table import TRENDING_SNAPSHOT
from wikiedits_assets.tables.wikistats_monthly.table import WIKISTATS_MONTHLY

TABLES = (
    HISTORY,
    EDIT_HOURLY,
    WIKISTATS_MONTHLY,
    content.CONTENT_HISTORY,
    content.CONTENT_CURRENT,
    EDIT_EVENTS,
    TRENDING_SNAPSHOT,
    EDIT_HOURLY_LIVE,
)
SNAPSHOT_TABLES = tuple(table.name for table in TABLES if table.has_snapshots)


def _whole(table: Table, lake: Lakehouse, sql: Session) -> None:
    sql.register_parquet(table.name, table.schema, lake.open(table).paths())


def _latest(table: Table, lake: Lakehouse, sql: Session) -> None:
    stored = lake.open(table)
    latest = set(latest_partitions(stored))
    paths = [
        path for path, file in stored.planned(()).items() if stored.partition_of(file) in latest
    ]
    sql.register_parquet(f"{table.name}_latest", table.schema, paths)


def _now(lake: Lakehouse, sql: Session) -> None:
    _latest(EDIT_HOURLY, lake, sql)
    _whole(EDIT_HOURLY_LIVE, lake, sql)
    live = f"FROM {EDIT_HOURLY_LIVE.name} WHERE {current_rows(lake)}"
    sql.view("wmf.edit_hourly_now", f"FROM {EDIT_HOURLY.name}_latest UNION ALL {live}")


def _pages(lake: Lakehouse, sql: Session) -> None:
    _whole(content.CONTENT_CURRENT, lake, sql)
    sql.view("wmf_content.pages", sql_beside(content.__file__, "pages.sql"))


VIEWS: dict[str, Callable[[Lakehouse, Session], None]] = {
    **{table.name: partial(_whole, table) for table in TABLES},
    **{f"{t.name}_latest": partial(_latest, t) for t in TABLES if t.has_snapshots},
    "wmf.edit_hourly_now": _now,
    "wmf_content.pages": _pages,
}


def create_views(lake: Lakehouse, sql: Session, names: Iterable[str]) -> None:
    sql.connection.execute(
        "CREATE SCHEMA IF NOT EXISTS wmf; CREATE SCHEMA IF NOT EXISTS wmf_content; "
        "SET search_path = 'main,wmf,wmf_content'"
    )
    for name in names:
        VIEWS[name](lake, sql)
