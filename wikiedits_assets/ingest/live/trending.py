"""Brings the trending tables up to the events, and chooses what to ask Wikimedia's APIs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta
from itertools import chain, zip_longest
from math import ceil

from wikiedits_assets.lakehouse.audit import Finding
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.streaming import keep_up
from wikiedits_assets.mediawiki.wikis import project_of
from wikiedits_assets.notices import counted, notices
from wikiedits_assets.tables.edit_events.checkpoint import EventsCheckpoint
from wikiedits_assets.tables.edit_events.following import events_checkpoint, followed
from wikiedits_assets.tables.edit_events.table import EDIT_EVENTS
from wikiedits_assets.tables.trending_entries.recording import RECORDED_EVERY, record
from wikiedits_assets.tables.trending_entries.table import ALL_WIKIS, TRENDING_ENTRIES
from wikiedits_assets.tables.trending_pages.cache import latest_summaries, update_cache
from wikiedits_assets.tables.trending_pages.lookups import (
    EXTRACTS_PER_REQUEST,
    Fetcher,
    Lookup,
    item_lookups,
)
from wikiedits_assets.tables.trending_pages.table import TRENDING_PAGES
from wikiedits_assets.tables.trending_snapshot.lists import RETENTION, Tracked, track, track_through
from wikiedits_assets.tables.trending_snapshot.page_views import ViewCache
from wikiedits_assets.tables.trending_snapshot.snapshot import Lists, listed_until, store_lists
from wikiedits_assets.tables.trending_snapshot.table import TRENDING_SNAPSHOT
from wikiedits_assets.times import in_epoch

SUMMARY_LASTS = timedelta(minutes=10)
"""For a page that has been edited since. Any other's lasts a day."""
REPLAY_FETCHES_FOR_SECONDS = 60
REPLAY_WORK = 4_000_000
"""The most events times steps with which a replay goes through the time before its end."""
_HOUR, _DAY = timedelta(hours=1), timedelta(days=1)


def after_replay(lake: Lakehouse, sql: Session) -> Finding:
    """Makes the lists once it has the items, which count from the start, so `--at` has stories."""
    events, answers = events_checkpoint(lake), []
    with Fetcher(lake) as fetcher:
        if wikis := _joined_wikipedias(lake, events):
            at = max(events.wikis[wiki].watermark for wiki in wikis)
            lookups = item_lookups(lake, sql, wikis, at - RETENTION, at)
            if left := fetcher.fetch(lookups, REPLAY_FETCHES_FOR_SECONDS):
                notices.warning(
                    f"{counted(left, 'batch')} of quieter pages lack their Wikidata items. "
                    "Replay the file again to fetch more."
                )
            answers = [row | {"known_dt": at - RETENTION} for row in fetcher.arrived()]
        update_cache(lake, sql, answers, fetcher.faults)
    record(lake, sql, _unlisted_past(lake, sql, events))
    return from_stored_events(lake, sql)


def from_stored_events(lake: Lakehouse, sql: Session) -> Finding:
    """Stores the lists of each wiki whose watermark has moved, and returns their check."""
    events = events_checkpoint(lake)
    return _publish(lake, sql, events, _tracked(lake, sql, events))


@dataclass
class LiveTrending:
    """Each update stores the answers that have come since the last, and waits for none."""

    lake: Lakehouse
    sql: Session
    views: ViewCache
    fetcher: Fetcher

    def update(self) -> Finding:
        lake, sql, events = self.lake, self.sql, events_checkpoint(self.lake)
        was_idle, answers = self.fetcher.is_idle, self.fetcher.arrived()
        known = [row | {"known_dt": events.wikis[row["wiki_db"]].watermark} for row in answers]
        update_cache(lake, sql, known, self.fetcher.faults.copy())
        tracked = _tracked(lake, sql, events)
        public = [wiki for wiki in followed(lake.settings) if events.is_public(wiki)]
        tracked |= {w: self._with_views(w, tracked[w]) for w in public if w in tracked}
        ranks = _publish(lake, sql, events, tracked)
        if not (was_idle and tracked):
            return ranks
        at, items = tracked[ALL_WIKIS].at, []
        if wikis := _joined_wikipedias(lake, events):
            items = item_lookups(lake, sql, wikis, at - _DAY, at)
        summaries = self._summary_lookups(public, tracked)
        # In turn, so that neither kind starves the other under a low rate limit.
        self.fetcher.start([found for found in chain(*zip_longest(summaries, items)) if found])
        return ranks

    def _with_views(self, wiki: str, tracked: Tracked) -> Tracked:
        # A day's views load some hours after it ends, so stored ones are renewed at noon.
        lists, is_due = Lists.of(tracked).by_period.values(), tracked.at.hour == 12
        titles = [e.title for found in lists for e in found.entries if is_due or e.views is None]
        if not (views := self.views.known(project_of(wiki), titles, tracked.at.date())):
            return tracked
        articles = [
            replace(a, views=views.get(a.page.latest.title, a.views)) for a in tracked.articles
        ]
        return replace(tracked, articles=articles)

    def _summary_lookups(
        self, wikis: list[str], tracked: Mapping[str, Tracked]
    ) -> Iterator[Lookup]:
        """For listed pages, the longest unanswered first."""
        at = tracked[ALL_WIKIS].at
        rows = self.sql.rows(
            "FROM $latest", latest=latest_summaries(self.lake, self.sql, wikis, at)
        )
        asked = {(wiki, page): asked_dt for wiki, page, asked_dt in rows}
        listed = {
            (page.wiki, page.title)
            for state in tracked.values()
            for trending in Lists.of(state).by_period.values()
            for entry in trending.entries
            for page in entry.languages
        }
        due = []
        for article in tracked[ALL_WIKIS].articles:
            wiki, page = article.wiki, article.page.latest
            if wiki in wikis and (wiki, page.title) in listed:
                last = asked.get((wiki, page.key), at - RETENTION)
                edits = article.edits_since(in_epoch(last) + 1e-3)
                # After a revert, the extract may quote the vandalism that it removed.
                is_reverted = any(edit.is_revert for edit in edits)
                if is_reverted or at - last > (SUMMARY_LASTS if edits else _DAY):
                    due.append((last, wiki, page.title, page.page_id))
        lookups: dict[str, Lookup] = {}
        for _, wiki, title, page_id in sorted(due, key=lambda found: found[:3]):
            titles = lookups.setdefault(wiki, Lookup(wiki, "summary", at)).page_ids
            if len(titles) < EXTRACTS_PER_REQUEST:
                titles[title] = page_id
        yield from lookups.values()


def _joined_wikipedias(lake: Lakehouse, events: EventsCheckpoint) -> list[str]:
    """The followed public Wikipedias, if there are several."""
    wikis = [w for w in followed(lake.settings) if w in events.wikis and events.is_wikipedia(w)]
    return wikis if len(wikis) > 1 else []


def _unlisted_past(
    lake: Lakehouse, sql: Session, events: EventsCheckpoint
) -> Iterator[dict[str, Tracked]]:
    """Yields the lists, by name, at steps through the time for which none were made."""
    listed, due = listed_until(lake), _due_wikis(lake, events)
    spans = {
        wiki: (max(listed.get(wiki, events.wikis[wiki].since), until - RETENTION), until)
        for until, wikis in due.items()
        for wiki in wikis
    }
    if not spans or not (times := _steps(lake, min(spans.values())[0], max(due))):
        return
    for tracked in track_through(lake, sql, list(events.wikis), times):
        wikis = [wiki for wiki, (since, until) in spans.items() if since < tracked.at < until]
        lists = {wiki: tracked.of_wiki(wiki) for wiki in wikis}
        is_new_to_all = tracked.at > max(listed.values(), default=datetime.min)
        yield lists | {ALL_WIKIS: tracked} if is_new_to_all else lists


def _steps(lake: Lakehouse, since: datetime, until: datetime) -> list[datetime]:
    """Returns round times between two, as close together as the number of events allows."""
    since, stored = max(since, until - RETENTION), lake.open(EDIT_EVENTS)
    files, paths = stored.planned(()), stored.paths_during("event_dt", since - _DAY, until)
    work = sum(files[path].record_count for path in paths) * ((until - since) / RECORDED_EVERY)
    if (step := RECORDED_EVERY * max(1, ceil(work / REPLAY_WORK))) > _HOUR:
        notices.info("With so many events, the timeline shows only the recording's end.")
        return []
    first = since - (since - datetime.min) % step + step
    return [first + n * step for n in range(ceil((until - first) / step))]


def _due_wikis(lake: Lakehouse, events: EventsCheckpoint) -> dict[datetime, list[str]]:
    """Returns the wikis whose watermark has moved since their last lists, by that watermark."""
    listed, by_watermark = listed_until(lake), defaultdict(list)
    for wiki, progress in events.wikis.items():
        if progress.watermark > listed.get(wiki, datetime.min):
            by_watermark[progress.watermark].append(wiki)
    return by_watermark


def _tracked(lake: Lakehouse, sql: Session, events: EventsCheckpoint) -> dict[str, Tracked]:
    """For each wiki whose watermark has moved, and then for all wikis together."""
    if not (by_watermark := _due_wikis(lake, events)):
        return {}
    newest = max(progress.watermark for progress in events.wikis.values())
    tracked = {ALL_WIKIS: track(lake, sql, list(events.wikis), newest)}
    for at, wikis in by_watermark.items():
        together = tracked[ALL_WIKIS] if at == newest else track(lake, sql, wikis, at)
        tracked |= {wiki: together.of_wiki(wiki) for wiki in wikis}
    return tracked


def _publish(
    lake: Lakehouse, sql: Session, events: EventsCheckpoint, tracked: Mapping[str, Tracked]
) -> Finding:
    lists = {name: Lists.of(state) for name, state in tracked.items() if name != ALL_WIKIS}
    if not (ranks := store_lists(lake, sql, lists)).problem:
        record(lake, sql, [tracked])
    oldest_kept = {
        wiki: datetime.combine(progress.watermark - RETENTION, time())
        for wiki, progress in events.wikis.items()
    }
    for table in (TRENDING_SNAPSHOT, TRENDING_PAGES, TRENDING_ENTRIES):
        keep_up(lake, sql, table, oldest_kept)
    return ranks
