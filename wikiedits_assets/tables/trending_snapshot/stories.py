"""A story is one page, or the pages in several languages that share a Wikidata item."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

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
    """Whether it was deleted after the list's time. The wiki then shows no edit summaries."""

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


@dataclass(frozen=True, eq=False)
class Story:
    articles: list[Article]
    edits: list[Edit]
    """Those that the tracker holds, oldest first. There may be none."""
    rules: Rules


def stories_of(articles: Iterable[Article], now: float, rules: Mapping[str, Rules]) -> list[Story]:
    """Each is tracked as one page would be, by the rules of the wiki that has most of its edits."""
    groups: dict[object, list[Article]] = defaultdict(list)
    for article in articles:
        groups[article.item or (article.wiki, article.page.latest.key)].append(article)
    stories = []
    for group in groups.values():
        leading = rules[min(group, key=lambda a: (-len(a.edits), a.wiki)).wiki]
        edits = sorted((e for article in group for e in article.edits), key=lambda e: e.change.time)
        stories.append(Story(group, held_edits(edits, now, leading), leading))
    return stories
