"""The bots and people that a wiki's options list, as the tables that count edits take them."""

from collections.abc import Mapping

from wikiedits_assets.inputs.wiki_options import ListedEditors, wiki_options
from wikiedits_assets.lakehouse.duckdb.session import literal
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.stored_table import digest
from wikiedits_assets.mediawiki.editors import LATEST_NAME


def is_listed_bot(listed: ListedEditors) -> Relation:
    """Returns SQL on history's rows: true for a listed bot, false for a listed person, or null.

    The names are written into it, since a view takes no parameters.
    """
    cases = {
        f"replace({LATEST_NAME}, '_', ' ') IN ({', '.join(map(literal, names))})": str(
            kind == "bot"
        )
        for kind in ("bot", "person")
        if (names := [name for name in listed if listed[name] == kind])
    }
    return _first_of(cases)


def is_listed_bot_by_wiki(lists: Mapping[str, ListedEditors]) -> Relation:
    """Returns the same for the rows of several wikis."""
    cases = {
        f"wiki_db = {literal(wiki)}": is_listed_bot(listed).text
        for wiki, listed in lists.items()
        if listed
    }
    return _first_of(cases)


def lists_version(lake: Lakehouse, *wikis: str) -> str:
    """Returns a digest of the wikis' lists, which is empty if they list nobody."""
    lists = {wiki: sorted(wiki_options(lake, wiki).editors.items()) for wiki in sorted(wikis)}
    filled = [(wiki, listed) for wiki, listed in lists.items() if listed]
    return digest(filled) if filled else ""


def _first_of(cases: Mapping[str, str]) -> Relation:
    whens = " ".join(f"WHEN {condition} THEN {value}" for condition, value in cases.items())
    return Relation(f"(CASE {whens} END)" if cases else "(NULL::BOOLEAN)")
