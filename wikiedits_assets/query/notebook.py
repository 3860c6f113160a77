"""A connection to the lake that outlives the call, for notebooks and scripts."""

import atexit
from contextlib import ExitStack
from pathlib import Path

import duckdb

from resources.errors import UserError
from resources.settings import load_settings
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.query.functions import create_functions
from wikiedits_assets.query.other_tables import create_other_views
from wikiedits_assets.query.run import open_lake
from wikiedits_assets.query.views import create_views, snapshot_tables, user_views, views
from wikiedits_assets.tables.discovery import public_tables
from wikiedits_assets.times import checked_month


def open_connection(
    home: Path | None, snapshot: str | None, all_snapshots: bool
) -> duckdb.DuckDBPyConnection:
    if snapshot is not None and all_snapshots:
        raise UserError("Name a snapshot or ask for all of them, not both.")
    settings = load_settings(home)
    if not settings.home.is_dir():
        raise UserError(f"There is no lake in {settings.home}. Run wikiedits build or load first.")
    with ExitStack() as held:
        lake, sql = held.enter_context(open_lake(settings))
        shown = {n: v for n, v in views().items() if all_snapshots or n not in snapshot_tables()}
        create_views(lake, sql, shown | user_views(lake))
        create_other_views(lake, sql)
        create_functions(lake, sql)
        if snapshot is not None:
            _name_one_snapshot(lake, sql, checked_month(snapshot))
        # DuckDB spills into the scratch folder for as long as the caller keeps the connection.
        atexit.register(held.pop_all().close)
    return sql.connection


def _name_one_snapshot(lake: Lakehouse, sql: Session, snapshot: str) -> None:
    tables = [lake.open(table) for table in public_tables() if table.has_snapshots]
    held = sorted({month for stored in tables for _, month in stored.checkpoints()})
    if snapshot not in held:
        raise UserError(f"The lake has no snapshot {snapshot}. It has {', '.join(held) or 'none'}.")
    for stored in tables:
        paths = stored.paths_of([key for key in stored.checkpoints() if key[1] == snapshot])
        sql.create_view(stored.table.name, sql.read_parquet(stored.table.schema, paths))
    for name in set(snapshot_tables()) - {stored.table.name for stored in tables}:
        rows = views()[name].rows(lake, sql)
        sql.create_view(name, sql.relation(f"FROM $rows WHERE snapshot = '{snapshot}'", rows=rows))
