"""How a wiki calls itself and its namespaces, and where its own pages are."""

from dataclasses import dataclass

from wikiedits_assets.explorer.views.menu import UNKNOWN
from wikiedits_assets.mediawiki.origin import Origin
from wikiedits_assets.mediawiki.site import Site
from wikiedits_assets.mediawiki.titles import Titles
from wikiedits_assets.mediawiki.wikis import wikimedia_domain


@dataclass(frozen=True)
class WikiSite:
    wiki: str
    origin: Origin
    settings: Site
    titles: Titles

    @property
    def title(self) -> str:
        """Its name. One of Wikimedia's goes by its domain, as hundreds are called Wikipedia."""
        domain = wikimedia_domain(self.wiki)
        is_wikimedia = self.origin.host in (domain, None)
        return domain if domain and is_wikimedia else self.origin.title or self.wiki

    def page_title(self, namespace: int | None, name: str | None) -> str:
        """Returns a page's whole title, with the name that the wiki gives its namespace."""
        prefix = self.titles.prefixes.get(namespace, f"Namespace {namespace}:") if namespace else ""
        return (prefix + (name or UNKNOWN)).replace("_", " ")

    def change_url(self, revision_id: int) -> str:
        return self.url(f"Special:Diff/{revision_id}")

    def page_url(self, page_id: str) -> str:
        return self.url(f"Special:Redirect/page/{page_id}")

    def url(self, title: str) -> str:
        """Returns the address of a page. It is empty if unknown, or not on the web."""
        url = self.settings.url_of(title) or ""
        return url if url.startswith(("https://", "http://")) else ""
