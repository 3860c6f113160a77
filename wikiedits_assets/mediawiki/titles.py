"""Page titles: their namespaces, and how MediaWiki spells them."""

import html.entities
import re
import unicodedata
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc

from wikiedits_assets.mediawiki.interwikis import Interwikis

MEDIA, SPECIAL, FILE, TEMPLATE, CATEGORY = -2, -1, 6, 10, 14
_SUBJECTS = {"User": 2, "Project": 4, "File": 6, "Image": 6, "MediaWiki": 8, "Template": 10}
_SUBJECTS |= {"Help": 12, "Category": 14}

_MAX_BYTES = 255
_ENTITY = re.compile(r"&#?\w{1,32};")
_DIRECTION_MARKS = re.compile("[\u200e\u200f\u202a-\u202e]")
_SPACES = re.compile("[ _\xa0\u1680\u180e\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]+")
_ILLEGAL = re.compile(
    r"[\x00-\x1f\x7f\ufffd\[\]{}<>|]|%[0-9A-Fa-f]{2}|&\w+;|~~~|^:|(?:^|/)\.\.?(?:/|$)"
)
_WITH_DOTTED_I = ("az", "kaa", "kk", "tr")


class Title(NamedTuple):
    """A page, on this wiki or another."""

    namespace: int
    text: str
    """As `page_title` is spelt: with the wiki's own prefix, and underscores for spaces."""
    interwiki: str = ""
    """The prefix of another wiki, with which `text` then begins."""


def unescaped(text: str) -> str:
    """Decodes HTML entities. Unlike a browser, MediaWiki requires their semicolon."""
    return _ENTITY.sub(_character, text) if "&" in text else text


def _character(entity: re.Match[str]) -> str:
    is_known = entity[0][1] == "#" or entity[0][1:] in html.entities.html5
    return html.unescape(entity[0]) if is_known else entity[0]


def canonical_namespaces(site_name: str | None) -> dict[str, int]:
    """By default the project namespace is called after the site."""
    subjects = {site_name.replace(" ", "_"): 4} | _SUBJECTS if site_name else _SUBJECTS
    talk = {f"{name}_talk": key + 1 for name, key in subjects.items()}
    return {"Media": MEDIA, "Special": SPECIAL, "Talk": 1} | subjects | talk


@dataclass(frozen=True)
class Titles:
    """One wiki's rules. Titles have underscores for spaces."""

    namespaces: dict[str, int]
    case_sensitive: frozenset[int]
    """Namespaces whose titles may begin with a small letter."""
    interwikis: Interwikis = field(default_factory=Interwikis)
    language: str = ""

    def namespace_of(self, title: str) -> int:
        prefix, colon, _ = title.partition(":")
        return self.namespaces.get(prefix, 0) if colon else 0

    def split(self, title: str) -> tuple[int, str]:
        """For example, `User talk:A b` gives (3, "A_b"). Canonical names count too."""
        prefix, colon, rest = (title := title.strip(" ").replace(" ", "_")).partition(":")
        namespace, _ = self._by_any_name.get(prefix.lower() + colon, (0, ""))
        return namespace, rest if namespace else title

    def parse(self, written: str, namespace: int = 0) -> Title | None:
        """Returns the page that a link or a user means, or None if no page can have that title.

        For example, `talk:frog pond#Size` is `Talk:Frog_pond`. `namespace` is that of a title
        with no prefix.
        """
        name = unescaped(unquote(written) if "%" in written else written)
        if not name.isascii():
            name = _DIRECTION_MARKS.sub("", unicodedata.normalize("NFC", name))
        name = _SPACES.sub("_", name.partition("#")[0]).strip("_")
        if len(name) > 2 * _MAX_BYTES:
            return None
        if name.startswith(":"):
            namespace, name = 0, name[1:].lstrip("_")
        while ":" in name:
            prefix, _, rest = name.partition(":")
            prefix, rest = prefix.rstrip("_").lower(), rest.lstrip("_")
            if known := self._by_any_name.get(f"{prefix}:"):
                namespace, name = known[0], rest
            elif prefix in self.interwikis.own:
                namespace, name = 0, rest
                continue
            elif prefix in self.interwikis.languages or prefix in self.interwikis.others:
                rest = rest.removeprefix(":").lstrip("_")
                return None if _ILLEGAL.search(rest) else Title(0, f"{prefix}:{rest}", prefix)
            break
        if not name or _ILLEGAL.search(name) or len(name.encode()) > _MAX_BYTES:
            return None
        if namespace not in self.case_sensitive:
            name = self._capital(name[0]) + name[1:]
        return Title(namespace, self.prefixes.get(namespace, "") + name)

    def linked_by(self, written: str) -> str | None:
        """Returns just the spelling that `parse` gives."""
        return title.text if (title := self.parse(written)) else None

    def localized(self, titles: pa.StringArray) -> pa.StringArray:
        """With the wiki's own prefix for a canonical one, which Wikimedia's export may use."""
        for name in canonical_namespaces(None).keys() - self.namespaces.keys():
            _, local = self._by_any_name[f"{name.lower()}:"]
            if (is_canonical := pc.starts_with(titles, f"{name}:")).true_count:
                respelt = pc.utf8_replace_slice(titles, 0, len(name) + 1, local)
                titles = pc.if_else(is_canonical, respelt, titles)
        return titles

    def _capital(self, letter: str) -> str:
        if letter == "i" and self.language in _WITH_DOTTED_I:
            return "\u0130"
        # Title case leaves Georgian alone, as wikis do. They also keep ß, which has two capitals.
        return capital if len(capital := letter.title()) == 1 else letter

    @cached_property
    def prefixes(self) -> dict[int, str]:
        """Maps each namespace to the first of its names, which is the wiki's own."""
        names = [*self.namespaces.items(), *canonical_namespaces(None).items()]
        return {key: f"{name}:" for name, key in reversed(names)}

    @cached_property
    def _by_any_name(self) -> dict[str, tuple[int, str]]:
        return {
            f"{name.lower()}:": (key, self.prefixes[key])
            for name, key in (canonical_namespaces(None) | self.namespaces).items()
        }
