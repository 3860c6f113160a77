"""Which pages are held at a time: a pure function of the events until then."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from wikiedits_assets.tables.trending_snapshot.rules import (
    GRACE_SECONDS,
    PRUNE_SECONDS,
    PURGE_SECONDS,
    Rules,
)

PageKey = int | str
"""The page's id or, where events have none, its title."""


class Change(NamedTuple):
    time: float
    kind: str
    page_id: int | None
    title: str
    url: str | None = None
    is_article: bool = True
    prior_title: str | None = None
    editor: str | None = None
    is_anonymous: bool = False
    is_bot: bool = False
    is_revert: bool = False
    """By the event's own details or its comment."""
    sha1: str | None = None
    parent_sha1: str | None = None


@dataclass
class Page:
    since: float
    latest: Change
    """Gives the title and address."""
    edits: list[Change] = field(default_factory=list)
    reverts: list[Change] = field(default_factory=list)
    editors: set[str | None] = field(default_factory=set)

    def is_pruned(self, after: float, until: float, rules: Rules) -> bool:
        """Whether a pruning between two times drops it. It only gets slower, so the last tells."""
        pruning = until - until % PRUNE_SECONDS
        age = pruning - self.since
        if pruning < after or age < GRACE_SECONDS:
            return False
        is_waived = (
            rules.waived_at_edits is not None
            and len(self.edits) >= rules.waived_at_edits
            and len(self.editors) >= rules.waived_at_editors
        )
        is_slow = 60 * len(self.edits) < rules.min_edits_per_minute * age
        return age > PURGE_SECONDS or (is_slow and not is_waived)


def held_pages(changes: Iterable[Change], now: float, rules: Rules) -> list[Page]:
    """`changes` are one wiki's, oldest first. A pruning follows the changes of its own second."""
    pages: dict[PageKey, Page] = {}
    hashes: dict[PageKey, set[str | None]] = defaultdict(set)
    last_hash: dict[PageKey, str | None] = {}
    for change in changes:
        key = change.page_id or change.title
        if change.kind == "move" and not change.page_id and change.prior_title in pages:
            pages[key] = pages.pop(change.prior_title)
        if change.kind == "delete" and not change.page_id:  # A polled one may have only the title.
            key = next((k for k, page in pages.items() if page.latest.title == change.title), key)
        page = pages.get(key)
        if (
            change.kind == "delete"
            or not change.is_article
            or (page and page.is_pruned(page.latest.time, change.time - 1e-3, rules))
        ):
            pages.pop(key, None)
            page = None
        if page:
            page.latest = change
        if change.kind not in ("create", "edit") or not change.is_article:
            continue

        parent = change.parent_sha1 or last_hash.get(key)
        is_revert = change.is_revert or (
            change.sha1 not in (None, parent) and change.sha1 in hashes[key]
        )
        hashes[key] |= {change.sha1, parent}
        last_hash[key] = change.sha1
        if not page and not change.is_bot:
            page = pages[key] = Page(since=change.time, latest=change)
        if page and is_revert:
            page.reverts.append(change)  # A bot's too: they are how most vandalism shows.
        elif page and not change.is_bot:
            page.edits.append(change)
            page.editors.add(change.editor)
    return [page for page in pages.values() if not page.is_pruned(page.latest.time, now, rules)]
