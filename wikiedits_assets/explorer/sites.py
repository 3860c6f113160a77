"""How a wiki calls itself and its namespaces, and where its own pages are."""

from dataclasses import dataclass

from wikiedits_assets.explorer.views.menu import STANDARD_NAMESPACES, UNKNOWN
from wikiedits_assets.mediawiki.origin import Origin
from wikiedits_assets.mediawiki.wikis import wikimedia_domain


@dataclass(frozen=True)
class WikiSite:
    wiki: str
    origin: Origin
    article_url: str | None
    namespaces: dict[int, str]

    @property
    def title(self) -> str:
        """Its name. One of Wikimedia's goes by its domain, as hundreds are called Wikipedia."""
        domain = wikimedia_domain(self.wiki)
        is_wikimedia = self.origin.host in (domain, None)
        return domain if domain and is_wikimedia else self.origin.title or self.wiki

    def page_title(self, namespace: int | None, name: str | None) -> str:
        """Returns a page's whole title, with the name that the wiki gives its namespace."""
        name = (name or UNKNOWN).replace("_", " ")
        if not namespace:
            return name
        standard = STANDARD_NAMESPACES.get(namespace, f"Namespace {namespace}")
        return f"{self.namespaces.get(namespace) or standard}:{name}"

    def change_url(self, revision_id: int) -> str:
        return self.url(f"Special:Diff/{revision_id}")

    def page_url(self, page_id: str) -> str:
        return self.url(f"Special:Redirect/page/{page_id}")

    def url(self, title: str) -> str:
        """Returns the address of an escaped title. It is empty if unknown, or not on the web."""
        pattern = self.article_url or ""
        return pattern.replace("$1", title) if pattern.startswith(("https://", "http://")) else ""
