"""The search box: finds editors and pages by their names, in the stored totals and live edits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlencode

from resources.errors import UserError
from wikiedits_assets.explorer.answers import Explorer
from wikiedits_assets.explorer.queries.edit_queries import all_totals
from wikiedits_assets.explorer.text.phrase_search import MAX_CHARACTERS
from wikiedits_assets.explorer.views.sections import EDITOR, EDITS, PAGE, Section
from wikiedits_assets.explorer.views.view import View
from wikiedits_assets.lakehouse.duckdb.session import literal
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.mediawiki.titles import SPECIAL, Titles
from wikiedits_assets.query.names import Match, Row, find_names

_USER_NAMESPACES = (2, 3)


class Hit(NamedTuple):
    name: str
    kind: str
    """`Editor` or `Page`."""
    wiki: str
    edits: int
    match: Match
    url: str


@dataclass(frozen=True)
class Found:
    editors: list[Hit]
    pages: list[Hit]

    def best(self) -> list[Hit]:
        """Returns both kinds in one list, in which near misses keep their order."""
        return sorted(
            [*self.editors, *self.pages],
            key=lambda hit: (hit.match, 0 if hit.match is Match.NEAR else -hit.edits),
        )


def find(explorer: Explorer, wikis: Sequence[str], typed: str, limit: int) -> Found:
    """Returns at most `limit` editors, and as many pages."""
    if len(typed) > MAX_CHARACTERS:
        raise UserError(f"Search for at most {MAX_CHARACTERS} characters.")
    sql, rules = explorer.sql, {wiki: explorer.site(wiki).titles for wiki in wikis}
    named = sql.relation(
        "SELECT *, user_text AS name FROM $rows", rows=_totals(explorer, wikis, "editors")
    )
    titled = sql.relation(
        "SELECT *, $prefix || page_title AS name FROM $rows WHERE page_id > 0",
        rows=_totals(explorer, wikis, "pages"),
        prefix=_prefix(rules),
    )
    names = {typed, *(_editor_named(titles, typed) for titles in rules.values())}
    spelt = {titles.linked_by(typed) or typed for titles in rules.values()}
    editors, pages = find_names(sql, named, names, limit), find_names(sql, titled, spelt, limit)
    return Found(
        [_hit(row, EDITOR, row["name"], row["name"]) for row in editors],
        [_hit(row, PAGE, row["page_id"], row["name"].replace("_", " ")) for row in pages],
    )


def _totals(explorer: Explorer, wikis: Sequence[str], chart: str) -> Relation:
    view = explorer.available(EDITS).with_defaults(View(wikis=tuple(wikis), chart=chart), ["wiki"])
    return explorer.relation(view, all_totals)


def _prefix(rules: dict[str, Titles]) -> Relation:
    """Returns SQL for a page's prefix, as its own wiki spells it."""
    cases = "".join(
        f" WHEN wiki_db = {literal(wiki)} AND namespace_id = {number} THEN {literal(prefix)}"
        for wiki, titles in rules.items()
        for number, prefix in titles.prefixes.items()
    )
    unnamed = "'Namespace ' || namespace_id || ':'"
    return Relation(f"(CASE WHEN coalesce(namespace_id, 0) = 0 THEN ''{cases} ELSE {unnamed} END)")


def _editor_named(titles: Titles, typed: str) -> str:
    """Returns the name in a title such as `User talk:Ann` or `Special:Contributions/Ann`."""
    if title := titles.parse(typed):
        first, _, rest = title.text.partition(":")[2].partition("/")
        if title.namespace in _USER_NAMESPACES:
            return first
        if title.namespace == SPECIAL:
            return rest
    return typed


def _hit(row: Row, section: Section, subject: str, name: str) -> Hit:
    """Its link names no snapshot, so that a followed wiki's profile has its live edits."""
    url = f"{section.path}?{urlencode({'wiki': row['wiki_db'], section.subject: subject})}"
    return Hit(name, section.title, row["wiki_db"], row["edits"], Match(row["match"]), url)
