"""The SQL functions that read wikitext: plain_text and templates."""

from collections.abc import Callable, Container
from functools import cache, partial
from typing import Any

from wikiedits_assets.lakehouse.duckdb.session import Session, literal
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.mediawiki.wikitext.dialect import Dialect
from wikiedits_assets.mediawiki.wikitext.plain_text import plain_text
from wikiedits_assets.mediawiki.wikitext.templates import templates
from wikiedits_assets.tables.discovery import stored_wikis
from wikiedits_assets.tables.namespaces.sites import dialect_of
from wikiedits_assets.tables.python_functions import python_function

_FUNCTIONS: dict[str, tuple[Callable[[str, Dialect], Any], str]] = {
    "plain_text": (plain_text, "VARCHAR"),
    "templates": (
        lambda text, dialect: [each._asdict() for each in templates(text, dialect)],
        "STRUCT(name VARCHAR, title VARCHAR, parameters MAP(VARCHAR, VARCHAR))[]",
    ),
}


def create_functions(lake: Lakehouse, sql: Session, words: Container[str] = _FUNCTIONS) -> None:
    """Creates those that `words` name. Each takes a text and the name of its wiki."""
    dialects = cache(partial(dialect_of, lake))
    for name in (name for name in _FUNCTIONS if name in words):
        read, returns = _FUNCTIONS[name]
        call = python_function(sql, partial(_call, read, dialects), returns)
        wikis = ", ".join(map(literal, stored_wikis(lake)))
        sql.connection.execute(
            f"""CREATE OR REPLACE MACRO main.{name}(text, wiki) AS {call}(
                text::VARCHAR,
                if(wiki IS NULL OR list_contains([{wikis}], wiki), wiki, error(
                    '{name} takes a text and then its wiki, but the lake has no wiki called '''
                        || wiki[:64] || '''.'
                ))
            )"""
        )


def _call(
    read: Callable[[str, Dialect], Any], dialects: Callable[[str], Dialect], text: str, wiki: str
) -> Any:
    return read(text, dialects(wiki))
