"""Names pages and editors in a way that is fit to publish: never by an IP address."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from wikiedits_assets.explorer.answers import Explorer
from wikiedits_assets.explorer.queries.query import Row
from wikiedits_assets.explorer.views.links import as_chart
from wikiedits_assets.explorer.views.menu import FILTERS, NO_ACCOUNT, label_of
from wikiedits_assets.explorer.views.view import View
from wikiedits_assets.mediawiki.editors import NOBODYS_NAME
from wikiedits_assets.mediawiki.namespaces import USER, as_stored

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


def to_edits(view: View, name: str = "", value: object = None) -> str:
    """Returns the URL of the list of a view's edits, or of those with one value of a filter."""
    view = view.narrowed(FILTERS[name], label_of(value)) if name else view
    return as_chart(view, "edits").url()


class Names:
    """Makes the links to one wiki's pages and editors."""

    def __init__(self, explorer: Explorer, wiki: str) -> None:
        self._site = explorer.site(wiki)

    def pages(self, rows: Sequence[Row], edits: View) -> list[Entry]:
        """Names the rows of a top list, each leading to those of `edits` that are its own."""
        return [
            Entry(
                self._page(row)._replace(url=to_edits(edits, "page", row["page_id"])), row["edits"]
            )
            for row in rows
        ]

    def editors(self, rows: Sequence[Row], edits: View) -> list[Entry]:
        """Does the same for a list of editors, leaving out the hidden ones."""
        return [
            Entry(self._editor(row)._replace(url=to_edits(edits, "editor", name)), row["edits"])
            for row in rows
            if (name := row["user_text"])
        ]

    def titled(self, title: str) -> Link:
        """Names a page by its whole title."""
        if _HOLDS_ADDRESS.search(title):
            return Link("a page named after an IP address")
        return self._linked(title.replace("_", " "), title)

    def _page(self, row: Row) -> Link:
        namespace, name = row["namespace_id"], row["page_title"]
        if not name:
            return Link("a page whose title is hidden")
        if namespace in (USER, USER + 1) and re.search(NOBODYS_NAME, name.partition("/")[0]):
            return Link(self._site.page_title(namespace, "(no account)"))
        return self.titled(self._site.page_title(namespace, name))

    def _editor(self, row: Row) -> Link:
        if row["editor_kind"] == NO_ACCOUNT:
            return Link("an editor without an account")
        if _HOLDS_ADDRESS.search(name := row["user_text"]):
            return Link("an editor named after an IP address")
        return self._linked(name, f"Special:Contributions/{name}")

    def _linked(self, text: str, title: str) -> Link:
        """Leads to the wiki only if it would read the title as it is written."""
        parsed = self._site.titles.parse(title)
        if not parsed or parsed.interwiki or not parsed.text.endswith(as_stored(text)):
            return Link(text)
        address = self._site.url(parsed.text)
        is_fit = not _HOLDS_ADDRESS.search(address)
        return Link(text, title=parsed.text.replace("_", " "), address=address * is_fit)
