"""Lists the articles that need work, for a wiki that has links. It is of now, not of a month."""

from dataclasses import dataclass

from wikiedits_assets.explorer.answers import Explorer
from wikiedits_assets.explorer.overview.names import Entry, Names
from wikiedits_assets.explorer.views.sections import EDITS, PAGE
from wikiedits_assets.explorer.views.view import View
from wikiedits_assets.inputs.sources.table import sources_of
from wikiedits_assets.lakehouse.schema import Table
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.query.views import views
from wikiedits_assets.tables.content_current.table import CONTENT_CURRENT
from wikiedits_assets.tables.namespaces.table import NAMESPACES

MAX_LISTED = 50
_LISTS = {
    "orphans": ("Orphans", "bytes", "No other article or template links to them."),
    "wanted": ("Wanted pages", "links", "They are linked to, but do not exist."),
    "untouched": ("Long untouched", "days", "Nobody has edited them for over a year."),
}


@dataclass(frozen=True)
class Backlog:
    heading: str
    unit: str
    """Of its entries' values."""
    meaning: str
    total: int
    entries: list[Entry]


def backlogs(explorer: Explorer, wiki: str) -> list[Backlog]:
    """Returns the lists that the lake can tell, which is none for a wiki with no links."""
    if wiki not in explorer.available(EDITS).with_links:
        return []
    lake, sql, names = explorer.lake, explorer.sql, Names(explorer, wiki)

    def rows_of(table: Table) -> Relation:
        return sql.read_parquet(table.schema, lake.open(table).paths((wiki,)))

    def entry(page_id: int | None, title: str, amount: int | None) -> Entry:
        url = View(PAGE, (wiki,), str(page_id)).url() if page_id else ""
        return Entry(names.titled(title)._replace(url=url), amount or 0)

    rows = sql.rows(
        sql_beside(__file__, "upkeep.sql"),
        links=views()["wmf_content.links"].rows(lake, sql),
        pages=rows_of(CONTENT_CURRENT),
        namespaces=rows_of(NAMESPACES),
        wiki=wiki,
        at_most=MAX_LISTED,
    )
    found = {name: (total, [entry(*row) for row in first]) for name, total, first in rows}
    # In a part of a wiki, any page might look orphaned or missing.
    is_whole = any(dump.scope != "partial" for dump in sources_of(lake, wiki).dumps())
    told = _LISTS if is_whole else ["untouched"]
    return [Backlog(*_LISTS[name], *found.get(name, (0, []))) for name in told]
