"""A story is one page, or the pages in several languages that share a Wikidata item."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from wikiedits_assets.tables.trending_pages.table import Summary
from wikiedits_assets.tables.trending_snapshot.pages import Page
from wikiedits_assets.tables.trending_snapshot.reverts import Edit, with_reverts
from wikiedits_assets.tables.trending_snapshot.rules import Rules
from wikiedits_assets.tables.trending_snapshot.tracker import held_edits


@dataclass(frozen=True, eq=False)
class Article:
    """A page, with what is known of it besides its events."""

    wiki: str
    page: Page
    item: str | None = None
    views: int | None = None
    summary: Summary | None = None
    is_gone: bool = False
    """Whether it has ceased to be an article since the list's time. It counts, but is not shown."""

    @property
    def title(self) -> str:
        return self.page.latest.title

    @property
    def url(self) -> str | None:
        url = self.page.latest.url
        return url if url and url.startswith(("https://", "http://")) else None

    @cached_property
    def edits(self) -> list[Edit]:
        return with_reverts(self.page.edits)

    def edits_since(self, time: float) -> list[Edit]:
        return [edit for edit in self.edits if edit.change.time >= time]

    def shown_as(self, present: Self | None) -> Self:
        """Returns it with its own edits, but with the title and description that it has now."""
        if not present:
            return replace(self, is_gone=True)
        changes, latest = self.page.changes, present.page.latest
        # The summaries are still there unless the page was deleted, and restored.
        if any(c.kind == "undelete" and c.time > changes[-1].time for c in present.page.changes):
            changes = [change._replace(summary=None) for change in changes]
        page = Page([*changes, latest._replace(kind="sighting")])
        return replace(self, page=page, summary=present.summary or self.summary)


@dataclass(frozen=True, eq=False)
class Story:
    articles: list[Article]
    now: float
    rules: Rules

    @cached_property
    def edits(self) -> list[Edit]:
        """Those that the tracker holds, oldest first. There may be none."""
        edits = (edit for article in self.articles for edit in article.edits)
        return held_edits(sorted(edits, key=lambda edit: edit.change.time), self.now, self.rules)

    def may_be_listed(self, since: float) -> bool:
        """Whether enough edits came after a time. It is quick, and rules out most stories."""
        least = self.rules.min_edits_to_list
        latest = (edit for article in self.articles for edit in article.edits[-least:])
        return sum(edit.change.time > since for edit in latest) >= least


def stories_of(articles: Iterable[Article], now: float, rules: Mapping[str, Rules]) -> list[Story]:
    """Each is tracked as one page would be, by the rules of the wiki that has most of its edits."""
    groups: dict[object, list[Article]] = defaultdict(list)
    for article in articles:
        groups[article.item or article].append(article)
    return [
        Story(group, now, rules[min(group, key=lambda a: (-len(a.edits), a.wiki)).wiki])
        for group in groups.values()
    ]
