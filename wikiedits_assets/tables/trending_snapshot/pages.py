"""Sorts a wiki's changes by page, through moves, deletions and restorations."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple


class Change(NamedTuple):
    time: float
    kind: str
    """An event's kind, or `sighting` for an edit that only shows what the page was then."""
    page_id: int | None
    title: str
    url: str | None = None
    is_article: bool = True
    prior_title: str | None = None
    is_first: bool = False
    """Whether it creates the page, or moves it in from another namespace."""
    editor: str | None = None
    is_anonymous: bool = False
    is_bot: bool = False
    revision_id: int | None = None
    parent_id: int | None = None
    summary: str | None = None
    is_revert: bool = False
    """By the event's own details or its comment."""
    reverted_oldest_id: int | None = None
    reverted_newest_id: int | None = None
    sha1: str | None = None
    parent_sha1: str | None = None
    item: str | None = None
    is_redirect: bool = False

    @property
    def key(self) -> str:
        return page_key(self.page_id, self.title)


def page_key(page_id: int | None, title: str) -> str:
    """The page's id or, where events have none, its title. No title has a #."""
    return f"#{page_id}" if page_id else title


@dataclass
class Page:
    changes: list[Change] = field(default_factory=list)
    """Oldest first."""

    @property
    def latest(self) -> Change:
        """The change that gives the page's title and address."""
        return self.changes[-1]

    @cached_property
    def edits(self) -> list[Change]:
        """Everyone's edits while it was an article, oldest first."""
        return [c for c in self.changes if c.kind in ("create", "edit") and c.is_article]

    @property
    def item(self) -> str | None:
        return next((change.item for change in reversed(self.changes) if change.item), None)

    @property
    def became_article(self) -> float | None:
        """When the oldest of its parts was created or moved in, if the changes tell."""
        first = next(change for change in self.changes if change.is_article)
        return first.time if first.is_first else None

    def key_at(self, time: float) -> str | None:
        return next((change.key for change in reversed(self.changes) if change.time <= time), None)


def articles(changes: Iterable[Change]) -> list[Page]:
    """Returns the articles that exist after one wiki's `changes`, which come oldest first."""
    pages: dict[str, Page] = {}
    deleted: dict[str, list[Change]] = defaultdict(list)
    for change in changes:
        key = _key_of(change, pages)
        if change.kind == "delete":
            # A restoration may leave out revisions, and its event does not say which.
            gone = pages.pop(key, Page()).changes
            deleted[change.title] += (old._replace(summary=None) for old in gone)
            continue
        is_renamed = change.kind == "move" and not change.page_id
        if is_renamed and (moved := pages.pop(change.prior_title or "", None)):
            pages[key] = moved
        page = pages.get(key) or pages.setdefault(key, Page())
        # By title: in a history merge the revisions come back under another page's id.
        if change.kind == "undelete":
            restored = deleted.pop(change.title, [])
            page.changes = sorted(page.changes + restored, key=lambda old: old.time)
        page.changes.append(change)
    return [p for p in pages.values() if p.latest.is_article and not p.latest.is_redirect]


def _key_of(change: Change, pages: dict[str, Page]) -> str:
    """A polled deletion may have only the title of a page whose edits have an id."""
    if change.kind in ("delete", "undelete") and change.key not in pages and not change.page_id:
        return next(
            (k for k, page in pages.items() if page.latest.title == change.title), change.key
        )
    return change.key
