"""What content_history commits with a wiki's rows."""

from datetime import datetime
from typing import ClassVar, Self

from pydantic import BaseModel

from wikiedits_assets.inputs.manifest import StagedDump
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.storage import name_of
from wikiedits_assets.lakehouse.stored_table import StoredTable, digest
from wikiedits_assets.mediawiki.origin import Span
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.times import tomorrow


class Crawl(BaseModel):
    """How far `build` has read a wiki through its API. Times are by the wiki's clock."""

    FIRST: ClassVar = datetime.min, 0

    url: str
    database: str | None
    begun: datetime
    """When the last pass over all revisions began."""
    with_text: bool
    reached: tuple[datetime, int] = datetime.max, 0
    """The time and id of the oldest revision that it has listed, and FIRST once it has ended."""
    resume: dict[str, str] = {}
    listed: int = 0
    read_until: datetime | None = None
    """Every change before this is stored. None during a pass."""
    last_revision_id: int = 0
    last_log_id: int = 0


class ContentCheckpoint(BaseModel):
    as_of: datetime
    """The stored state is no older than this."""
    made: Span
    """What is known of the date of the last dump merged."""
    merged_at: datetime
    merged: list[str]
    """The fingerprints of the dumps that were merged, newest last."""
    considered: list[datetime]
    """Staged dumps that were merged or passed over as older, by the time of their acceptance."""
    events_applied: int = 0
    """The last batch of edit_events that was applied."""
    wanted: dict[int, tuple[int | None, datetime]] = {}
    """Revisions whose text the API could not give yet, each with its page and since when."""
    crawl: Crawl | None = None
    """Merging a dump clears it, so that the next build compares everything."""
    has_asked_api: bool = False
    """Whether `build` has fetched any revisions that a dump lacked."""
    unavailable: list[int] = []
    """Those that the API could not give, since the last dump."""
    deleted_pages: list[int] = []
    """Pages that the API showed to be deleted, since the last dump."""
    files: str = ""
    """A digest of the data files as the last merge left them."""

    def save_in(self, draft: Draft) -> None:
        self.files = files_digest(draft.paths)
        draft.checkpoint = self.model_dump_json()

    @classmethod
    def of(cls, draft: Draft) -> Self | None:
        return cls.model_validate_json(draft.checkpoint) if draft.checkpoint else None

    @classmethod
    def stored_in(cls, stored: StoredTable, *wiki: str) -> dict[str, Self]:
        """By wiki."""
        return {
            wiki: cls.model_validate_json(text)
            for (wiki,), text in stored.checkpoints(wiki).items()
        }

    @classmethod
    def after(cls, dump: StagedDump, before: Self | None) -> Self:
        if before and dump.accepted in before.considered:
            return before
        merged = [other for other in before.merged if other != dump.fingerprint] if before else []
        if before and dump.accepted == before.merged_at:  # As `back_to_newest` leaves it.
            considered = [*before.considered, dump.accepted]
            update = {"merged": [*merged, dump.fingerprint], "considered": considered}
            return before.model_copy(update=update)
        return cls(
            as_of=max(dump.as_of, before.date_for(dump)) if before else dump.as_of,
            made=dump.made,
            merged_at=dump.accepted,
            merged=[*merged, dump.fingerprint],
            considered=[*(before.considered if before else ()), dump.accepted],
            events_applied=before.events_applied if before else 0,
            wanted=before.wanted if before else {},
            has_asked_api=before.has_asked_api if before else False,
        )

    def without(self, dropped: list[StagedDump], others: list[StagedDump]) -> Self:
        """As if the dropped dumps had never been merged, so that the others can be loaded again."""
        gone = {dump.fingerprint for dump in dropped} - {dump.fingerprint for dump in others}
        rest = self.model_copy(update={"merged": [n for n in self.merged if n not in gone]})
        was_last = any(dump.accepted == self.merged_at for dump in dropped)
        return rest.back_to_newest(others) if was_last else rest

    def back_to_newest(self, dumps: list[StagedDump]) -> Self:
        """That dump then waits to be merged, with its other parts, so any later run finishes."""
        last = max(dumps, key=lambda dump: dump.as_of)
        parts = [d for d in dumps if d.scope == "partial" and d.made == last.made != Span()]
        waiting = {d.accepted: d.fingerprint for d in parts} if last in parts else {}
        waiting[last.accepted] = last.fingerprint
        return self.model_copy(
            update={
                "as_of": last.as_of,
                "made": last.made,
                "merged_at": last.accepted,
                "merged": [name for name in self.merged if name not in waiting.values()],
                "considered": [time for time in self.considered if time not in waiting],
                "crawl": None,
            }
        )

    @property
    def live_wins_after(self) -> datetime:
        """What the API said after this is newer than the last dump. An undated one is newest."""
        if not (self.events_applied or self.has_asked_api):
            return datetime.max
        return self.merged_at if self.made == Span() else min(self.as_of, self.merged_at)

    def date_for(self, dump: StagedDump) -> datetime:
        """A date mistyped into the future counts as that of its load, so it freezes nothing."""
        return self.as_of if dump.made.first > tomorrow() else min(self.as_of, self.merged_at)


def content_checkpoint(lake: Lakehouse, wiki: str) -> ContentCheckpoint | None:
    return ContentCheckpoint.stored_in(lake.open(CONTENT_HISTORY), wiki).get(wiki)


def files_digest(paths: list[str]) -> str:
    return digest(sorted(map(name_of, paths)))
