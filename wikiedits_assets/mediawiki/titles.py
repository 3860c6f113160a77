"""Page titles: their namespaces, and how MediaWiki spells them."""

import html
import re
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc

_SUBJECTS = {"User": 2, "Project": 4, "File": 6, "Image": 6, "MediaWiki": 8, "Template": 10}
_SUBJECTS |= {"Help": 12, "Category": 14}


def canonical_namespaces(site_name: str | None) -> dict[str, int]:
    """By default the project namespace is called after the site."""
    subjects = {site_name.replace(" ", "_"): 4} | _SUBJECTS if site_name else _SUBJECTS
    return {"Talk": 1} | subjects | {f"{name}_talk": key + 1 for name, key in subjects.items()}


@dataclass(frozen=True)
class Titles:
    """One wiki's rules. Titles have underscores for spaces."""

    namespaces: dict[str, int]
    case_sensitive: frozenset[int]
    """Namespaces whose titles may begin with a small letter."""

    def namespace_of(self, title: str) -> int:
        prefix, colon, _ = title.partition(":")
        return self.namespaces.get(prefix, 0) if colon else 0

    def split(self, title: str) -> tuple[int, str]:
        """For example, `User talk:A b` gives (3, "A_b"). Canonical names count too."""
        prefix, colon, rest = (title := title.strip(" ").replace(" ", "_")).partition(":")
        namespace, _ = self._by_any_name.get(prefix.lower() + colon, (0, ""))
        return namespace, rest if namespace else title

    def linked_by(self, link: str) -> str | None:
        """For example, `talk:frog pond#Size` links to `Talk:Frog_pond`."""
        title = re.sub(r"[\s_]+", "_", html.unescape(unquote(link)).partition("#")[0]).strip("_")
        title = title.removeprefix(":").lstrip("_")
        prefix, colon, rest = title.partition(":")
        namespace, prefix = self._by_any_name.get(prefix.rstrip("_").lower() + colon, (0, ""))
        name = rest.lstrip("_") if namespace else title
        if namespace not in self.case_sensitive:
            name = name[:1].upper() + name[1:]
        return prefix + name if name else None

    def localized(self, titles: pa.StringArray) -> pa.StringArray:
        """With the wiki's own prefix for a canonical one, which Wikimedia's export may use."""
        for name in canonical_namespaces(None).keys() - self.namespaces.keys():
            _, local = self._by_any_name[f"{name.lower()}:"]
            if (is_canonical := pc.starts_with(titles, f"{name}:")).true_count:
                respelt = pc.utf8_replace_slice(titles, 0, len(name) + 1, local)
                titles = pc.if_else(is_canonical, respelt, titles)
        return titles

    @cached_property
    def _by_any_name(self) -> dict[str, tuple[int, str]]:
        local = {key: name for name, key in reversed(self.namespaces.items())}
        return {
            f"{name.lower()}:": (key, f"{local.get(key, name)}:")
            for name, key in (canonical_namespaces(None) | self.namespaces).items()
        }
