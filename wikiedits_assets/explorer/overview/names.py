"""Names pages and editors in a way that is fit to publish: never by an IP address."""

import re
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlencode

from wikiedits_assets.explorer.answers import Explorer
from wikiedits_assets.explorer.menu import NO_ACCOUNT
from wikiedits_assets.explorer.queries import Row
from wikiedits_assets.explorer.view import View
from wikiedits_assets.mediawiki.editors import NOBODYS_NAME
from wikiedits_assets.mediawiki.namespaces import USER
from wikiedits_assets.tables.namespaces.table import NAMESPACES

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
    """On the wiki, for a report."""


class Entry(NamedTuple):
    """A line of a list."""

    link: Link
    value: int | str

    @property
    def written(self) -> str:
        return self.value if isinstance(self.value, str) else f"{self.value:,}"


def to_edits(view: View, **also: object) -> str:
    """Returns the URL of the list of a view's edits."""
    query = view.url().partition("?")[2]
    return f"/explore/edits?{query}" + "".join(f"&{urlencode({k: v})}" for k, v in also.items())


@dataclass(frozen=True)
class Names:
    prefixes: dict[int, str]

    @classmethod
    def of(cls, explorer: Explorer, wiki: str) -> "Names":
        paths = explorer.lake.open(NAMESPACES).paths((wiki,))
        rows = explorer.sql.read_parquet(NAMESPACES.schema, paths)
        return cls(dict(explorer.sql.rows("SELECT namespace_id, namespace_name FROM $r", r=rows)))

    def page(self, row: Row, edits: View) -> Link:
        """Names a row of a top list, and leads to those of `edits` that are the page's."""
        url = to_edits(edits, page=row["page_id"])
        if not row["page_title"]:
            return Link("a page whose title is hidden", url)
        namespace, name = row["namespace_id"], row["page_title"]
        if namespace in (USER, USER + 1) and re.search(NOBODYS_NAME, name.partition("/")[0]):
            return Link("a page of an editor without an account", url)
        prefix = self.prefixes.get(namespace, "")
        return titled(f"{prefix}:{name}" if prefix else name, url)


def titled(title: str, url: str = "") -> Link:
    """Names a page by its whole title."""
    title = title.replace("_", " ")
    if _HOLDS_ADDRESS.search(title):
        return Link("a page named after an IP address", url)
    return Link(title, url, title)


def editor(row: Row, edits: View) -> Link:
    """Names a row of a top list, and leads to those of `edits` that are the editor's."""
    if not (name := row["user_text"]):
        return Link("a hidden editor")
    url = to_edits(edits, editor=name)
    if row["editor_kind"] == NO_ACCOUNT:
        return Link("an editor without an account", url)
    if _HOLDS_ADDRESS.search(name):
        return Link("an editor named after an IP address", url)
    return Link(name, url, f"Special:Contributions/{name}")
