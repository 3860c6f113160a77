"""Sorts a wiki's changes by page, through moves, deletions and restorations."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple


class Change(NamedTuple):
    time: float
    kind: str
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

    @property
    def key(self) -> str:
        return page_key(self.page_id, self.title)


def page_key(page_id: int | None, title: str) -> str:
    """The page's id or, where events have none, its title. No title has a #."""
    return f"#{page_id}" if page_id else title


@dataclass
class Page:
    latest: Change
    """Gives the title and address."""
    edits: list[Change] = field(default_factory=list)
    """Everyone's, oldest first."""
    became_article: float | None = None

    def absorb(self, other: "Page") -> None:
        self.edits = sorted(self.edits + other.edits, key=lambda edit: edit.time)
        self.became_article = other.became_article if other.edits else self.became_article


def articles(changes: Iterable[Change]) -> list[Page]:
    """Those that exist after one wiki's `changes`, which come oldest first."""
    pages: dict[str, Page] = {}
    deleted: dict[str, Page] = {}
    for change in changes:
        key = _key_of(change, pages)
        if change.kind == "delete":
            if page := pages.pop(key, None):
                # A restoration may leave out revisions, and its event does not say which.
                page.edits = [edit._replace(summary=None) for edit in page.edits]
                deleted[change.title] = page
            continue
        is_renamed = change.kind == "move" and not change.page_id
        if is_renamed and (moved := pages.pop(change.prior_title or "", None)):
            pages[key] = moved
        if not change.is_article:
            pages.pop(key, None)
            continue
        page = pages.setdefault(key, Page(change))
        page.latest = change
        if change.is_first:
            page.became_article = change.time
        if change.kind in ("create", "edit"):
            page.edits.append(change)
        # By title: in a history merge the revisions come back under another page's id.
        elif change.kind == "undelete" and (restored := deleted.pop(change.title, None)):
            page.absorb(restored)
    return list(pages.values())


def _key_of(change: Change, pages: dict[str, Page]) -> str:
    """A polled deletion may have only the title of a page whose edits have an id."""
    if change.kind in ("delete", "undelete") and change.key not in pages and not change.page_id:
        return next(
            (k for k, page in pages.items() if page.latest.title == change.title), change.key
        )
    return change.key
