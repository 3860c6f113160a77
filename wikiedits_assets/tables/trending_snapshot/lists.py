"""A wiki's trending lists at any time, worked out from edit_events."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, time, timedelta
from statistics import fmean

from resources.errors import UserError
from wikiedits_assets.lakehouse.duckdb_session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.tables.coverage import Coverage, latest_partitions
from wikiedits_assets.tables.edit_events.table import EDIT_EVENTS
from wikiedits_assets.tables.edit_hourly.table import EDIT_HOURLY
from wikiedits_assets.tables.trending_snapshot.rules import RULE_SETS, Rules
from wikiedits_assets.tables.trending_snapshot.score import Activity, objection, score
from wikiedits_assets.tables.trending_snapshot.table import TRENDING_SNAPSHOT, Entry
from wikiedits_assets.tables.trending_snapshot.tracker import Change, Page, held_pages
from wikiedits_assets.times import in_utc

MAX_ENTRIES = 20
MAX_HOURS = 24
SPARKLINE_SLICES = 20
_DAY = timedelta(days=1)


@dataclass(frozen=True)
class TrendingList:
    entries: list[Entry]
    passed_over: list[tuple[Entry, str]]
    """Busy pages that are not news, each with the reason."""


@dataclass(frozen=True)
class Tracked:
    """The tracker's state, which gives the list for any period."""

    at: datetime
    pages: list[Page]
    rules: Rules
    views: Mapping[str, int] = field(default_factory=dict)

    def list_for(self, hours: int) -> TrendingList:
        if not 1 <= hours <= MAX_HOURS:
            raise UserError(f"The period must be a whole number of hours from 1 to {MAX_HOURS}.")
        scored = [found for page in self.pages if (found := self._entry(page, hours))]
        scored.sort(key=lambda found: (-found[0].score, -found[0].edits, found[0].title))
        listed = [entry for entry, reason in scored if not reason][:MAX_ENTRIES]
        objected = [(entry, reason) for entry, reason in scored if reason]
        return TrendingList(
            [replace(entry, rank=rank) for rank, entry in enumerate(listed, start=1)],
            sorted(objected, key=lambda found: -found[0].edits - found[0].reverts)[:5],
        )

    def _entry(self, page: Page, hours: int) -> tuple[Entry, str | None] | None:
        now, period = self.at.replace(tzinfo=UTC).timestamp(), hours * 3600
        edits = [edit for edit in page.edits if edit.time > now - period]
        if len(edits) < self.rules.min_edits_to_list:
            return None
        activity = Activity(
            edits_by_editor=list(Counter(edit.editor for edit in edits).values()),
            anonymous_edits=sum(edit.is_anonymous for edit in edits),
            reverts=sum(revert.time > now - period for revert in page.reverts),
            mean_age_hours=fmean(now - edit.time for edit in edits) / 3600,
            views=self.views.get(page.latest.title),
        )
        result, url = score(activity, hours), page.latest.url
        slices = Counter(int((now - edit.time) * SPARKLINE_SLICES / period) for edit in edits)
        entry = Entry(
            rank=0,
            page_id=page.latest.page_id,
            title=page.latest.title,
            score=result.value,
            edits=len(edits),
            reverts=activity.reverts,
            anonymous_edits=activity.anonymous_edits,
            editors=len(activity.edits_by_editor),
            views=activity.views,
            is_new=page.edits[0].kind == "create",
            updated_dt=in_utc(datetime.fromtimestamp(edits[-1].time, UTC)),
            raised_by=result.raised_by,
            lowered_by=result.lowered_by,
            url=url if url and url.startswith(("https://", "http://")) else None,
            sparkline=[slices[back] for back in reversed(range(SPARKLINE_SLICES))],
        )
        return entry, objection(activity)


def track(lake: Lakehouse, sql: Session, wiki: str, at: datetime) -> Tracked:
    # From a midnight, so that a page which is never dropped is still purged once a day.
    since = datetime.combine(at - 2 * _DAY, time())
    sql.register_parquet(
        "events", EDIT_EVENTS.schema, lake.open(EDIT_EVENTS).paths_during("event_dt", since, at)
    )
    rules = RULE_SETS[lake.settings.trending_rules].for_pace(_edits_per_minute(lake, sql, wiki, at))
    rows = sql.each_row(
        sql_beside(__file__, "changes.sql"),
        wiki=wiki,
        since=since,
        now=at,
        day_ago=at - _DAY - timedelta(minutes=1),
        min_edits=rules.min_edits_to_list,
    )
    pages = held_pages(map(Change._make, rows), at.replace(tzinfo=UTC).timestamp(), rules)
    return Tracked(at, pages, rules, _stored_views(lake, sql, wiki, at))


def _edits_per_minute(lake: Lakehouse, sql: Session, wiki: str, at: datetime) -> float:
    """People's edits to articles: in edit_hourly's last 30 days, else the last day's events."""
    stored = lake.open(EDIT_HOURLY)
    for partition in latest_partitions(stored):
        coverage = Coverage.stored_in(stored)[partition] if partition.wiki == wiki else None
        if (
            coverage
            and (end := coverage.complete_until)
            and (coverage.is_whole or coverage.source == "tsv")
        ):
            sql.register_parquet("by_hour", EDIT_HOURLY.schema, stored.paths(partition))
            edits = sql.value(
                "SELECT sum(edit_count) FROM by_hour WHERE ts >= $since AND ts < $until "
                "AND namespace_is_content AND user_is_bot IS NOT true",
                since=str(end - 30 * _DAY),
                until=str(end),
            )
            if edits:
                return float(edits) / (30 * 24 * 60)
    edits, first = sql.row(
        "SELECT count(*), min(event_dt) FROM events WHERE wiki_db = $wiki "
        "AND event_dt BETWEEN $since AND $now AND event_kind IN ('create', 'edit') "
        "AND page_is_content AND user_is_bot IS NOT true",
        wiki=wiki,
        since=at - _DAY,
        now=at,
    )
    return float(edits / max(10, (at - (first or at)) / timedelta(minutes=1)))


def _stored_views(lake: Lakehouse, sql: Session, wiki: str, at: datetime) -> dict[str, int]:
    """As the snapshots of the hour before had them, so that no reader needs the network."""
    since = at - timedelta(hours=1)
    paths = lake.open(TRENDING_SNAPSHOT).paths_during("snapshot_dt", since, at)
    sql.register_parquet("snapshots", TRENDING_SNAPSHOT.schema, paths)
    query = """SELECT title, max_by(views, snapshot_dt) FROM snapshots WHERE wiki_db = $wiki
        AND snapshot_dt BETWEEN $since AND $now AND views IS NOT NULL GROUP BY title"""
    return dict(sql.rows(query, wiki=wiki, since=since, now=at))
