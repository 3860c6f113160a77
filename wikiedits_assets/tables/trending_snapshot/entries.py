"""A trending list, and what each of its entries says."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from statistics import fmean
from typing import Literal

from resources.errors import UserError
from wikiedits_assets.tables.trending_pages.table import Summary
from wikiedits_assets.tables.trending_snapshot.pages import Change
from wikiedits_assets.tables.trending_snapshot.reverts import Edit
from wikiedits_assets.tables.trending_snapshot.rules import PURGE_SECONDS
from wikiedits_assets.tables.trending_snapshot.score import Activity, objection, score
from wikiedits_assets.tables.trending_snapshot.stories import Article, Story
from wikiedits_assets.times import from_epoch, in_epoch

MAX_ENTRIES = 20
MAX_HELD_BACK = 5
MAX_HOURS = 24
MAX_SUMMARIES = 3
SPARKLINE_SLICES = 20
_QUARTER = SPARKLINE_SLICES // 4

Trend = Literal["new", "climbing", "steady", "fading"]


@dataclass(frozen=True)
class Language:
    """One wiki's page of a story."""

    wiki: str
    page_id: int | None
    title: str
    url: str | None
    edits: int
    editors: int
    history_url: str | None
    diff_url: str | None
    """Shows all of the period's edits together."""
    summary: Summary | None
    edit_summaries: list[str]
    """The latest first."""
    article: Article = field(compare=False, repr=False)


@dataclass(frozen=True)
class Entry:
    rank: int
    score: float
    edits: int
    reverts: int
    anonymous_edits: int
    editors: int
    views: int | None
    is_new: bool
    first_edit_dt: datetime
    updated_dt: datetime
    raised_by: list[str]
    lowered_by: list[str]
    sparkline: list[int]
    """Edits in equal slices of the period."""
    trend: Trend
    summary: Summary | None
    """That of the busiest page which has one."""
    wikidata_item: str | None
    languages: list[Language]
    """The one with most edits first. It gives the story its title."""

    @property
    def title(self) -> str:
        return self.languages[0].title

    def as_row(self) -> dict[str, object]:
        return vars(self.languages[0]) | vars(self) | {"wiki_db": self.languages[0].wiki}


@dataclass(frozen=True)
class HeldBack:
    """A busy story that is not news."""

    page: Language
    reason: str
    changes: int
    first_edit_dt: datetime


@dataclass(frozen=True)
class TrendingList:
    entries: list[Entry]
    held_back: list[HeldBack]
    """The busiest first."""
    gone: int = 0
    """How many stories are left out, as no page of theirs is an article any longer."""

    @property
    def passed_over(self) -> list[tuple[Language, str]]:
        """The few held-back pages that are shown, each with the reason."""
        return [(story.page, story.reason) for story in self.held_back[:MAX_HELD_BACK]]


def trending_list(stories: Iterable[Story], at: datetime, hours: int) -> TrendingList:
    if not 1 <= hours <= MAX_HOURS:
        raise UserError(f"The period must be a whole number of hours from 1 to {MAX_HOURS}.")
    now, entries, objected = in_epoch(at), [], []
    start = now - hours * 3600
    for story in (story for story in stories if story.may_be_listed(start)):
        edits = [edit for edit in story.edits if edit.change.time > start]
        reverts = sum(edit.is_revert for edit in edits)
        if max(reverts, len(edits) - reverts) < story.rules.min_edits_to_list:
            continue
        articles = _by_edits(story.articles, since := edits[0].change.time)
        activity = _activity(edits, articles, now)
        if reason := objection(activity, story.rules.min_edits_to_list):
            page = _language(articles[0], since)
            objected.append(HeldBack(page, reason, len(edits), from_epoch(since)))
        else:
            entries.append(_entry(edits, articles, activity, now, hours))
    entries.sort(key=lambda e: (-e.score, -e.edits, e.title, e.languages[0].wiki))
    objected.sort(key=lambda story: (-story.changes, story.page.title))
    ranked = [
        replace(entry, rank=rank, languages=[p for p in entry.languages if not p.article.is_gone])
        for rank, entry in enumerate(entries[:MAX_ENTRIES], start=1)
    ]
    return TrendingList(
        [entry for entry in ranked if entry.languages],
        [story for story in objected if not story.page.article.is_gone],
        sum(not entry.languages for entry in ranked),
    )


def _surviving(edits: Iterable[Edit]) -> list[Change]:
    return [edit.change for edit in edits if edit.survives]


def _by_edits(articles: Sequence[Article], since: float) -> list[Article]:
    """Those with a surviving edit, the busiest first. A fight may have none, but needs a title."""
    edits = [(len(_surviving(article.edits_since(since))), article) for article in articles]
    edits.sort(key=lambda found: (-found[0], -len(found[1].edits), found[1].wiki))
    return [article for count, article in edits if count] or [edits[0][1]]


def _activity(edits: Sequence[Edit], articles: Sequence[Article], now: float) -> Activity:
    surviving = _surviving(edits)
    # Wikimedia's accounts are global, so one name is one editor in every language.
    editors = Counter(change.editor for change in surviving)
    views = [article.views for article in articles if article.views is not None]
    return Activity(
        edits_by_editor=list(editors.values()),
        anonymous_edits=sum(change.is_anonymous for change in surviving),
        reverts=sum(edit.is_revert for edit in edits),
        mean_age_hours=fmean([now - change.time for change in surviving] or [0]) / 3600,
        views=sum(views) if views else None,
        reverted_edits=sum(edit.is_undone and not edit.is_revert for edit in edits),
        undisputed_editors=len(editors.keys() - {e.change.editor for e in edits if e.is_undone}),
    )


def _entry(
    edits: Sequence[Edit], articles: Sequence[Article], activity: Activity, now: float, hours: int
) -> Entry:
    surviving, result, since = _surviving(edits), score(activity, hours), edits[0].change.time
    slices = Counter(int((now - c.time) * SPARKLINE_SLICES / (hours * 3600)) for c in surviving)
    sparkline = [slices[back] for back in reversed(range(SPARKLINE_SLICES))]
    became_article = articles[0].page.became_article
    return Entry(
        rank=0,
        score=result.value,
        edits=activity.edits,
        reverts=activity.reverts,
        anonymous_edits=activity.anonymous_edits,
        editors=len(activity.edits_by_editor),
        views=activity.views,
        is_new=became_article is not None and now - became_article <= PURGE_SECONDS,
        first_edit_dt=from_epoch(surviving[0].time),
        updated_dt=from_epoch(surviving[-1].time),
        raised_by=result.raised_by,
        lowered_by=result.lowered_by,
        sparkline=sparkline,
        trend=_trend(sparkline),
        summary=next((a.summary for a in articles if a.summary and not a.is_gone), None),
        wikidata_item=articles[0].item,
        languages=[_language(article, since) for article in articles],
    )


def _trend(sparkline: Sequence[int]) -> Trend:
    """By the edits of the period's last quarter, against those of the quarter before."""
    last, before = sum(sparkline[-_QUARTER:]), sum(sparkline[-2 * _QUARTER : -_QUARTER])
    if last == sum(sparkline):
        return "new"
    if last >= max(1.25 * before, before + 2):
        return "climbing"
    return "fading" if 2 * last <= before else "steady"


def _latest_distinct(summaries: Iterable[str | None]) -> list[str]:
    found: list[str] = []
    for summary in filter(None, summaries):
        if (text := _without_markup(summary)) and text not in found:
            found.append(text)
        if len(found) == MAX_SUMMARIES:
            break
    return found


def _without_markup(summary: str) -> str:
    """`/* Life */ add [[Rome|the city]]` reads `Life: add the city`."""
    text = re.sub(r"\[\[(?:[^\[\]|]*\|)?([^\[\]]*)\]\]", r"\1", summary)
    return re.sub(r"/\*(.*?)\*/", lambda section: f"{section[1].strip()}:", text).strip(": ")


def _language(article: Article, since: float) -> Language:
    latest, surviving = article.page.latest, _surviving(article.edits_since(since))
    url = article.url
    query = url and f"{url}{'&' if '?' in url else '?'}"
    # A new page has no parent, so its diff starts at its first revision.
    old = surviving and (surviving[0].parent_id or surviving[0].revision_id)
    new = surviving and surviving[-1].revision_id
    summaries = (change.summary for change in reversed(surviving))
    return Language(
        wiki=article.wiki,
        page_id=latest.page_id,
        title=latest.title,
        url=url,
        edits=len(surviving),
        editors=len({change.editor for change in surviving}),
        history_url=query and f"{query}action=history",
        diff_url=f"{query}diff={new}&oldid={old}" if query and old and new else None,
        summary=article.summary,
        edit_summaries=_latest_distinct(summaries),
        article=article,
    )
