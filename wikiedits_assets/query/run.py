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
from wikiedits_assets.notices import notices
from wikiedits_assets.query.functions import create_functions
from wikiedits_assets.query.other_tables import create_other_views, other_tables
from wikiedits_assets.query.views import create_views, snapshot_tables, user_views, views
from wikiedits_assets.query.write_guard import refuse_lost_write
from wikiedits_assets.tables.discovery import declarations, refuse_unknown_wiki
from wikiedits_assets.tables.user_tables import NAMESPACE
from wikiedits_assets.tables.versions import sql_tokens

_LISTS_TABLES = {"show", "information_schema", "duckdb_views", "duckdb_columns"}
_SOURCE = re.compile(r'\b(?:from|join)\s+(?:\w+\.)?"?(\w+)')
_WIKI_FILTER = re.compile(
    r"""\bwiki_(db|id)"?\ ((=\ )+'[^']*'(?!\ [|:])|in\ [(\[](\ '[^']*'(\ ,)?)+\ [)\]])
    | '[^']*'\ =\ (\w+\ \.\ )?wiki_(db|id)\b""",
    re.IGNORECASE | re.VERBOSE,
)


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
    """Returns the last statement's rows, if it has any. Opens only the tables that are named."""
    if re.search("[\ud800-\udfff]", query):
        raise UserError("The query is not in UTF-8.")
    if not (statements := duckdb.extract_statements(query)):  # DuckDB words a syntax error best.
        raise UserError("The query is empty.")
    words = set(re.findall(r"\w+", query.lower()))
    known = views() | (user_views(lake) if words & {NAMESPACE, *_LISTS_TABLES} else {})
    named = {name: known[name] for name in known if _word_of(name) in words}
    if not all_snapshots and (guarded := [name for name in named if name in snapshot_tables()]):
        from wikiedits_assets.query.snapshot_guard import refuse_mixed_snapshots  # Slow to import.

        refuse_mixed_snapshots(query, guarded)
    create_views(lake, sql, known if words & _LISTS_TABLES else named)
    create_functions(lake, sql, words)
    if words & _LISTS_TABLES:
        create_other_views(lake, sql)
    if named:
        sources = set(_SOURCE.findall(query.lower()))
        reads = {a for name in named if _word_of(name) in sources for a in named[name].reads}
        _say_what_is_lacking(lake, _named_wikis(query), reads)
    try:
        for statement in statements[:-1]:
            _run(lake, sql, statement, words)
        return _run(lake, sql, statements[-1], words)
    except duckdb.CatalogException as error:
        if "Table with name" not in str(error):
            raise
        names = [*views(), *user_views(lake), *map(".".join, other_tables(lake))]
        raise UserError(f"{first_line(error)} The lake has {', '.join(sorted(names))}.") from None


def _run(
    lake: Lakehouse, sql: Session, statement: duckdb.Statement, words: set[str]
) -> duckdb.DuckDBPyRelation | None:
    if statement.type != duckdb.StatementType.SELECT:
        refuse_lost_write(lake, sql, statement.query)
    try:
        return sql.connection.sql(statement)
    except duckdb.CatalogException:  # Only then is a catalog, which may be remote, searched.
        create_other_views(lake, sql, words)
        return sql.connection.sql(statement)


def _word_of(view: str) -> str:
    """Returns a view's name without its schema or parameters."""
    return view.partition(".")[2].partition("(")[0]


def _say_what_is_lacking(lake: Lakehouse, wikis: list[str], assets: set[str]) -> None:
    """Gives notice of a wiki that the lake lacks, or of a table that the wiki never asked for."""
    known = []
    for wiki in wikis:
        try:
            refuse_unknown_wiki(lake, wiki)
            known.append(wiki)
        except UserError as error:
            notices.warning(str(error))
    for name, declared in declarations().items():
        if name in assets and declared.option:
            held = {wiki for wiki, *_ in lake.open(declared.table).checkpoints()}
            if not (held and held.issuperset(known)):
                which = ", ".join(wiki for wiki in known if wiki not in held) or "any wiki"
                notices.warning(
                    f"{name} has no rows of {which}. Repeat load or build with {declared.option}."
                )


def _named_wikis(query: str) -> list[str]:
    """Returns the texts that the query compares with a wiki's column, by = or IN."""
    compared = (match[0] for match in _WIKI_FILTER.finditer(" ".join(sql_tokens(query))))
    return list(dict.fromkeys(re.findall(r"'([^']*)'", " ".join(compared))))
