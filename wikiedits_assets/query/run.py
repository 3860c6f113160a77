"""Runs a user's SQL against the lake."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

from resources.errors import UserError, first_line
from resources.settings import Settings
from wikiedits_assets.lakehouse.duckdb.session import Session, connect
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.scratch import scratch_folder
from wikiedits_assets.migrations import AnyFormatLake
from wikiedits_assets.query.views import create_views, snapshot_tables, user_views, views
from wikiedits_assets.tables.user_tables import NAMESPACE

_LISTS_TABLES = {"show", "information_schema", "duckdb_views", "duckdb_columns"}


@contextmanager
def open_lake(settings: Settings) -> Iterator[tuple[Lakehouse, Session]]:
    with (
        scratch_folder(settings.home) as scratch,
        connect(settings, scratch) as connection,
    ):
        yield AnyFormatLake(settings, scratch), Session(connection)


def run_query(
    lake: Lakehouse, sql: Session, query: str, all_snapshots: bool = False
) -> duckdb.DuckDBPyRelation | None:
    """None for a statement that gives no rows. Opens only the tables that the query names."""
    if re.search("[\ud800-\udfff]", query):
        raise UserError("The query is not in UTF-8.")
    duckdb.extract_statements(query)  # DuckDB words a syntax error best.
    words = set(re.findall(r"\w+", query.lower()))
    known = views() | (user_views(lake) if words & {NAMESPACE, *_LISTS_TABLES} else {})
    named = {name: known[name] for name in known if re.findall(r"\w+", name)[1] in words}
    if not all_snapshots and (guarded := [name for name in named if name in snapshot_tables()]):
        from wikiedits_assets.query.snapshot_guard import refuse_mixed_snapshots  # Slow to import.

        refuse_mixed_snapshots(query, guarded)
    create_views(lake, sql, known if words & _LISTS_TABLES else named)
    try:
        return sql.connection.sql(query)
    except duckdb.CatalogException as error:
        if "Table with name" not in str(error):
            raise
        cause = first_line(error)
        raise UserError(
            f"{cause} The lake has {', '.join(sorted(views() | user_views(lake)))}."
        ) from None
