"""Refuses a statement that would seem to change the lake. Its database ends with the command."""

import sqlglot
from sqlglot import exp

from resources.errors import UserError
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse

_IS_TEMPORARY_OR_ATTACHED = """
    SELECT $place IN ('temp', '') AND lower($name) IN (
        SELECT lower(table_name) FROM information_schema.tables WHERE table_catalog = 'temp'
    ) OR $place = 'temp' OR EXISTS (
        FROM duckdb_databases() WHERE path IS NOT NULL
        AND lower(database_name) IN ($place, lower(current_database()))
    )"""


def refuse_lost_write(lake: Lakehouse, sql: Session, statement: str) -> None:
    """A temporary table may be written, and so may a database that the query has attached."""
    try:
        tree = sqlglot.parse_one(statement, read="duckdb")
    except sqlglot.errors.SqlglotError:  # What follows AS may be beyond sqlglot.
        tree = sqlglot.parse_one(statement, read="duckdb", error_level=sqlglot.ErrorLevel.IGNORE)
    if tree.text("kind").upper() not in ("", "TABLE", "VIEW") or tree.find(exp.TemporaryProperty):
        return
    if not (target := tree.find(exp.Table)):
        return
    place = (target.catalog or target.db).lower()
    if not sql.value(_IS_TEMPORARY_OR_ATTACHED, place=place, name=target.name):
        raise UserError(
            f"wikiedits sql only reads the lake, so a change to {exp.table_name(target)} would not "
            f"be kept. To keep a table, save its SELECT as {lake.home / 'tables' / 'NAME.sql'}, "
            "and wikiedits maintain builds it as my.NAME. For a file, add --output FILE. For a "
            "step within one query, use CREATE TEMP TABLE."
        )
