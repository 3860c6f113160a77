"""The lake's tables, and the views over them, as DuckDB relations."""

from collections.abc import Callable, Iterable
from functools import cache, partial

from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import Table
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.tables.coverage import latest_rows
from wikiedits_assets.tables.discovery import declarations, public_tables


@cache
def views() -> dict[str, Callable[[Lakehouse, Session], Relation]]:
    tables = public_tables()
    return {
        **{table.name: partial(_all_rows, table=table) for table in tables},
        **{f"{t.name}_latest": partial(latest_rows, table=t) for t in tables if t.has_snapshots},
        **{name: view for d in declarations().values() for name, view in d.views.items()},
    }


def snapshot_tables() -> list[str]:
    """The tables and views that repeat all history in each snapshot."""
    return [name for name in views() if f"{name}_latest" in views()]


def create_views(lake: Lakehouse, sql: Session, names: Iterable[str]) -> None:
    sql.connection.execute(
        "CREATE SCHEMA IF NOT EXISTS wmf; CREATE SCHEMA IF NOT EXISTS wmf_content; "
        "SET search_path = 'main,wmf,wmf_content'"
    )
    for name in names:
        sql.create_view(name, views()[name](lake, sql))


def _all_rows(lake: Lakehouse, sql: Session, table: Table) -> Relation:
    return sql.read_parquet(table.schema, lake.open(table).paths())
