"""What content_history commits with a wiki's rows."""

from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from typing import ClassVar, Self

from pydantic import BaseModel

from wikiedits_assets.inputs.sources.source import Source, Sources
from wikiedits_assets.lakehouse.audit import write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.storage import AnyPath, name_of
from wikiedits_assets.lakehouse.stored_table import StoredTable, digest
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.times import FIRST_WIKI_EDIT


class Crawl(BaseModel):
    """How far `build` has read a wiki through its API. Times are by the wiki's clock."""

    FIRST: ClassVar = datetime.min, 0

    url: str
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
    edits: int = 0
    """The wiki's own count of its edits, which falls only if it is restored from a backup."""


class ContentCheckpoint(BaseModel):
    as_of: datetime = FIRST_WIKI_EDIT
    """The date of the last source. The stored state is no older."""
    merged: dict[int, str] = {}
    """The sources that the rows follow from: each one's number and prefix."""
    lineage: int = 0
    last_tsv: int = 0
    """The number of the last TSV source, which may tell what an export only lacks."""
    has_old_texts: bool = False
    """Whether any of them has the text of past revisions."""
    reloads: int = 0
    """How often a dump was loaded again. That may repair a text, and change nothing else."""
    files: str = ""
    """A digest of the data files as the last merge left them."""

    crawl: Crawl | None = None
    """Merging a dump clears it, so that the next build compares everything."""
    restored: datetime = datetime.min
    """When the wiki was last found to have been restored or replaced, by its own clock."""
    events_applied: int = 0
    """The last batch of edit_events that was applied."""
    wanted: dict[int, tuple[int | None, datetime]] = {}
    """Revisions whose text the API could not give yet, each with its page and since when."""
    unavailable: list[int] = []
    """Revisions that the last dump lacks, and that the API could not give either."""
    deleted_pages: list[int] = []
    """Pages that the API showed to be deleted, since the last dump."""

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

    def waiting(self, sources: Sources) -> list[Source]:
        """Returns the dumps that have been staged since the last merge."""
        return [dump for dump in sources.dumps() if self.merged.get(dump.number) != dump.prefix]

    def has_dropped(self, sources: Sources) -> bool:
        return any(source.is_dropped and source.number in self.merged for source in sources.all)

    def is_behind(self, sources: Sources) -> bool:
        return bool(self.waiting(sources)) or self.has_dropped(sources) or self.has_news(sources)

    def has_news(self, sources: Sources) -> bool:
        """Whether a history has come since the last whole dump, if that is an export with holes."""
        wholes = [dump for dump in sources.dumps() if dump.scope == "complete"]
        return (
            any(dump.may_have_holes for dump in wholes[-1:]) and _last_tsv(sources) > self.last_tsv
        )

    def is_reloading(self, sources: Sources) -> bool:
        """Whether a dump has been loaded again, which is how its text is repaired."""
        return any(d.kind == "xml" and d.number in self.merged for d in self.waiting(sources))

    def restored_at(self, now: datetime) -> Self:
        """Returns the checkpoint of a wiki that has gone back to a time before the last source."""
        return self.model_copy(update={"restored": max(now, self.as_of + timedelta.resolution)})

    def after(self, sources: Sources) -> Self:
        """Returns the checkpoint once all of these are merged."""
        dumps = sources.dumps()
        update: dict[str, object] = {
            "as_of": dumps[-1].date,
            "merged": {dump.number: dump.prefix for dump in dumps},
            "lineage": dumps[-1].lineage,
            "reloads": self.reloads + self.is_reloading(sources),
            "last_tsv": _last_tsv(sources),
            "has_old_texts": any(dump.has_text and not dump.is_current_only for dump in dumps),
        }
        if dumps[-1].number not in self.merged:
            update |= {"unavailable": [], "deleted_pages": []}
        return self.model_copy(update=update)


def _last_tsv(sources: Sources) -> int:
    return max((source.number for source in sources.kept("tsv")), default=0)


def content_checkpoint(lake: Lakehouse, wiki: str) -> ContentCheckpoint | None:
    return ContentCheckpoint.stored_in(lake.open(CONTENT_HISTORY), wiki).get(wiki)


def change_checkpoint(
    lake: Lakehouse, wiki: str, change: Callable[[ContentCheckpoint], ContentCheckpoint]
) -> None:
    def prepare() -> Draft:
        draft = Draft(lake.open(CONTENT_HISTORY), (wiki,))
        change(ContentCheckpoint.model_validate_json(draft.checkpoint or "")).save_in(draft)
        return draft

    write_audit_publish(prepare, lambda _: ())


def files_digest(paths: Iterable[AnyPath]) -> str:
    return digest(sorted(map(name_of, paths)))
