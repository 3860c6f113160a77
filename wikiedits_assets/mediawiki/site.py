"""What a wiki's settings mean for its titles, links and addresses."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Self
from urllib.parse import quote

from pydantic import BaseModel

from wikiedits_assets.mediawiki.interwikis import Interwikis, usual_interwikis
from wikiedits_assets.mediawiki.namespaces import Namespace, titles_under
from wikiedits_assets.mediawiki.titles import Titles
from wikiedits_assets.mediawiki.wikis import language_of

KEPT_IN_URLS = ";@$!*(),/:"
"""The signs that MediaWiki does not escape in a page's address."""
_OF_WIKTIONARIES = (0, 1, *range(4, 8), *range(10, 16), *range(100, 120), 828, 829)
"""Their case-sensitive namespaces: all but those of users and of the interface."""


class Site(BaseModel, frozen=True):
    """A wiki's settings. None is for what its sources have not said: only the API says all."""

    article_url: str | None = None
    """A page's address, with $1 for its title."""
    language: str | None = None
    case_sensitive: tuple[int, ...] | None = None
    """The namespaces whose titles may begin with a small letter."""
    with_subpages: tuple[int, ...] | None = None
    interwikis: Interwikis | None = None
    magic_words: tuple[str, ...] | None = None
    """The variables and parser functions, which are written as templates are. A function ends
    with its colon.
    """

    def with_defaults(self, wikimedia_domain: str | None) -> Self:
        """Fills in what the domain of one of Wikimedia's wikis tells, and the usual prefixes."""
        domain = wikimedia_domain or ""
        usual = {
            "article_url": f"https://{domain}/wiki/$1" if domain else None,
            "language": language_of(domain),
            "case_sensitive": _OF_WIKTIONARIES if domain.endswith(".wiktionary.org") else (),
            "interwikis": usual_interwikis(domain),
        }
        unknown = {name: value for name, value in usual.items() if getattr(self, name) is None}
        return self.model_copy(update=unknown)

    def url_of(self, title: str) -> str | None:
        """Returns the address of the page with this `page_title`, if the wiki's is known."""
        return self.article_url and self.article_url.replace("$1", quote(title, KEPT_IN_URLS))

    def titles(self, namespaces: Iterable[Namespace]) -> Titles:
        return replace(
            titles_under(namespaces),
            case_sensitive=frozenset(self.case_sensitive or ()),
            interwikis=self.interwikis or Interwikis(),
            language=self.language or "",
        )


def article_url_of(main_page: str) -> str | None:
    """Returns the address of any page, from the main page's, which a dump gives as its base."""
    host, _, path = main_page.partition("//")[2].partition("/")
    if not host or not main_page.startswith(("http://", "https://")):
        return None
    start = main_page.removesuffix(path)
    for mark in ("title=", "wiki/", "index.php/"):  # The main page's title may have a slash.
        if mark in path:
            return f"{start}{path.partition(mark)[0]}{mark}$1"
    return f"{start}{path[: path.rfind('/') + 1]}$1"
