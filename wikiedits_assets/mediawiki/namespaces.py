"""A wiki's namespaces."""

from collections.abc import Iterable
from typing import NamedTuple

from wikiedits_assets.mediawiki.titles import Titles, canonical_namespaces

USER = 2
NAME_IN_TITLE = "substring(page_title, if(page_namespace_id = 0, 0, strpos(page_title, ':')) + 1)"
"""SQL for a title without its namespace's prefix."""


class Namespace(NamedTuple):
    id: int
    name: str
    canonical_name: str | None
    aliases: list[str] | None
    is_content: bool | None


def namespaces_of_dump(titles: Titles) -> list[Namespace]:
    """A dump gives only local names. The rest is what holds on every wiki."""
    canonical = _names(canonical_namespaces(None))
    return [
        Namespace(number, name, canonical.get(number), None, number == 0 or None)
        for number, name in sorted(_names(titles.namespaces).items())
    ]


def titles_under(namespaces: Iterable[Namespace]) -> Titles:
    """Rules that know each of their names."""
    ids = {
        as_stored(name): space.id
        for space in namespaces
        for name in (space.name, space.canonical_name, *(space.aliases or ()))
        if name
    }
    return Titles(ids, case_sensitive=frozenset())


def as_stored(title: str) -> str:
    return title.strip(" ").replace(" ", "_")


def without_prefix(namespace: int, title: str) -> str:
    return as_stored(title.partition(":")[2] if namespace else title)


def _names(ids_by_name: dict[str, int]) -> dict[int, str]:
    """Of two names for one namespace, the first."""
    return {0: ""} | {key: name.replace("_", " ") for name, key in reversed(ids_by_name.items())}
