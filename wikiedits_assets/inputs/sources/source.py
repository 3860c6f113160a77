"""A source is one dump, log or crawl of a wiki. What its tables hold follows from their list."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypeVar

from wikiedits_assets.inputs.classifier import Scope
from wikiedits_assets.inputs.manifest import Dump
from wikiedits_assets.lakehouse.storage import DataPath, name_of
from wikiedits_assets.mediawiki.origin import Origin, Span
from wikiedits_assets.times import FIRST_WIKI_EDIT

SomePath = TypeVar("SomePath", bound=str | DataPath)
Kind = Literal["tsv", "xml", "log", "crawl"]
REVISION_KINDS: tuple[Kind, ...] = ("xml", "crawl")
"""The kinds whose revisions are staged, and fill the content tables."""


READER_VERSIONS: dict[Kind, int] = {"tsv": 1, "xml": 1, "log": 2, "crawl": 1}
"""Raise one when its files would now be read into other rows. Users are told, and decide when."""


class Source(Dump):
    """One row of the table of sources, which describes each field."""

    kind: Kind
    prefix: str = "none"
    stated: Span = Span()
    last_event: datetime | None = None
    loaded: datetime
    reader_version: int = 1

    scope: Scope | None = None
    is_current_only: bool = False
    has_text: bool = False
    may_have_holes: bool = False
    has_every_page: bool = False
    reused_page_ids: tuple[int, ...] = ()
    lost_revision_ids: tuple[int, ...] = ()

    snapshot: str = ""
    number: int = 0
    lineage: int = 0
    date: datetime = FIRST_WIKI_EDIT
    is_dropped: bool = False

    @property
    def origin(self) -> Origin:
        return self.files[0].origin

    @property
    def is_outdated(self) -> bool:
        """Whether an older version read it."""
        return self.reader_version < READER_VERSIONS[self.kind]

    @property
    def is_undated(self) -> bool:
        return self.stated == Span()

    @property
    def made(self) -> Span:
        """The time in which it was made: after its last event, and before its loading."""
        first, last = (
            min(max(time, self.last_event or FIRST_WIKI_EDIT), self.loaded)
            for time in (self.stated.first, self.stated.last)
        )
        return Span(first=first, last=last)

    @property
    def row_date(self) -> datetime:
        """The date that its rows get. A stated one is known before it is read."""
        return self.date if self.is_undated else self.stated.first

    @property
    def is_whole_history(self) -> bool:
        return self.scope == "complete" and not self.is_current_only

    def own(self, paths: Iterable[SomePath]) -> list[SomePath]:
        """Returns those of the files that hold its rows, in its own order."""
        return sorted(
            (path for path in paths if name_of(path).startswith(self.prefix)), key=name_of
        )


@dataclass(frozen=True)
class Sources:
    """A wiki's sources, with those that were dropped."""

    all: tuple[Source, ...] = ()

    def kept(self, *kinds: Kind) -> list[Source]:
        """Returns those that were not dropped, ordered by date and then by loading."""
        found = (s for s in self.all if not s.is_dropped and s.kind in (kinds or [s.kind]))
        return sorted(found, key=_order)

    def dumps(self, snapshot: str | None = None) -> list[Source]:
        """Returns the XML dumps and crawls that no other wiki has replaced, in order."""
        found = [s for s in self.kept(*REVISION_KINDS) if snapshot in (None, s.snapshot)]
        return [source for source in found if source.lineage == found[-1].lineage]

    def taken_back(self, *kinds: Kind) -> list[Source]:
        """Returns those that were dropped, and have not been loaded again."""
        kept = {source.fingerprint for source in self.kept()}
        return [s for s in self.all if s.kind in kinds and s.fingerprint not in kept]

    @property
    def lineage(self) -> int:
        """The lineage that a new source must belong to."""
        return max((source.lineage for source in self.kept("tsv", "xml", "crawl")), default=0)

    @property
    def latest_snapshot(self) -> str | None:
        """The newest month with a history in XML, preferring one that is not just a part."""
        dumps = [dump for dump in self.dumps() if not dump.is_current_only]
        return max([(d.scope != "partial", d.snapshot) for d in dumps], default=(False, None))[1]

    def earlier_load(self, new: Source) -> Source | None:
        """Returns the row of the same files, if they are loaded as the same snapshot."""
        key = new.fingerprint, new.snapshot
        return next(
            (old for old in self.kept()[::-1] if (old.fingerprint, old.snapshot) == key), None
        )

    def is_overtaken(self, source: Source) -> bool:
        """Whether another of its date was loaded after it, so that loading it again would count."""
        return any(o.date == source.date and o.number > source.number for o in self._rivals(source))

    def placed(self, new: Source, replaces: bool = False) -> Source:
        """Numbers and dates a source. It follows all that were not certainly made later.

        With `replaces` it is another wiki than the stored one, and so begins a lineage.
        """
        number = 1 + max((source.number for source in self.all), default=0)
        lineage, old = number if replaces else self.lineage, self.earlier_load(new)
        latest = new.loaded if new.kind == "crawl" else min(new.stated.last, new.loaded)
        rivals = [other for other in self._rivals(new) if other.lineage == lineage and other != old]
        dates = [other.date for other in rivals if other.date <= latest]
        place = {"lineage": lineage, "date": max([min(new.made.first, latest), *dates])}
        if old and old.lineage == lineage:
            if new.kind == "crawl":
                number = old.number
            elif old.stated == new.stated and (new.is_undated or not self.is_overtaken(old)):
                number, place = old.number, place | {"date": old.date, "loaded": old.loaded}
        return new.model_copy(update=place | {"number": number})

    def including(self, placed: Source) -> "Sources":
        """Adds a source. An earlier load of it gives way, or is dropped if it stood elsewhere."""
        old = self.earlier_load(placed)
        others = self.without([old] if old and old.lineage == placed.lineage else [])
        return Sources((*(s for s in others.all if s.number != placed.number), placed))

    def without(self, dropped: Iterable[Source]) -> "Sources":
        numbers, update = {source.number for source in dropped}, {"is_dropped": True}
        rows = (s.model_copy(update=update) if s.number in numbers else s for s in self.all)
        return Sources(tuple(rows))

    def with_logs_moved(self, snapshot: str) -> "Sources":
        """Gives the logs of a month that has lost its dumps to the latest that has some."""
        if self.dumps(snapshot) or not (latest := self.latest_snapshot):
            return self
        logs, update = [s for s in self.kept("log") if s.snapshot == snapshot], {"snapshot": latest}
        return Sources(tuple(s.model_copy(update=update) if s in logs else s for s in self.all))

    def outdates_api_until(self, source: Source) -> datetime:
        """Returns the time up to which what the API said is older than the source."""
        crawls = (c.loaded for c in self.kept("crawl") if _order(c) <= _order(source))
        return max([source.loaded if source.is_undated else source.date, *crawls])

    def from_api(self, column: str) -> str:
        """Returns SQL for a row's date if the API wrote the row, and for null if a dump did."""
        dates = {date for s in self.all if s.kind == "xml" for date in (s.date, s.row_date)}
        dates.add(FIRST_WIKI_EDIT)
        listed = ", ".join(f"TIMESTAMP '{date}'" for date in sorted(dates))
        return f"CASE WHEN {column} NOT IN ({listed}) THEN {column} END"

    def _rivals(self, source: Source) -> list[Source]:
        return self.kept(*(REVISION_KINDS if source.kind in REVISION_KINDS else [source.kind]))


def _order(source: Source) -> tuple[int, datetime, int]:
    return source.lineage, source.date, source.number
