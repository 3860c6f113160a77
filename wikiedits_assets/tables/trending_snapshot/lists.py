"""The trending lists at any time, worked out from edit_events and what is cached of the pages."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta
from functools import cache, cached_property, partial
from itertools import groupby, starmap
from operator import itemgetter
from typing import Self
from urllib.parse import quote

import pyarrow as pa

from resources.errors import UserError
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import BIGINT, BOOLEAN, STRING
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.tables.edit_events.following import events_checkpoint, events_during
from wikiedits_assets.tables.trending_pages.cache import known_items, known_summaries
from wikiedits_assets.tables.trending_snapshot.entries import TrendingList, trending_list
from wikiedits_assets.tables.trending_snapshot.pace import edits_per_minute
from wikiedits_assets.tables.trending_snapshot.pages import Change, Page, articles, page_key
from wikiedits_assets.tables.trending_snapshot.rules import RULE_SETS, Rules
from wikiedits_assets.tables.trending_snapshot.stories import Article, Story, stories_of
from wikiedits_assets.tables.trending_snapshot.table import TRENDING_SNAPSHOT
from wikiedits_assets.times import FIRST_WIKI_EDIT, in_epoch, tomorrow

RETENTION = timedelta(days=7)
"""How long lists, the feeds' entries and the APIs' answers are kept."""
_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Tracked:
    """The tracker's state for one or more wikis, which gives their list for any period."""

    at: datetime
    articles: list[Article]
    rules: Mapping[str, Rules]

    @cached_property
    def stories(self) -> list[Story]:
        return stories_of(self.articles, in_epoch(self.at), self.rules)

    @cached_property
    def list_for(self) -> Callable[[int], TrendingList]:
        """Takes the period in hours."""
        return cache(partial(trending_list, self.stories, self.at))

    @cached_property
    def _by_key(self) -> Mapping[tuple[str, str], list[Article]]:
        """The articles, under their wiki and each key that they have had."""
        found = defaultdict(list)
        for article in self.articles:
            for key in set(starmap(page_key, {(c.page_id, c.title) for c in article.page.changes})):
                found[article.wiki, key].append(article)
        return found

    def article(self, wiki: str, key: str, then: datetime) -> Article | None:
        """Finds what a page has become. A title may have passed to another page since `then`."""
        for article in self._by_key.get((wiki, key), ()):
            if key.startswith("#") or article.page.key_at(in_epoch(then)) == key:
                return article
        return None

    def shown_as_in(self, present: Self) -> Self:
        """Gives each page its present title, so that the past shows nothing that was taken down."""
        shown = [
            then.shown_as(present.article(then.wiki, then.page.latest.key, self.at))
            for then in self.articles
        ]
        return replace(self, articles=shown)

    def of_wiki(self, wiki: str) -> Self:
        """Two of a wiki's pages can have had one item in turn. Here each stands alone."""
        own = [replace(a, item=None) if a.item else a for a in self.articles if a.wiki == wiki]
        return self if own == self.articles else replace(self, articles=own)


def track(
    lake: Lakehouse,
    sql: Session,
    wikis: Sequence[str],
    at: datetime,
    also: Mapping[tuple[str, str], datetime] | None = None,
) -> Tracked:
    """Returns the tracker's state at a time.

    `also` has pages to follow however quiet they are: by wiki and key, when each was on a list.
    They change no list.
    """
    return next(track_through(lake, sql, wikis, [at], also))


def track_through(
    lake: Lakehouse,
    sql: Session,
    wikis: Sequence[str],
    times: Sequence[datetime],
    also: Mapping[tuple[str, str], datetime] | None = None,
) -> Iterator[Tracked]:
    """Yields the state at each of the rising `times`, from one reading of the tables."""
    first, last = times[0], times[-1]
    if first < FIRST_WIKI_EDIT:
        raise UserError(f"No wiki had edits on {first.date()}.")
    if last > tomorrow():
        raise UserError(f"{last.date()} is still to come.")
    also = also or {}
    oldest = _tracked_since(min([first, *also.values()]))
    events, checkpoint = events_during(lake, sql, oldest, last), events_checkpoint(lake)
    rule_set = RULE_SETS[lake.settings.trending_rules]
    rules = {
        at: {wiki: rule_set.for_pace(pace) for wiki, pace in paces.items()}
        for at, paces in edits_per_minute(lake, sql, events, wikis, times).items()
    }
    min_edits = [min(rules[at][wiki].min_edits_to_list for at in times) for wiki in wikis]
    views, summaries = _stored_views(lake, sql, last), known_summaries(lake, sql, wikis, last)
    rows = sql.each_row(
        sql_beside(__file__, "changes.sql"),
        events=events,
        wikis=sql.from_arrow(
            pa.table(
                {
                    "wiki_db": pa.array(wikis, STRING),
                    "min_edits": pa.array(min_edits, BIGINT),
                    "is_joined": pa.array(map(checkpoint.is_wikipedia, wikis), BOOLEAN),
                }
            )
        ),
        items=known_items(lake, sql, wikis, last),
        also=sql.from_arrow(
            pa.table(
                {
                    "wiki_db": pa.array([wiki for wiki, _ in also], STRING),
                    "page": pa.array([key for _, key in also], STRING),
                }
            )
        ),
        oldest=oldest,
        since=_tracked_since(first),
        now=last,
        day_ago=first - _DAY - timedelta(minutes=1),
    )
    changes = {
        wiki: [Change._make(row[1:]) for row in own] for wiki, own in groupby(rows, itemgetter(0))
    }

    def described(wiki: str, page: Page) -> Article:
        latest = page.latest
        if not latest.url and checkpoint.is_public(wiki):
            url = f"https://{checkpoint.domain(wiki)}/wiki/{quote(latest.title)}"
            page.changes[-1] = latest._replace(url=url)
        known = views.get((wiki, latest.title)), summaries.get((wiki, latest.key))
        return Article(wiki, page, page.item, *known)

    # From one time to the next most pages are unchanged, and keep what was worked out of them.
    found: dict[tuple[str, Change, int], Article] = {}
    for at in times:
        since, until = in_epoch(oldest if also else _tracked_since(at)), in_epoch(at)
        pages = {
            (wiki, page.latest, len(page.changes)): page
            for wiki, own in changes.items()
            for page in articles(change for change in own if since <= change.time <= until)
        }
        found = {key: found.get(key) or described(key[0], page) for key, page in pages.items()}
        yield Tracked(at, list(found.values()), rules[at])


def _tracked_since(at: datetime) -> datetime:
    """Returns a midnight, so that the proposal's rules purge daily a page that never slows."""
    return datetime.combine(at - 2 * _DAY, time())


def _stored_views(lake: Lakehouse, sql: Session, at: datetime) -> dict[tuple[str, str], int]:
    """As the snapshots of the hour before had them, so that no reader needs the network."""
    since = at - timedelta(hours=1)
    paths = lake.open(TRENDING_SNAPSHOT).paths_during("snapshot_dt", since, at)
    rows = sql.rows(
        """SELECT wiki_db, title, max_by(views, snapshot_dt) FROM $snapshots
        WHERE snapshot_dt BETWEEN $since AND $now AND views IS NOT NULL GROUP BY ALL""",
        snapshots=sql.read_parquet(TRENDING_SNAPSHOT.schema, paths),
        since=since,
        now=at,
    )
    return {(wiki, title): views for wiki, title, views in rows}
