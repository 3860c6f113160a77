"""Refuses a statement that would seem to change the lake. Its database ends with the command."""

import re

from resources.errors import UserError
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.tables.versions import sql_tokens

_NAME = r"""\w+|"[^"]*"|'[^']*'"""
_WRITE = re.compile(
    r"(with .*?\) )?((create( or replace)?|drop|alter|comment on) (table|view|schema)"
    r"( if( not)? exists)?|(insert( or \w+)?|merge) into|update|delete from|truncate( table)?)"
    rf" (?P<target>({_NAME})( \. ({_NAME}))*)"
)
_IS_TEMPORARY_OR_ATTACHED = """
    SELECT $place = 'temp' OR $place = '' AND $name IN (
        SELECT lower(table_name) FROM information_schema.tables WHERE table_catalog = 'temp'
    ) OR EXISTS (
        FROM duckdb_databases() WHERE path IS NOT NULL
        AND lower(database_name) IN ($place, lower(current_database()))
    )"""


def refuse_lost_write(lake: Lakehouse, sql: Session, statement: str) -> None:
    """A temporary table may be written, and so may a database that the query has attached."""
    if not (write := _WRITE.match(" ".join(sql_tokens(statement)).lower())):
        return
    *places, name = target = [part.strip("\"'") for part in re.findall(_NAME, write["target"])]
    if not sql.value(_IS_TEMPORARY_OR_ATTACHED, place=places[0] if places else "", name=name):
        raise UserError(
            f"wikiedits sql only reads the lake, so a change to {'.'.join(target)} would not be "
            f"kept. To keep a table, save its SELECT as {lake.home / 'tables' / 'NAME.sql'}, and "
            "wikiedits maintain builds it as my.NAME. For a file, add --output FILE. For a step "
            "within one query, use CREATE TEMP TABLE."
        )
