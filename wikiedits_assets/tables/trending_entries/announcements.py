"""Records each story once when it enters a list, and reads those records back."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby
from operator import itemgetter
from uuid import NAMESPACE_URL, uuid5

import pyarrow as pa
from pydantic import TypeAdapter

from wikiedits_assets.lakehouse.audit import write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.tables.edit_events.withdrawals import drop_withdrawn, without_withdrawn
from wikiedits_assets.tables.trending_entries.table import ALL_WIKIS, TRENDING_ENTRIES
from wikiedits_assets.tables.trending_snapshot.entries import Entry
from wikiedits_assets.tables.trending_snapshot.snapshot import Lists

MAX_ANNOUNCEMENTS = 100

_LastListed = dict[str, dict[int, dict[str, datetime]]]
"""By list, period and a hash of the page, which keeps titles out of Iceberg's metadata."""
_CHECKPOINT = TypeAdapter(_LastListed)


@dataclass(frozen=True)
class AnnouncedPage:
    wiki: str
    page_id: int | None
    title: str
    url: str | None


@dataclass(frozen=True)
class Announcement:
    entry_id: str
    entered_dt: datetime
    rank: int
    edits: int
    editors: int
    pages: list[AnnouncedPage]


def announce(
    lake: Lakehouse,
    sql: Session,
    lists: Mapping[str, Lists],
    awaited: Collection[tuple[str, str]] = (),
) -> None:
    """`awaited` has the wiki and title of each page whose Wikidata item is on its way."""

    def with_new_entries() -> Draft:
        draft = Draft(lake.open(TRENDING_ENTRIES), ())
        last_listed = _CHECKPOINT.validate_json(draft.checkpoint or "{}")
        rows = [
            row
            for name, taken in lists.items()
            for row in new_entries(name, taken, last_listed.setdefault(name, {}), awaited)
        ]
        if rows:
            new = sql.from_arrow(pa.Table.from_pylist(rows, TRENDING_ENTRIES.schema))
            draft.added = sql.write(TRENDING_ENTRIES, "FROM $new", lake.scratch, new=new)
        draft.checkpoint = _CHECKPOINT.dump_json(last_listed).decode()
        return draft

    write_audit_publish(with_new_entries, lambda _: ())
    drop_withdrawn(lake, sql, TRENDING_ENTRIES)


def new_entries(
    name: str,
    lists: Lists,
    last_listed: dict[int, dict[str, datetime]],
    awaited: Collection[tuple[str, str]] = (),
) -> Iterator[dict[str, object]]:
    """Also brings `last_listed` up to date.

    A story that comes back on the strength of edits that it was listed for has not entered again.
    """
    for hours, trending in lists.by_period.items():
        earlier, start = last_listed.get(hours, {}), lists.at - timedelta(hours=hours)
        listed = last_listed[hours] = {page: at for page, at in earlier.items() if at > start}
        may_join = name == ALL_WIKIS and len(trending.entries) > 1
        for entry in trending.entries:
            if may_join and (entry.languages[0].wiki, entry.title) in awaited:
                continue  # It may turn out to be another entry's story, in another language.
            pages = _page_hashes(entry)
            if all(earlier.get(page, datetime.min) < entry.first_edit_dt for page in pages):
                entry_id = uuid5(NAMESPACE_URL, f"{name}/{hours}/{lists.at}/{min(pages)}")
                story = {"entry_id": str(entry_id), "list_name": name, "period_hours": hours}
                story |= {"entered_dt": lists.at, "edits": entry.edits, "editors": entry.editors}
                for number, page in enumerate(entry.languages, start=1):
                    own = {"wiki_db": page.wiki, "page_rank": number, "rank": entry.rank}
                    yield vars(page) | own | story
            listed |= dict.fromkeys(pages, lists.at)


def _page_hashes(entry: Entry) -> list[str]:
    keys = (f"{page.wiki}/{key}" for page in entry.languages for key in page.keys)
    return [uuid5(NAMESPACE_URL, key).hex[:12] for key in keys]


def announcements(lake: Lakehouse, sql: Session, name: str, hours: int) -> list[Announcement]:
    """The newest first."""
    paths = lake.open(TRENDING_ENTRIES).paths()
    rows = sql.rows(
        """SELECT entry_id, entered_dt, rank, edits, editors, wiki_db, page_id, title, url
        FROM $entries WHERE list_name = $name AND period_hours = $hours
        QUALIFY dense_rank() OVER (ORDER BY entered_dt DESC, rank) <= $limit
        ORDER BY entered_dt DESC, rank, page_rank""",
        entries=without_withdrawn(lake, sql, TRENDING_ENTRIES, paths),
        name=name,
        hours=hours,
        limit=MAX_ANNOUNCEMENTS,
    )
    return [
        Announcement(
            entry_id, entered_dt, rank, edits, editors, [AnnouncedPage(*row[5:]) for row in pages]
        )
        for (entry_id, entered_dt, rank, edits, editors), pages in groupby(
            rows, itemgetter(slice(5))
        )
    ]
