"""What the lake can answer about: its wikis and snapshots, and the time that each covers."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from itertools import pairwise

from resources.errors import UserError
from wikiedits_assets.explorer.views.menu import DIMENSIONS
from wikiedits_assets.explorer.views.parsing import checked
from wikiedits_assets.explorer.views.sections import EDITS
from wikiedits_assets.explorer.views.view import LATEST, LIVE, View
from wikiedits_assets.lakehouse.stored_table import StoredTable
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.tables.coverage import Coverage, latest_partitions
from wikiedits_assets.tables.discovery import stored_wikis
from wikiedits_assets.tables.edit_events.checkpoint import Gap, WikiProgress
from wikiedits_assets.tables.edit_hourly_live.coverage import gaps_after
from wikiedits_assets.tables.history.checkpoint import history_checkpoints
from wikiedits_assets.times import end_of, month_of, start_of

FEW_WIKIS = 12
"""A lake with more opens on one of them, and lists the others only when asked."""


@dataclass(frozen=True)
class Extent:
    """One wiki's part in a view."""

    wiki: str
    snapshot: str
    first: datetime
    last: datetime
    """Just past the last edit, which may be later than `complete_until`."""
    complete_until: datetime
    is_whole: bool
    """If so, there were no edits before `first`. If not, nobody knows."""
    lacks: Collection[str] = ()
    """Of groups, tags, log events and links, those that the lake does not have for it."""
    gaps: list[Gap] = field(default_factory=list)


@dataclass
class AvailableData:
    """Of one state of one table. Nothing is read about a wiki until a view has it."""

    stored: StoredTable
    live: dict[str, WikiProgress]
    with_links: Collection[str] = ()
    probed: dict[object, bool] = field(default_factory=dict)
    """What has been found out about its rows."""

    @cached_property
    def _checkpoints(self) -> dict[str, dict[str, str]]:
        """By wiki and snapshot, not yet parsed."""
        checkpoints: dict[str, dict[str, str]] = defaultdict(dict)
        for (wiki, snapshot), checkpoint in self.stored.checkpoints().items():
            checkpoints[wiki][snapshot] = checkpoint
        return dict(checkpoints)

    @cached_property
    def _latest(self) -> list[Partition]:
        return latest_partitions(self.stored)

    @cached_property
    def wikis(self) -> list[str]:
        return sorted(self._checkpoints.keys() | self.live.keys())

    def snapshots(self, view: View) -> list[str]:
        """Those of any of the view's wikis."""
        wikis = view.wikis or self.wikis
        months = sorted({month for wiki in wikis for month in self._months(wiki)}, reverse=True)
        return [*[LATEST] * bool(months), *[LIVE] * bool(self.live.keys() & wikis), *months]

    def with_defaults(self, view: View, given: Collection[str]) -> View:
        """Settles what depends on the lake, where the URL has not said."""
        wikis = self.wikis
        if not given and len(wikis) > FEW_WIKIS:
            first = min(self._checkpoints.keys() & self.live or self._checkpoints or wikis)
            view = replace(view, wikis=(first,))
        elif not given and len(wikis) > 1 and view.section is EDITS:
            view = replace(view, split=DIMENSIONS["wiki_db"])
        if _needs_one_wiki(view) and not view.wikis and len(wikis) == 1:
            view = replace(view, wikis=tuple(wikis))
        snapshots = self.snapshots(view)
        prefers_live = view.reads_details or LATEST not in snapshots
        if "snapshot" not in given and LIVE in snapshots and prefers_live:
            view = replace(view, snapshot=LIVE)
        return view

    def partitions(self, view: View) -> list[Partition]:
        if view.snapshot not in (LATEST, LIVE):
            wikis = [
                wiki for wiki in view.wikis or self.wikis if view.snapshot in self._months(wiki)
            ]
            return [Partition(wiki, view.snapshot) for wiki in wikis]
        if not view.wikis:
            return self._latest
        return [key for wiki in view.wikis for key in latest_partitions(self.stored, wiki)]

    def checked_wiki(self, wiki: str) -> str:
        """Returns the wiki, or says why the table lacks it."""
        if wiki not in self.wikis and wiki in stored_wikis(self.stored.lake):
            raise UserError(
                f"The lake has no figures of this kind for {wiki}. They need its history, from "
                "wikiedits build or from wikiedits load of a full dump. If it has that, "
                "wikiedits maintain works them out."
            )
        return checked(wiki, self.wikis, "wiki")

    def extents(self, view: View) -> list[Extent]:
        """Refuses a view of something that the lake lacks."""
        wikis = self.wikis
        for wiki in view.wikis:
            self.checked_wiki(wiki)
        if (what := _needs_one_wiki(view)) and len(view.wikis) != 1:
            raise UserError(f"Name the {what}'s wiki, as in wiki={wikis[0]}.")
        checked(view.snapshot, self.snapshots(view), "snapshot")
        extents = {key.wiki: self._of_snapshot(key) for key in self.partitions(view)}
        if view.snapshot == LIVE:
            followed = self.live.keys() & (view.wikis or self.live)
            extents |= {wiki: self._until_now(wiki, extents.get(wiki)) for wiki in followed}
        for wiki in view.wikis:
            if wiki not in extents:
                its = ", ".join(sorted(self._months(wiki))) or LIVE
                raise UserError(f"{wiki} is not in this snapshot. Choose from: {its}.")
        return [extent for _, extent in sorted(extents.items()) if extent]

    def _months(self, wiki: str) -> Collection[str]:
        return self._checkpoints.get(wiki, ())

    def _of_snapshot(self, partition: Partition) -> Extent | None:
        held = Coverage.model_validate_json(self._checkpoints[partition.wiki][partition.snapshot])
        if not (held.first_edit and held.last_edit):
            return None
        complete_until = held.complete_until or held.last_edit
        has = {"groups": held.has_groups, "tags": held.has_tags, "log events": held.has_log_events}
        has["links"] = partition.wiki in self.with_links
        return Extent(
            *partition,
            first=held.first_edit,
            last=max(held.last_edit + timedelta(seconds=1), complete_until),
            complete_until=complete_until,
            is_whole=held.is_whole,
            lacks=[name for name, is_there in has.items() if not is_there],
            gaps=[] if held.is_whole else self._months_not_loaded(partition),
        )

    def _months_not_loaded(self, partition: Partition) -> list[Gap]:
        checkpoint = history_checkpoints(self.stored.lake, partition.wiki).get(partition)
        between = (
            Gap(since=end_of(month_of(one.span.last)), until=start_of(month_of(other.span.first)))
            for one, other in pairwise(checkpoint.files if checkpoint else ())
        )
        return [gap for gap in between if gap.since < gap.until]

    def _until_now(self, wiki: str, past: Extent | None) -> Extent:
        since, watermark = self.live[wiki].since, self.live[wiki].watermark
        past = past or Extent(wiki, LIVE, since, since, since, is_whole=False, lacks=["links"])
        return replace(
            past,
            last=max(past.last, watermark + timedelta(seconds=1)),
            complete_until=max(past.complete_until, watermark),
            gaps=past.gaps
            + gaps_after(past.complete_until, self.live[wiki], self.stored.lake.settings),
        )


def _needs_one_wiki(view: View) -> str:
    """Returns what in the view means something only within one wiki, if anything does."""
    if view.section.subject:
        return view.section.name
    return "page" if any(f.dimension.name == "page" and f.values for f in view.filters) else ""


def lacking(view: View, extents: Collection[Extent]) -> set[str]:
    """Returns what none of the wikis has, so that the page offers nothing that needs it."""
    lacks = set.intersection(*(set(extent.lacks) for extent in extents)) if extents else set()
    return lacks - {"groups", "tags"} if view.snapshot == LIVE else lacks  # Events have those.


def span_of(view: View, extents: Collection[Extent]) -> tuple[datetime, datetime]:
    """The part of the view's range that any of its wikis covers."""
    first, last = min(e.first for e in extents), max(e.last for e in extents)
    return max(view.since, first), min(view.until, last)
