"""Names pages and editors in a way that is fit to publish: never by an IP address."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote, urlencode

from wikiedits_assets.explorer.answers import Explorer
from wikiedits_assets.explorer.menu import NO_ACCOUNT
from wikiedits_assets.explorer.queries import Row
from wikiedits_assets.explorer.sections import WIKISTATS
from wikiedits_assets.explorer.view import View
from wikiedits_assets.mediawiki.editors import NOBODYS_NAME
from wikiedits_assets.mediawiki.namespaces import USER, as_stored
from wikiedits_assets.tables.namespaces.sites import site_of, titles_of
from wikiedits_assets.tables.namespaces.table import NAMESPACES
from wikiedits_assets.tables.page_totals.table import PAGE_TOTALS

# Unlike the rules for editors, this finds an address anywhere, as in "Archive of 192.0.2.1".
_HOLDS_ADDRESS = re.compile(
    r"([0-9]{1,3}\.){3}([0-9]|xxx)|([0-9a-f]{1,4}:){7}[0-9a-f]|[0-9a-f]{4}(:[0-9a-f]{1,4})*::",
    re.IGNORECASE,
)


class Link(NamedTuple):
    """Some words, and where they lead."""

    text: str
    url: str = ""
    """In the explorer."""
    title: str = ""
    """On the wiki, for wikitext. It is a legal one, and so holds no markup."""
    address: str = ""
    """That page's URL, for a report in HTML."""


class Entry(NamedTuple):
    """A line of a list."""

    link: Link
    value: int

    @property
    def written(self) -> str:
        return f"{self.value:,}"


def to_edits(view: View, **also: object) -> str:
    """Returns the URL of the list of a view's edits."""
    query = view.url().partition("?")[2]
    return f"/explore/edits?{query}" + "".join(f"&{urlencode({k: v})}" for k, v in also.items())


class Names:
    """Makes the links to one wiki's pages and editors."""

    def __init__(self, explorer: Explorer, wiki: str) -> None:
        lake, self._sql = explorer.lake, explorer.sql
        self._titles = titles_of(lake, wiki)
        self._article_url = site_of(lake, wiki).article_url or ""
        latest = explorer.available(WIKISTATS).partitions(View(WIKISTATS, (wiki,)))
        paths = lake.open(PAGE_TOTALS).paths_of(latest)
        self._totals = self._sql.read_parquet(PAGE_TOTALS.schema, paths)
        paths = lake.open(NAMESPACES).paths((wiki,))
        rows = self._sql.read_parquet(NAMESPACES.schema, paths)
        self._prefixes = dict(self._sql.rows("SELECT namespace_id, namespace_name FROM $r", r=rows))

    def pages(self, rows: Sequence[Row], edits: View) -> list[Entry]:
        """Names the rows of a top list, each leading to those of `edits` that are its own."""
        # A top list has the namespace that a page was in then, and a link needs today's.
        moved = dict(
            self._sql.rows(
                "SELECT page_id, namespace_id FROM $totals WHERE page_id IN (SELECT unnest($ids))",
                totals=self._totals,
                ids=[row["page_id"] for row in rows],
            )
        )
        return [
            Entry(
                self._page(
                    moved.get(row["page_id"], row["namespace_id"]), row["page_title"]
                )._replace(url=to_edits(edits, page=row["page_id"])),
                row["edits"],
            )
            for row in rows
        ]

    def editors(self, rows: Sequence[Row], edits: View) -> list[Entry]:
        """Does the same for a list of editors, leaving out the hidden ones."""
        return [
            Entry(self._editor(row)._replace(url=to_edits(edits, editor=name)), row["edits"])
            for row in rows
            if (name := row["user_text"])
        ]

    def titled(self, title: str) -> Link:
        """Names a page by its whole title."""
        if _HOLDS_ADDRESS.search(title):
            return Link("a page named after an IP address")
        return self._linked(title.replace("_", " "), title)

    def _page(self, namespace: int, name: str | None) -> Link:
        if not name:
            return Link("a page whose title is hidden")
        if namespace in (USER, USER + 1) and re.search(NOBODYS_NAME, name.partition("/")[0]):
            return Link("a page of an editor without an account")
        if namespace and not self._prefixes.get(namespace):
            return Link(f"{self.titled(name).text} (namespace {namespace})")
        return self.titled(f"{self._prefixes[namespace]}:{name}" if namespace else name)

    def _editor(self, row: Row) -> Link:
        if row["editor_kind"] == NO_ACCOUNT:
            return Link("an editor without an account")
        if _HOLDS_ADDRESS.search(name := row["user_text"]):
            return Link("an editor named after an IP address")
        return self._linked(name, f"Special:Contributions/{name}")

    def _linked(self, text: str, title: str) -> Link:
        """Leads to the wiki only if it would read the title as it is written."""
        parsed = self._titles.parse(title)
        if not parsed or parsed.interwiki or not parsed.text.endswith(as_stored(text)):
            return Link(text)
        address = self._article_url.replace("$1", quote(parsed.text, safe=":/"))
        is_fit = address.startswith(("http://", "https://")) and not _HOLDS_ADDRESS.search(address)
        return Link(text, title=parsed.text.replace("_", " "), address=address * is_fit)
