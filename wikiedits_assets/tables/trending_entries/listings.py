"""What is recorded of a story's time on a list. It says nothing of what became of the story."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.tables.trending_entries.table import TRENDING_ENTRIES
from wikiedits_assets.tables.trending_snapshot.pages import page_key

ListKey = tuple[str, int]
"""A wiki's name or ALL_WIKIS, and the period in hours."""


class ListedPage(NamedTuple):
    wiki: str
    page_id: int | None
    title: str | None
    """None for a page with an id."""
    last_dt: datetime

    @property
    def key(self) -> tuple[str, str]:
        return self.wiki, page_key(self.page_id, self.title or "")


@dataclass(frozen=True)
class Listing:
    """One stay on a list. Its rank and counts are those with which the story entered."""

    entry_id: str
    entered_dt: datetime
    rank: int
    edits: int
    editors: int
    first_edit_dt: datetime
    last_dt: datetime
    peak_rank: int
    peak_dt: datetime
    pages: list[ListedPage]
    """Those of its last record come first, and the busiest of them leads."""

    def as_rows(self, name: str, hours: int) -> Iterator[dict[str, object]]:
        for number, page in enumerate(self.pages, start=1):
            place = {"list_name": name, "period_hours": hours, "page_rank": number}
            yield vars(self) | page._asdict() | place | {"wiki_db": page.wiki}


def joined(listings: Sequence[Listing]) -> Listing:
    """Returns them as one stay, with the id of the first to enter."""
    peak = min(listings, key=lambda one: (one.peak_rank, one.peak_dt))
    pages: dict[tuple[str, str], ListedPage] = {}
    every_page = (page for listing in listings for page in listing.pages)
    for page in sorted(every_page, key=lambda page: page.last_dt, reverse=True):
        pages.setdefault(page.key, page)
    return replace(
        min(listings, key=lambda one: (one.entered_dt, one.rank)),
        first_edit_dt=min(listing.first_edit_dt for listing in listings),
        last_dt=max(listing.last_dt for listing in listings),
        peak_rank=peak.peak_rank,
        peak_dt=peak.peak_dt,
        pages=list(pages.values()),
    )


def stored_listings(
    lake: Lakehouse, sql: Session, names: Collection[str], since: datetime
) -> dict[ListKey, list[Listing]]:
    """Returns what is recorded of the named lists since a time."""
    paths = lake.open(TRENDING_ENTRIES).paths_during("entered_dt", since, datetime.max)
    rows = sql.rows(
        sql_beside(__file__, "listings.sql"),
        entries=sql.read_parquet(TRENDING_ENTRIES.schema, paths),
        names=list(names),
        since=since,
    )
    listings: dict[ListKey, list[Listing]] = defaultdict(list)
    for name, hours, *fields in rows:
        fields[-1] = list(map(ListedPage._make, fields[-1]))
        listings[name, hours].append(Listing(*fields))
    return listings
