"""Asks the APIs of public Wikimedia wikis about pages, in batches."""

import time
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import datetime
from threading import Event, Thread
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError

from resources.action_api import IDS_PER_REQUEST, ActionApi, Json
from resources.errors import UserError
from wikiedits_assets.inputs.apis import api_of
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.notices import notices
from wikiedits_assets.tables.edit_events.following import events_during
from wikiedits_assets.tables.trending_pages.cache import Fault, api_faults, known_items
from wikiedits_assets.tables.trending_pages.table import TRENDING_PAGES
from wikiedits_assets.times import utc_now

EXTRACTS_PER_REQUEST = 20
SECONDS_A_ROUND = 20
"""Then the questions are chosen anew, so that a new story does not wait behind old ones."""
SECONDS_AFTER_A_FAULT = 120

_PARAMETERS: dict[str, Json] = {
    "item": {"prop": "pageprops", "ppprop": "wikibase_item"},
    "summary": {
        "prop": "description|extracts|pageimages",
        "exintro": 1,
        "explaintext": 1,
        "exsentences": 2,
        "exlimit": "max",
        "piprop": "thumbnail",
        "pithumbsize": 250,
        "pilimit": "max",
    },
}

Row = dict[str, Any]


@dataclass(frozen=True)
class Lookup:
    """One request."""

    wiki: str
    kind: Literal["item", "summary"]
    asked_dt: datetime
    page_ids: dict[str, int | None] = field(default_factory=dict)
    """By title."""


class _Thumbnail(BaseModel):
    source: str | None = Field(default=None, pattern="^https?://")
    width: int | None = Field(default=None, ge=0, lt=2**31)
    height: int | None = Field(default=None, ge=0, lt=2**31)


class _Page(BaseModel):
    pageprops: dict[str, str] = {}
    description: str | None = None
    extract: str | None = None
    thumbnail: _Thumbnail = _Thumbnail()


def item_lookups(
    lake: Lakehouse, sql: Session, wikis: Sequence[str], since: datetime, at: datetime
) -> list[Lookup]:
    """For the busy pages, the busiest first. Pages with one edit fill the room that they leave."""
    due = sql.each_row(
        sql_beside(__file__, "due_items.sql"),
        events=events_during(lake, sql, since, at),
        items=known_items(lake, sql, wikis, at),
        wikis=list(wikis),
        since=since,
        now=at,
    )
    lookups, filling = [], dict[str, Lookup]()
    for wiki, page_id, title, is_busy in due:
        if is_busy and wiki not in filling:
            lookups.append(filling.setdefault(wiki, Lookup(wiki, "item", at)))
        if wiki in filling:
            filling[wiki].page_ids[title] = page_id
            if len(filling[wiki].page_ids) == IDS_PER_REQUEST:
                del filling[wiki]
    return lookups


class Fetcher:
    """A wiki that fails is left alone for a while. The lists do without its answers."""

    def __init__(self, lake: Lakehouse) -> None:
        self._lake, self._closed = lake, Event()
        self._paused_until: dict[str, float] = defaultdict(float)
        self._arrived: deque[Row] = deque()
        self._round = Thread()
        self.faults = dict(api_faults(lake.open(TRENDING_PAGES)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._closed.set()

    @property
    def is_idle(self) -> bool:
        return not self._round.is_alive()

    def start(self, lookups: Sequence[Lookup]) -> None:
        """Fetches in the background."""
        self._round = Thread(target=self.fetch, args=[lookups, SECONDS_A_ROUND], daemon=True)
        self._round.start()

    def arrived(self) -> list[Row]:
        return [self._arrived.popleft() for _ in range(len(self._arrived))]

    def fetch(self, lookups: Sequence[Lookup], seconds: float) -> int:
        """Returns how many of the lookups it had no time for."""
        deadline, apis = time.monotonic() + seconds, dict[str, ActionApi]()
        with ExitStack() as stack:
            for done, lookup in enumerate(lookups):
                if time.monotonic() > deadline or self._closed.is_set():
                    return len(lookups) - done
                if time.monotonic() < self._paused_until[wiki := lookup.wiki]:
                    continue
                try:
                    if wiki not in apis:
                        apis[wiki] = stack.enter_context(api_of(self._lake, wiki))
                    self._arrived.extend(list(_answers(apis[wiki], lookup)))
                    self.faults.pop(wiki, None)
                except (
                    UserError,
                    ValidationError,
                    LookupError,
                    TypeError,
                    AttributeError,
                ) as error:
                    cause = error if isinstance(error, UserError) else "Its answer made no sense."
                    notices.info(f"The trending lists lack details from {wiki} for now. {cause}")
                    self.faults[wiki] = Fault(cause=str(cause), at=utc_now())
                    self._paused_until[wiki] = time.monotonic() + SECONDS_AFTER_A_FAULT
        return 0


def _answers(api: ActionApi, lookup: Lookup) -> Iterator[Row]:
    """A row for each title, so that one with no answer is not asked for again at once."""
    pages: dict[str, Json] = defaultdict(dict)
    normalized: dict[str, str] = {}
    for reply in api.query_each("titles", lookup.page_ids, **_PARAMETERS[lookup.kind]):
        normalized |= {change["from"]: change["to"] for change in reply.get("normalized", ())}
        for found in reply.get("pages", ()):  # A continuation gives more of the same pages.
            pages[found["title"].replace(" ", "_")] |= found
    for title, page_id in lookup.page_ids.items():
        page = _Page.model_validate(pages[normalized.get(title, title).replace(" ", "_")])
        row: Row = {"wiki_db": lookup.wiki, "page_id": page_id, "title": title}
        row |= {"kind": lookup.kind, "asked_dt": lookup.asked_dt}
        if lookup.kind == "item":
            yield row | {"wikidata_item": page.pageprops.get("wikibase_item")}
        else:
            yield row | {
                "description": page.description or None,
                "extract": page.extract or None,
                "thumbnail_url": page.thumbnail.source,
                "thumbnail_width": page.thumbnail.width,
                "thumbnail_height": page.thumbnail.height,
            }
