"""The trending lists as the server holds them: worked out again only when events have come."""

import asyncio
import hashlib
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime

from fastapi import Response
from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from resources.settings import load_settings
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.query.run import open_lake
from wikiedits_assets.tables.edit_events.checkpoint import EventsCheckpoint
from wikiedits_assets.tables.edit_events.following import followed
from wikiedits_assets.tables.edit_events.table import EDIT_EVENTS
from wikiedits_assets.tables.trending_snapshot.lists import Tracked, TrendingList, track
from wikiedits_assets.tables.trending_snapshot.table import TRENDING_SNAPSHOT, Entry
from wikiedits_assets.times import FIRST_WIKI_EDIT

SECONDS_BETWEEN_LOOKS = 1
PROFILE = "https://www.mediawiki.org/wiki/Specs/trending-feed/0.5.0"


class FeedPage(BaseModel):
    """The retired service's fields, and then our own."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)

    id: int | None
    title: str
    normalizedtitle: str
    total_edits: int
    editors: int
    trendiness: int = Field(description="100 times the score.")
    is_new: bool
    updated: datetime
    rank: int
    score: float
    reverts: int
    anonymous_edits: int
    views: int | None
    raised_by: list[str]
    lowered_by: list[str]
    url: str | None


class FeedBody(BaseModel):
    timestamp: datetime
    ts: datetime = Field(description="The same time, under the name that the old spec gave it.")
    pages: list[FeedPage]


def _feed_page(entry: Entry) -> FeedPage:
    renamed = {
        "id": entry.page_id,
        "normalizedtitle": entry.title.replace("_", " "),
        "total_edits": entry.edits,
        "trendiness": round(100 * entry.score),
        "updated": entry.updated_dt.replace(tzinfo=UTC),
    }
    return FeedPage.model_validate(vars(entry) | renamed)


@dataclass(frozen=True)
class Answer:
    trending: TrendingList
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
    tracked: dict[str, Tracked] = field(default_factory=dict)
    answers: dict[tuple[str, int], Answer] = field(default_factory=dict)


class Feed:
    def __init__(self, lake: Lakehouse) -> None:
        self._lake, self.settings = lake, lake.settings
        self._state, self._looked = State(), float("-inf")
        self._busy = asyncio.Lock()

    async def state(self) -> State:
        """While one request looks for news, the others get what is there."""
        is_due = time.monotonic() - self._looked > SECONDS_BETWEEN_LOOKS
        is_long_overdue = time.monotonic() - self._looked > 5 * SECONDS_BETWEEN_LOOKS
        if is_due and (is_long_overdue or not self._busy.locked()):
            async with self._busy:
                if time.monotonic() - self._looked > SECONDS_BETWEEN_LOOKS:
                    self._state = await asyncio.to_thread(self._look)
                    self._looked = time.monotonic()
        return self._state

    async def answer(self, state: State, wiki: str, hours: int) -> Answer:
        if (wiki, hours) not in state.answers:
            async with self._busy:
                if (wiki, hours) not in state.answers:
                    state.answers[wiki, hours] = await asyncio.to_thread(
                        self._work_out, state, wiki, hours
                    )
        return state.answers[wiki, hours]

    def _look(self) -> State:
        self.settings = load_settings(self._lake.home)  # A wiki may have been followed since.
        wanted = followed(self.settings)
        events, snapshots = self._lake.open(EDIT_EVENTS), self._lake.open(TRENDING_SNAPSHOT)
        version = wanted, events.iceberg.metadata_location, snapshots.iceberg.metadata_location
        if version == self._state.version:
            return self._state
        checkpoint = EventsCheckpoint.stored_in(events)
        names = sorted({*wanted, *checkpoint.wikis})
        by_domain = {domain: wiki for wiki in names if (domain := checkpoint.domain(wiki))}
        # English Wikipedia, as in the retired service, unless only others have events.
        default = min(
            names,
            key=lambda w: (w not in checkpoint.wikis, w != "enwiki", w not in wanted),
            default="enwiki",
        )
        return State(version, checkpoint, by_domain | {wiki: wiki for wiki in names}, default)

    def _work_out(self, state: State, wiki: str, hours: int) -> Answer:
        progress = state.checkpoint.wikis.get(wiki)
        if wiki not in state.tracked:
            with open_lake(self.settings) as (lake, sql):
                state.tracked[wiki] = track(
                    lake, sql, wiki, progress.watermark if progress else FIRST_WIKI_EDIT
                )
        tracked = state.tracked[wiki]
        trending, at = tracked.list_for(hours), tracked.at.replace(tzinfo=UTC)
        feed = FeedBody(timestamp=at, ts=at, pages=list(map(_feed_page, trending.entries)))
        body = feed.model_dump_json(by_alias=True).encode()
        is_public = state.checkpoint.is_public(wiki)
        headers = {
            "content-type": f'application/json; charset=utf-8; profile="{PROFILE}"',
            "etag": f'"{hashlib.sha256(body).hexdigest()[:32]}"',
            "cache-control": f"{'public' if is_public else 'private'}, max-age=5",
        }
        if is_public:
            headers |= {"access-control-allow-origin": "*", "access-control-expose-headers": "etag"}
        whole, unchanged = Response(body, headers=headers), Response(None, 304, headers)
        return Answer(trending, headers["etag"], whole, unchanged)
