"""The trending lists as the server holds them: worked out again only when the tables change."""

import asyncio
import hashlib
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import TypeVar

from fastapi import Response

from resources.settings import load_settings
from wikiedits_assets.inputs.wiki_options import Refusal, refusals
from wikiedits_assets.query.liveness import Trouble, troubles
from wikiedits_assets.query.published import PublishedLake
from wikiedits_assets.query.trending import Report, announced, report_on, tracked_for
from wikiedits_assets.tables.edit_events.checkpoint import EventsCheckpoint
from wikiedits_assets.tables.edit_events.following import followed
from wikiedits_assets.tables.edit_events.table import EDIT_EVENTS
from wikiedits_assets.tables.trending_entries.announcements import Announcement
from wikiedits_assets.tables.trending_entries.listings import ListKey
from wikiedits_assets.tables.trending_entries.table import ALL_WIKIS, TRENDING_ENTRIES
from wikiedits_assets.tables.trending_pages.cache import api_faults
from wikiedits_assets.tables.trending_pages.table import TRENDING_PAGES
from wikiedits_assets.tables.trending_snapshot.lists import Tracked
from wikiedits_assets.tables.trending_snapshot.table import TRENDING_SNAPSHOT
from wikiedits_assets.web.trending.bodies import json_body

SECONDS_BETWEEN_LOOKS = 1
PROFILE = "https://www.mediawiki.org/wiki/Specs/trending-feed/0.5.0"
_TABLES = (EDIT_EVENTS, TRENDING_PAGES, TRENDING_SNAPSHOT, TRENDING_ENTRIES)

Value = TypeVar("Value")


@dataclass(frozen=True)
class Answer:
    report: Report
    etag: str
    whole: Response
    unchanged: Response


@dataclass
class State:
    """All that was worked out from one version of the tables."""

    version: object = None
    checkpoint: EventsCheckpoint = field(default_factory=EventsCheckpoint)
    wikis: dict[str, str] = field(default_factory=dict)
    """By name, and by domain."""
    default_wiki: str = "enwiki"
    troubles: list[Trouble] = field(default_factory=list)
    tracked: dict[str, Tracked | None] = field(default_factory=dict)
    answers: dict[ListKey, Answer] = field(default_factory=dict)
    announced: dict[ListKey, list[Announcement]] = field(default_factory=dict)

    def is_public(self, name: str) -> bool:
        """The list of all wikis is as private as any of them."""
        wikis = self.wikis.values() if name == ALL_WIKIS else [name]
        return all(map(self.checkpoint.is_public, wikis))

    def headers(self, name: str, body: bytes) -> dict[str, str]:
        is_public = self.is_public(name)
        headers = {
            "etag": f'"{hashlib.sha256(body).hexdigest()[:32]}"',
            "cache-control": f"{'public' if is_public else 'private'}, max-age=5",
        }
        if is_public:
            headers |= {"access-control-allow-origin": "*", "access-control-expose-headers": "etag"}
        return headers


class Feed:
    def __init__(self, lake: PublishedLake) -> None:
        self._lake, self.settings = lake, lake.settings
        self._state, self._looked = State(), float("-inf")
        # Two, so that the live lists never wait behind a week of the past.
        self._busy, self._busy_with_the_past = asyncio.Lock(), asyncio.Lock()

    def refusals(self) -> dict[str, Refusal]:
        shows = self._lake.publication.shows
        return {wiki: why for wiki, why in refusals(self._lake).items() if shows(wiki)}

    async def state(self) -> State:
        """While one request looks for news, the others get what is there."""
        waited = time.monotonic() - self._looked
        is_long_overdue = waited > 5 * SECONDS_BETWEEN_LOOKS
        if waited > SECONDS_BETWEEN_LOOKS and (is_long_overdue or not self._busy.locked()):
            async with self._busy:
                if time.monotonic() - self._looked > SECONDS_BETWEEN_LOOKS:
                    self._state = await asyncio.to_thread(self._look)
                    self._looked = time.monotonic()
        return self._state

    async def answer(
        self, state: State, name: str, hours: int, at: datetime | None = None
    ) -> Answer:
        """Returns the list of now, or of the time `at`. Only that of now is kept."""
        if at:
            async with self._busy_with_the_past:
                return await asyncio.to_thread(self._work_out, state, name, hours, at)
        return state.answers.get((name, hours)) or await _once(
            self._busy, state.answers, (name, hours), partial(self._work_out, state)
        )

    async def announced(self, state: State, name: str, hours: int) -> list[Announcement]:
        work = partial(self._announced, state)
        return await _once(self._busy_with_the_past, state.announced, (name, hours), work)

    def _look(self) -> State:
        # A wiki may have been followed since.
        self.settings = self._lake.publication.narrowed(load_settings(self._lake.home))
        wanted, stored = followed(self.settings), list(map(self._lake.open, _TABLES))
        checkpoint = EventsCheckpoint.stored_in(stored[0])
        # A source that falls silent changes no table.
        present = troubles(self.settings, checkpoint, api_faults(stored[1]))
        version = wanted, present, [table.iceberg.metadata_location for table in stored]
        if version == self._state.version:
            return self._state
        names = sorted({*wanted, *checkpoint.wikis})
        by_domain = {domain: wiki for wiki in names if (domain := checkpoint.domain(wiki))}
        # English Wikipedia, as in the retired service, unless only others have events.
        default = min(
            names,
            key=lambda w: (w not in checkpoint.wikis, w != "enwiki", w not in wanted),
            default="enwiki",
        )
        wikis = by_domain | {wiki: wiki for wiki in names}
        return State(version, checkpoint, wikis, default, present)

    def _work_out(self, state: State, name: str, hours: int, at: datetime | None = None) -> Answer:
        tracked, present = ({}, None) if at else (state.tracked, state.troubles)
        if name not in tracked:
            with self._lake.publication.open(self.settings) as (lake, sql):
                tracked[name] = tracked_for(lake, sql, state.checkpoint, name, at)
        report = report_on(self.settings, state.checkpoint, name, tracked[name], hours, present)
        body = json_body(report, as_stories=name == ALL_WIKIS)
        profile = "" if name == ALL_WIKIS else f'; profile="{PROFILE}"'
        headers = state.headers(name, body)
        headers["content-type"] = f"application/json; charset=utf-8{profile}"
        whole, unchanged = Response(body, headers=headers), Response(None, 304, headers)
        return Answer(report, headers["etag"], whole, unchanged)

    def _announced(self, state: State, name: str, hours: int) -> list[Announcement]:
        with self._lake.publication.open(self.settings) as (lake, sql):
            return announced(lake, sql, state.checkpoint, name, hours)


async def _once(
    busy: asyncio.Lock, cache: dict[ListKey, Value], key: ListKey, work: Callable[[str, int], Value]
) -> Value:
    async with busy:
        if key not in cache:
            cache[key] = await asyncio.to_thread(work, *key)
    return cache[key]
