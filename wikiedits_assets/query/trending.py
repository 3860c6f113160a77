"""A trending list with what it rests on, for the web server and the command line."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial

import duckdb
import pyarrow as pa

from resources.errors import UserError
from resources.settings import Settings
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import STRING, STRINGS, TIMESTAMP
from wikiedits_assets.mediawiki.languages import wiki_label
from wikiedits_assets.notices import counted, in_words, notices
from wikiedits_assets.query.liveness import Trouble, in_sentences, troubles
from wikiedits_assets.tables.edit_events.checkpoint import EventsCheckpoint
from wikiedits_assets.tables.edit_events.following import events_checkpoint, followed, is_stale
from wikiedits_assets.tables.trending_entries.announcements import Announcement, announcements
from wikiedits_assets.tables.trending_entries.listings import stored_listings
from wikiedits_assets.tables.trending_entries.table import ALL_WIKIS
from wikiedits_assets.tables.trending_pages.cache import api_faults
from wikiedits_assets.tables.trending_pages.table import TRENDING_PAGES
from wikiedits_assets.tables.trending_snapshot.coverage import ListCoverage, list_coverage
from wikiedits_assets.tables.trending_snapshot.entries import Entry, TrendingList
from wikiedits_assets.tables.trending_snapshot.lists import RETENTION, Tracked, track
from wikiedits_assets.tables.trending_snapshot.table import TRENDING_SNAPSHOT
from wikiedits_assets.times import utc_now

_COLUMNS = "rank, page_id, title, score, edits, reverts, anonymous_edits, editors"
_DETAILS = """views, is_new, updated_dt, raised_by, lowered_by, url,
    first_edit_dt, trend, edit_summaries, description, history_url, diff_url"""
_ROW = pa.schema(
    [
        *TRENDING_SNAPSHOT.schema,
        ("first_edit_dt", TIMESTAMP),
        *((name, STRINGS) for name in ("edit_summaries", "wikis", "titles")),
        *((name, STRING) for name in ("trend", "description", "history_url", "diff_url")),
        ("wikidata_item", STRING),
    ]
)


@dataclass(frozen=True)
class Report:
    trending: TrendingList
    coverage: ListCoverage | None
    """None before the first event."""
    notice: str | None
    """Why the list is empty, or what it lacks."""
    warnings: list[str] = field(default_factory=list)
    """What is wrong with its sources now."""
    is_live: bool = False


NO_EVENTS = Report(TrendingList([], []), None, "No event has arrived yet.")


def label(events: EventsCheckpoint, name: str, briefly: bool = False) -> str:
    """Returns what to call a wiki, or ALL_WIKIS. A private namesake keeps its own name."""
    if name == ALL_WIKIS:
        return "all wikis"
    return wiki_label(name, briefly) if events.is_public(name) else name


def tracked_for(
    lake: Lakehouse,
    sql: Session,
    events: EventsCheckpoint,
    name: str,
    at: datetime | None = None,
    also: Mapping[tuple[str, str], datetime] | None = None,
) -> Tracked | None:
    """`name` is a wiki's, or ALL_WIKIS. The time is by default that of the latest event."""
    if not (latest := latest_event(events, name)):
        return None
    wikis = [wiki for wiki in events.wikis if name in (wiki, ALL_WIKIS)]
    tracked = track(lake, sql, wikis, at or latest, also)
    if at and at < latest and tracked.articles:
        pages = {(article.wiki, article.page.latest.key): at for article in tracked.articles}
        tracked = tracked.shown_as_in(track(lake, sql, wikis, latest, pages))
    return tracked if name == ALL_WIKIS else tracked.of_wiki(name)


def latest_event(events: EventsCheckpoint, name: str) -> datetime | None:
    own = (progress for wiki, progress in events.wikis.items() if name in (wiki, ALL_WIKIS))
    return max((progress.watermark for progress in own), default=None)


def announced(
    lake: Lakehouse, sql: Session, events: EventsCheckpoint, name: str, hours: int
) -> list[Announcement]:
    """Returns the stories that were on a list in its last week, the newest first."""
    if not (latest := latest_event(events, name)):
        return []
    if not (listings := stored_listings(lake, sql, [name], latest - RETENTION)[name, hours]):
        return []
    pages = dict.fromkeys(
        (page.key for listing in listings for page in listing.pages),
        min(listing.entered_dt for listing in listings),
    )
    tracked = tracked_for(lake, sql, events, name, also=pages)
    assert tracked
    return announcements(tracked, hours, listings)


def report_on(
    settings: Settings,
    events: EventsCheckpoint,
    name: str,
    tracked: Tracked | None,
    hours: int,
    present: Sequence[Trouble] | None,
) -> Report:
    """`present` has the troubles of now, and is None for a list of a chosen time."""
    own = [trouble for trouble in present or () if name in (trouble.wiki, ALL_WIKIS)]
    warnings = in_sentences(own, partial(label, events))
    if not tracked:
        return replace(NO_EVENTS, warnings=warnings)
    trending, wikis = tracked.list_for(hours), [name]
    if name == ALL_WIKIS:
        wikis = _expected_wikis(settings, events, tracked.at - timedelta(hours=hours))
    coverage = list_coverage(events, wikis, tracked.at, hours, settings.event_retention_days)
    notice = coverage.caveat(partial(label, events))
    if trending.gone:
        gone = f"Left out: {counted(trending.gone, 'page')} since deleted, or no longer an article."
        notice = f"{notice} {gone}" if notice else gone
    if not trending.entries and not notice:
        least = min(rules.min_edits_to_list for rules in tracked.rules.values())
        notice = (
            "The only busy pages are held back."
            if trending.passed_over
            else f"No article has had {least} edits in quick succession in this period."
        )
    is_followed = present is not None and not set(wikis).isdisjoint(followed(settings))
    is_arriving = is_followed and all(trouble.kind == "page_api" for trouble in own)
    return Report(trending, coverage, notice, warnings, is_arriving and coverage.is_complete)


def _expected_wikis(settings: Settings, events: EventsCheckpoint, since: datetime) -> list[str]:
    """Old recordings' wikis are not missed, nor are the followed ones while none has events."""
    wanted = set(followed(settings))
    recent = {wiki for wiki, progress in events.wikis.items() if progress.watermark > since}
    return sorted((recent | wanted if recent & wanted else recent) or events.wikis)


def trending_rows(
    lake: Lakehouse, sql: Session, name: str | None, hours: int, at: datetime | None, briefly: bool
) -> duckdb.DuckDBPyRelation:
    events = events_checkpoint(lake)
    name = _chosen(lake.settings, events, name)
    tracked = tracked_for(lake, sql, events, name, at)
    assert tracked
    present = troubles(lake.settings, events, api_faults(lake.open(TRENDING_PAGES)))
    report = report_on(lake.settings, events, name, tracked, hours, None if at else present)
    for warning in report.warnings:
        notices.warning(warning)
    if not at and is_stale(age := utc_now() - tracked.at):
        notices.warning(f"This list is {in_words(age)} old: {tracked.at:%F %R} UTC.")
    if report.notice:
        notices.warning(("" if report.trending.entries else "Nothing is listed. ") + report.notice)
    for page, reason in report.trending.passed_over:
        notices.info(f"Busy, but not trending: {page.title!r} ({reason}).")

    why = "array_to_string(raised_by || lowered_by, '; ') AS why"
    columns = f"{_COLUMNS}, {f'trend, {why}' if briefly else _DETAILS}"
    if name == ALL_WIKIS:
        languages = "array_to_string(wikis, ' ') AS wikis"
        brief = f"rank, title, {languages}, score, edits, reverts, editors, trend, {why}"
        columns = brief if briefly else f"{columns}, wikidata_item, wikis, titles"
    rows = sql.from_arrow(pa.Table.from_pylist(list(map(_row, report.trending.entries)), _ROW))
    return sql.result(f"SELECT {columns} FROM $entries ORDER BY rank", entries=rows)


def _chosen(settings: Settings, events: EventsCheckpoint, name: str | None) -> str:
    if not (wikis := events.wikis):
        raise UserError("The lake has no events yet. Run wikiedits up, or replay a recording.")
    obvious = [wiki for wiki in followed(settings) if wiki in wikis] or list(wikis)
    name = name or (obvious[0] if len(obvious) == 1 else None)
    if not name or name not in (*wikis, ALL_WIKIS):
        problem = f"The lake has no events of {name}." if name else "Name a wiki, or add --all."
        raise UserError(f"{problem} It has those of {', '.join(sorted(wikis))}.")
    return name


def _row(entry: Entry) -> dict[str, object]:
    return entry.as_row() | {
        "description": entry.summary and entry.summary.description,
        "wikis": [page.wiki for page in entry.languages],
        "titles": [page.title for page in entry.languages],
    }
