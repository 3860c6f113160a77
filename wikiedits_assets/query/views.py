"""The lake's tables, and the views over them, as DuckDB relations."""

from collections.abc import Mapping
from functools import cache, partial

from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import Table
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.tables.coverage import latest_rows
from wikiedits_assets.tables.declaration import View
from wikiedits_assets.tables.discovery import declarations
from wikiedits_assets.tables.user_tables import NAMESPACE, stored_user_tables

SEARCHED_SCHEMAS = ("wmf", "wmf_content")
"""A query may leave these out of a name."""


@cache
def views() -> dict[str, View]:
    """Returns the product's public tables and views, by name."""
    found = {}
    for name, declared in declarations().items():
        if declared.is_public:
            table = declared.table
            found[table.name] = View(partial(_all_rows, table=table), (name,))
            if table.has_snapshots:
                found[f"{table.name}_latest"] = View(partial(latest_rows, table=table), (name,))
        found |= declared.views
    return found


def user_views(lake: Lakehouse) -> dict[str, View]:
    """Returns the user's own tables, by name."""
    tables = stored_user_tables(lake).values()
    return {table.name: View(partial(_all_rows, table=table), (table.name,)) for table in tables}


def snapshot_tables() -> list[str]:
    """The tables and views that repeat all history in each snapshot."""
    return [name for name in views() if f"{name}_latest" in views()]


def create_views(lake: Lakehouse, sql: Session, named: Mapping[str, View]) -> None:
    for schema in (*SEARCHED_SCHEMAS, NAMESPACE):
        sql.connection.execute(f"CREATE SCHEMA IF NOT EXISTS {schema}")
    sql.connection.execute(f"SET search_path = 'main,{','.join(SEARCHED_SCHEMAS)}'")
    for name, view in named.items():
        sql.create_view(name, view.rows(lake, sql))


def _all_rows(lake: Lakehouse, sql: Session, table: Table) -> Relation:
    return sql.read_parquet(table.schema, lake.open(table).paths())
