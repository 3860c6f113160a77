"""The trending lists as the server holds them: worked out again only when the tables change."""

import asyncio
import hashlib
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from fastapi import Response

from resources.settings import load_settings
from wikiedits_assets.inputs.wiki_options import Refusal, refusals
from wikiedits_assets.query.published import PublishedLake
from wikiedits_assets.query.trending import NO_EVENTS, Report, report_on, tracked_for
from wikiedits_assets.tables.edit_events.checkpoint import EventsCheckpoint
from wikiedits_assets.tables.edit_events.following import followed
from wikiedits_assets.tables.edit_events.table import EDIT_EVENTS
from wikiedits_assets.tables.trending_entries.announcements import Announcement, announcements
from wikiedits_assets.tables.trending_entries.table import ALL_WIKIS, TRENDING_ENTRIES
from wikiedits_assets.tables.trending_pages.table import TRENDING_PAGES
from wikiedits_assets.tables.trending_snapshot.lists import Tracked
from wikiedits_assets.tables.trending_snapshot.table import TRENDING_SNAPSHOT
from wikiedits_assets.web.trending_json import json_body

SECONDS_BETWEEN_LOOKS = 1
PROFILE = "https://www.mediawiki.org/wiki/Specs/trending-feed/0.5.0"
_TABLES = (EDIT_EVENTS, TRENDING_SNAPSHOT, TRENDING_PAGES, TRENDING_ENTRIES)

ListKey = tuple[str, int]
"""A wiki's name or ALL_WIKIS, and the period in hours."""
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
        self._busy = asyncio.Lock()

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

    async def answer(self, state: State, name: str, hours: int) -> Answer:
        return state.answers.get((name, hours)) or await self._once(
            state.answers, (name, hours), partial(self._work_out, state)
        )

    async def announced(self, state: State, name: str, hours: int) -> list[Announcement]:
        return await self._once(state.announced, (name, hours), self._read_announcements)

    async def _once(
        self, cache: dict[ListKey, Value], key: ListKey, work: Callable[[str, int], Value]
    ) -> Value:
        async with self._busy:
            if key not in cache:
                cache[key] = await asyncio.to_thread(work, *key)
        return cache[key]

    def _look(self) -> State:
        # A wiki may have been followed since.
        self.settings = self._lake.publication.narrowed(load_settings(self._lake.home))
        wanted, stored = followed(self.settings), list(map(self._lake.open, _TABLES))
        version = wanted, [table.iceberg.metadata_location for table in stored]
        if version == self._state.version:
            return self._state
        checkpoint = EventsCheckpoint.stored_in(stored[0])
        names = sorted({*wanted, *checkpoint.wikis})
        by_domain = {domain: wiki for wiki in names if (domain := checkpoint.domain(wiki))}
        # English Wikipedia, as in the retired service, unless only others have events.
        default = min(
            names,
            key=lambda w: (w not in checkpoint.wikis, w != "enwiki", w not in wanted),
            default="enwiki",
        )
        return State(version, checkpoint, by_domain | {wiki: wiki for wiki in names}, default)

    def _work_out(self, state: State, name: str, hours: int) -> Answer:
        if name not in state.tracked:
            with self._lake.publication.open(self.settings) as (lake, sql):
                state.tracked[name] = tracked_for(lake, sql, state.checkpoint, name)
        report = NO_EVENTS
        if tracked := state.tracked[name]:
            report = report_on(self.settings, state.checkpoint, name, tracked, hours)
        body = json_body(report, as_stories=name == ALL_WIKIS)
        profile = "" if name == ALL_WIKIS else f'; profile="{PROFILE}"'
        headers = state.headers(name, body)
        headers["content-type"] = f"application/json; charset=utf-8{profile}"
        whole, unchanged = Response(body, headers=headers), Response(None, 304, headers)
        return Answer(report, headers["etag"], whole, unchanged)

    def _read_announcements(self, name: str, hours: int) -> list[Announcement]:
        with self._lake.publication.open(self.settings) as (lake, sql):
            return announcements(lake, sql, name, hours)
