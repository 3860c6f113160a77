"""Records the stories of each list, under the id of the entry that they continue or a new one."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import product
from uuid import NAMESPACE_URL, uuid5

import pyarrow as pa

from wikiedits_assets.lakehouse.audit import write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.tables.trending_entries.announcements import announcements
from wikiedits_assets.tables.trending_entries.listings import (
    ListedPage,
    Listing,
    ListKey,
    joined,
    stored_listings,
)
from wikiedits_assets.tables.trending_entries.table import TRENDING_ENTRIES
from wikiedits_assets.tables.trending_snapshot.entries import MAX_HOURS, Entry
from wikiedits_assets.tables.trending_snapshot.lists import Tracked
from wikiedits_assets.tables.trending_snapshot.snapshot import PERIODS

RECORDED_EVERY = timedelta(minutes=5)
"""For a story that neither rises nor gains a page."""


def record(lake: Lakehouse, sql: Session, moments: Iterable[Mapping[str, Tracked]]) -> None:
    """Stores, in one commit, what is new in each moment's lists. Those are given by name."""
    known: dict[ListKey, dict[str, Listing]] = {}
    rows: list[dict[str, object]] = []
    for lists in moments:
        if unread := [name for name in lists if (name, PERIODS[0]) not in known]:
            since = min(lists[name].at for name in unread) - timedelta(hours=MAX_HOURS)
            stored = stored_listings(lake, sql, unread, since)
            for key in product(unread, PERIODS):
                known[key] = {listing.entry_id: listing for listing in stored[key]}
        for name, hours in product(lists, PERIODS):
            for listing in new_listings(name, lists[name], hours, known[name, hours]):
                rows += listing.as_rows(name, hours)

    def with_rows() -> Draft:
        draft = Draft(lake.open(TRENDING_ENTRIES), ())
        new = sql.from_arrow(pa.Table.from_pylist(rows, TRENDING_ENTRIES.schema))
        draft.added = sql.write(TRENDING_ENTRIES, "FROM $new", lake.scratch, new=new)
        return draft

    if rows:
        write_audit_publish(with_rows, lambda _: ())


def new_listings(
    name: str, tracked: Tracked, hours: int, known: dict[str, Listing]
) -> Iterator[Listing]:
    """Yields what is worth recording of one list, and adds it to `known`, which is by id."""
    if not (entries := tracked.list_for(hours).entries):
        return
    continued = {
        found.state.rank: known[found.listing.entry_id]
        for found in announcements(tracked, hours, known.values())
        if isinstance(found.state, Entry)
    }
    for entry in entries:
        new = _listing(name, hours, entry, tracked.at)
        if not (old := continued.get(entry.rank)):
            known[new.entry_id] = new
            yield new
        elif _adds_to(old, new):
            known[old.entry_id] = joined([old, new := replace(new, entry_id=old.entry_id)])
            yield new


def _listing(name: str, hours: int, entry: Entry, at: datetime) -> Listing:
    pages = [
        ListedPage(page.wiki, page.page_id, None if page.page_id else page.title, at)
        for page in entry.languages
    ]
    return Listing(
        entry_id=str(uuid5(NAMESPACE_URL, "/".join([name, str(hours), str(at), *pages[0].key]))),
        entered_dt=at,
        rank=entry.rank,
        edits=entry.edits,
        editors=entry.editors,
        first_edit_dt=entry.first_edit_dt,
        last_dt=at,
        peak_rank=entry.rank,
        peak_dt=at,
        pages=pages,
    )


def _adds_to(old: Listing, new: Listing) -> bool:
    # By the clock, so that all stories are recorded in the same commit.
    before, now = ((one.last_dt - datetime.min) // RECORDED_EVERY for one in (old, new))
    gains_page = not {page.key for page in new.pages} <= {page.key for page in old.pages}
    return now > before or new.rank < old.peak_rank or gains_page
