"""The lake's tables, and the views over them, as DuckDB relations."""

from collections.abc import Callable, Iterable
from functools import partial

from resources.duck import Session
from resources.lakehouse import Lakehouse
from resources.tables import Table
from wikiedits_assets.content import table as content
from wikiedits_assets.core.snapshots import latest_partitions
from wikiedits_assets.core.sql_files import sql_beside
from wikiedits_assets.edit_hourly.table import EDIT_HOURLY
from wikiedits_assets.events.table import EDIT_EVENTS
from wikiedits_assets.history.table import HISTORY
from wikiedits_assets.live.counts import current_rows
from wikiedits_assets.live.table import EDIT_HOURLY_LIVE
from wikiedits_assets.trending.table import TRENDING_SNAPSHOT
from wikiedits_assets.wikistats.table import WIKISTATS_MONTHLY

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
    sql.files(table.name, table.schema, lake.open(table).paths())


def _latest(table: Table, lake: Lakehouse, sql: Session) -> None:
    stored = lake.open(table)
    latest = set(latest_partitions(stored))
    paths = [
        path for path, file in stored.planned(()).items() if stored.partition_of(file) in latest
    ]
    sql.files(f"{table.name}_latest", table.schema, paths)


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
