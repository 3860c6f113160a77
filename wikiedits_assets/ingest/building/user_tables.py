"""Builds the user's own tables from their queries, and finds those whose file has gone."""

import json

import duckdb

from resources.errors import UserError, first_line, is_interruption
from wikiedits_assets.ingest.pipeline import Pipeline, Result
from wikiedits_assets.ingest.plan import is_live, query_version, table_of
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import Table
from wikiedits_assets.lakehouse.stored_table import digest
from wikiedits_assets.query.functions import create_functions
from wikiedits_assets.query.user_queries import ALL_SNAPSHOTS, UserQuery, user_queries
from wikiedits_assets.query.views import create_views, snapshot_tables, user_views, views
from wikiedits_assets.redaction.table import REDACTIONS
from wikiedits_assets.tables.edit_events.following import events_checkpoint
from wikiedits_assets.tables.user_tables import stored_user_table, stored_user_tables, user_table
from wikiedits_assets.tables.versions import sql_tokens


def build_user_table(pipeline: Pipeline, asset: str) -> None:
    """Replaces the table's rows with its query's. If that fails, no outdated row is left."""
    lake = pipeline.lake
    if not (query := user_queries(lake.home).get(asset)):
        raise UserError(f"No file in {lake.home / 'tables'} defines {asset} any more.")
    with lake.lock(asset):
        try:
            _build(lake, pipeline.duckdb, query)
        except Exception as error:  # Whatever the cause, outdated rows must go.
            if is_interruption(error):
                raise
            is_emptied = _empty_if_outdated(lake, query)
            emptied = "The table was emptied, as rows that it was made from have changed or gone."
            raise UserError(
                f"{query.path}: {_cause(error)}" + f"\n{emptied}" * is_emptied
            ) from None
    pipeline.results.append(Result(asset, ()))


def abandoned_tables(lake: Lakehouse) -> list[Table]:
    """Returns the user's tables whose file has gone."""
    defined = user_queries(lake.home)
    return [table for table in stored_user_tables(lake).values() if table.name not in defined]


def _build(lake: Lakehouse, sql: Session, query: UserQuery) -> None:
    if query.problem:
        raise UserError(query.problem)
    # First, so that a change in the meantime leaves it stale.
    version, read = query_version(lake, query), _versions_of(lake, query.upstream)
    kinds = [statement.type for statement in duckdb.extract_statements(query.text)]
    if kinds[-1:] != [duckdb.StatementType.SELECT]:
        raise UserError("It must hold one SELECT query, and nothing else.")
    guarded = [name for name in query.reads if name in snapshot_tables()]
    if guarded and ALL_SNAPSHOTS not in query.text:
        from wikiedits_assets.query.snapshot_guard import refuse_mixed_snapshots  # Slow to import.

        refuse_mixed_snapshots(query.text, guarded)
    known = views() | user_views(lake)
    create_views(lake, sql, {name: known[name] for name in query.reads if name in known})
    create_functions(lake, sql, sql_tokens(query.text.lower()))
    sql.connection.sql(query.text)  # On its own, so that an error shows the user's own lines.
    rows = sql.materialize(query.text)
    table = user_table(query.name, sql.arrow("FROM $rows LIMIT 0", rows=rows).schema)
    added = sql.write(table, "FROM $rows", lake.scratch, rows=rows)
    stored = stored_user_table(lake, query.name)
    if not stored and lake.open(table).exists:
        raise UserError(f"Another program has a table {table.name} in this catalog.")
    if stored and stored.columns != table.columns:
        lake.drop(stored)
    (draft := Draft(lake.open(table), ())).replace_all(added)
    draft.checkpoint, draft.source_version = json.dumps(read), str(version)
    draft.commit()


def _cause(error: Exception) -> str:
    cause = str(error).replace("pass --all-snapshots", f"add the line {ALL_SNAPSHOTS}").strip()
    is_unknown = isinstance(error, duckdb.CatalogException) and "Table with name" in cause
    hint = "\nIt can read the public tables and views, and your own as my.NAME."
    return first_line(cause) + hint if is_unknown else cause


def _empty_if_outdated(lake: Lakehouse, query: UserQuery) -> bool:
    """Empties a table that may show what has been hidden or dropped since it was built."""
    if not (table := stored_user_table(lake, query.name)):
        return False
    then = json.loads((draft := Draft(lake.open(table), ())).checkpoint or "{}")
    now = _versions_of(lake, list(then))
    if is_outdated := any(not then[asset].items() <= now[asset].items() for asset in then):
        draft.clear()
        draft.commit()
    return is_outdated


def _versions_of(lake: Lakehouse, assets: list[str]) -> dict[str, dict[str, str]]:
    """Maps each asset to the version of each of its parts. Only a loss changes a live one's."""
    found = {}
    for asset in assets:
        stored = table_of(lake, asset)
        if is_live(asset):
            ledger, wikis = lake.open(REDACTIONS), events_checkpoint(lake).wikis
            found[asset] = {w: digest(ledger.version((w,)), wikis[w].redactions) for w in wikis}
        elif stored.table.wiki_column:
            found[asset] = {" ".join(key): stored.version(key) for key in stored.partitions()}
        else:
            found[asset] = {"": stored.source_version(()) or ""}
    return found
