"""What names mean in one wiki's text."""

import re
from functools import lru_cache

from wikiedits_assets.mediawiki.site import Site
from wikiedits_assets.mediawiki.titles import FILE, TEMPLATE, Title, Titles
from wikiedits_assets.mediawiki.wikitext.urls import SCHEME

_REMEMBERED = 2**16
_FILE_NAME = re.compile(
    r"[\s:]*+[^:/]{2,30}:(.+\.(?:jpe?g|png|gif|svg|tiff?|webp|pdf|djvu|og[gav]|webm|mp[34]|wav)\s*)",
    re.IGNORECASE,
)
_USUAL_VARIABLE = re.compile(
    r"[!=]|(?:CURRENT|LOCAL|REVISION|NUMBEROF)[A-Z0-9]++|[A-Z]*PAGENAMEE?|PAGEID|PAGELANGUAGE"
    r"|(?:NAME|TALK|SUBJECT|ARTICLE)SPACE(?:E|NUMBER)?|SITENAME|SERVER(?:NAME)?"
    r"|(?:SCRIPT|STYLE|ARTICLE)PATH|CONTENTLANG(?:UAGE)?|DIR(?:ECTION)?MARK"
)
_MODIFIER = re.compile(r"(?:safesubst|msgnw|msg|raw):", re.IGNORECASE)
_USUALLY_WITH_SUBPAGES = (2, 4, 8, 10, 12)


class Dialect:
    """A wiki's rules for reading its text. It remembers the names that it has read."""

    def __init__(self, titles: Titles, site: Site) -> None:
        self.titles, self.site = titles, site
        self._magic_words = frozenset(
            word.lower() if word.endswith(":") else word for word in site.magic_words or ()
        )
        self.linked = lru_cache(_REMEMBERED)(self._linked)
        self.transcluded = lru_cache(_REMEMBERED)(self._transcluded)

    def __reduce__(self) -> tuple[type["Dialect"], tuple[Titles, Site]]:
        return Dialect, (self.titles, self.site)

    def is_file(self, target: str) -> bool:
        """Says whether a link shows a file, and does not just lead to its page."""
        title = self.linked(target)
        return title is not None and title.namespace == FILE and not is_forced(target)

    def is_language(self, title: Title) -> bool:
        return title.interwiki in self.titles.interwikis.languages

    def has_subpages(self, namespace: int) -> bool:
        if self.site.with_subpages is None:
            return namespace % 2 == 1 or namespace in _USUALLY_WITH_SUBPAGES
        return namespace in self.site.with_subpages

    def _linked(self, target: str) -> Title | None:
        """Returns the page that `[[target]]` names."""
        if SCHEME.match(target.lstrip()) or not (title := self.titles.parse(target)):
            return None
        # A dump lists no aliases, and older pages are full of one for files, such as Bild.
        is_unknown = self.site.magic_words is None and not (title.namespace or title.interwiki)
        if is_unknown and ":" in title.text and (file := _FILE_NAME.fullmatch(target)):
            return self.titles.parse(f"File:{file[1]}")
        return title

    def _transcluded(self, name: str) -> Title | None:
        """Returns the page that `{{name}}` names, or None for a variable or a parser function."""
        if modifier := _MODIFIER.match(name := name.strip()):
            name = name[modifier.end() :]
        title = self.titles.parse(name, TEMPLATE)
        return None if not title or title.interwiki or self._is_magic(name) else title

    def _is_magic(self, name: str) -> bool:
        prefix, colon, _ = name.partition(":")
        if self.site.magic_words is not None:
            return (
                f"{prefix.lower()}:" if colon else name
            ) in self._magic_words or prefix == "subst"
        if not colon:
            return bool(_USUAL_VARIABLE.fullmatch(name))
        # Parser functions are written in one case in every language, as lc and SORTIERUNG are.
        return (prefix.islower() or prefix.isupper()) and not self.titles.split(name)[0]


def is_forced(target: str) -> bool:
    """Says whether a colon makes an ordinary link of one to a category, a file or a language."""
    return target.lstrip().startswith(":")
