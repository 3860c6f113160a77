"""The trending lists at any time, worked out from edit_events and what is cached of the pages."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta
from functools import cache, cached_property, partial
from itertools import groupby
from operator import itemgetter
from typing import Self
from urllib.parse import quote

import pyarrow as pa

from resources.errors import UserError
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import BIGINT, STRING
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.tables.edit_events.following import events_checkpoint, events_during
from wikiedits_assets.tables.trending_pages.cache import known_items, known_summaries, usable_rows
from wikiedits_assets.tables.trending_snapshot.entries import TrendingList, trending_list
from wikiedits_assets.tables.trending_snapshot.pace import edits_per_minute
from wikiedits_assets.tables.trending_snapshot.pages import Change, Page, articles
from wikiedits_assets.tables.trending_snapshot.rules import RULE_SETS, Rules
from wikiedits_assets.tables.trending_snapshot.stories import Article, Story, held_stories
from wikiedits_assets.tables.trending_snapshot.table import TRENDING_SNAPSHOT
from wikiedits_assets.times import FIRST_WIKI_EDIT, in_epoch

_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Tracked:
    """The tracker's state for one or more wikis, which gives their list for any period."""

    at: datetime
    articles: list[Article]
    rules: Mapping[str, Rules]

    @cached_property
    def stories(self) -> list[Story]:
        return held_stories(self.articles, in_epoch(self.at), self.rules)

    @cached_property
    def list_for(self) -> Callable[[int], TrendingList]:
        """Takes the period in hours."""
        return cache(partial(trending_list, self.stories, self.at))

    def of_wiki(self, wiki: str) -> Self:
        """Two of a wiki's pages can have had one item in turn. Here each stands alone."""
        own = [replace(article, item=None) for article in self.articles if article.wiki == wiki]
        return replace(self, articles=own)


def track(lake: Lakehouse, sql: Session, wikis: Sequence[str], at: datetime) -> Tracked:
    if at < FIRST_WIKI_EDIT:
        raise UserError(f"No wiki had edits on {at.date()}.")
    # From a midnight, so that the proposal's rules still purge once a day a page that never slows.
    since, day_ago = datetime.combine(at - 2 * _DAY, time()), at - _DAY - timedelta(minutes=1)
    events, cached = events_during(lake, sql, since, at), usable_rows(lake, sql, wikis, at)
    paces = edits_per_minute(lake, sql, events, wikis, at)
    rules = {wiki: RULE_SETS[lake.settings.trending_rules].for_pace(paces[wiki]) for wiki in wikis}
    min_edits = [rules[wiki].min_edits_to_list for wiki in wikis]
    thresholds = {"wiki_db": pa.array(wikis, STRING), "min_edits": pa.array(min_edits, BIGINT)}
    shared = sql.materialize(
        sql_beside(__file__, "shared_items.sql"),
        events=events,
        items=known_items(sql, cached),
        day_ago=day_ago,
        now=at,
        min_edits=min(min_edits),
    )
    items = {(wiki, page): item for wiki, page, item in sql.rows("FROM $shared", shared=shared)}
    views, summaries = _stored_views(lake, sql, at), known_summaries(sql, cached)
    checkpoint = events_checkpoint(lake)
    changes = sql.each_row(
        sql_beside(__file__, "changes.sql"),
        events=events,
        wikis=sql.from_arrow(pa.table(thresholds)),
        shared=shared,
        since=since,
        now=at,
        day_ago=day_ago,
    )

    def described(wiki: str, page: Page) -> Article:
        # Without ids, a page that has just moved is known only by an earlier title.
        keys = ((wiki, change.key) for change in [page.latest, *reversed(page.edits)])
        item = next((items[key] for key in keys if key in items), None)
        title = wiki, page.latest.title
        if not page.latest.url and checkpoint.is_public(wiki):
            url = f"https://{checkpoint.domain(wiki)}/wiki/{quote(page.latest.title)}"
            page.latest = page.latest._replace(url=url)
        return Article(wiki, page, item, views.get(title), summaries.get((wiki, page.latest.key)))

    found = [
        described(wiki, page)
        for wiki, rows in groupby(changes, itemgetter(0))
        for page in articles(Change._make(row[1:]) for row in rows)
    ]
    return Tracked(at, found, rules)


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
