"""What the lake can answer about: its wikis and snapshots, and the time that each covers."""

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from itertools import pairwise

from resources.errors import UserError
from wikiedits_assets.explorer.queries import relation_of
from wikiedits_assets.explorer.view import LATEST, LIVE, View
from wikiedits_assets.lakehouse.duckdb_session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.stored_table import StoredTable
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.query.views import create_views
from wikiedits_assets.tables.coverage import Coverage, latest_partitions
from wikiedits_assets.tables.edit_events.checkpoint import Gap, WikiProgress
from wikiedits_assets.tables.edit_events.following import events_checkpoint
from wikiedits_assets.tables.edit_hourly_live.coverage import gaps_after
from wikiedits_assets.tables.history.checkpoint import history_checkpoints
from wikiedits_assets.times import end_of, month_of, start_of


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
    is_xml: bool = False
    gaps: list[Gap] = field(default_factory=list)


@dataclass
class AvailableData:
    """Of one state of one table. Each part is read when it is first needed."""

    lake: Lakehouse
    stored: StoredTable
    live: dict[str, WikiProgress]

    @classmethod
    def of(cls, lake: Lakehouse, stored: StoredTable, with_live: bool) -> "AvailableData":
        return cls(lake, stored, events_checkpoint(lake).wikis if with_live else {})

    @cached_property
    def coverage(self) -> dict[Partition, Coverage]:
        return Coverage.stored_in(self.stored)

    @cached_property
    def latest(self) -> list[Partition]:
        return latest_partitions(self.stored)

    @property
    def wikis(self) -> list[str]:
        return sorted({partition.wiki for partition in self.coverage} | self.live.keys())

    @property
    def snapshots(self) -> list[str]:
        months = sorted({partition.snapshot for partition in self.coverage}, reverse=True)
        return [*[LATEST] * bool(months), *[LIVE] * bool(self.live), *months]

    def partitions(self, view: View) -> list[Partition]:
        held = self.latest
        if view.snapshot not in (LATEST, LIVE):
            held = [key for key in self.coverage if key.snapshot == view.snapshot]
        return [key for key in held if not view.wikis or key.wiki in view.wikis]

    def extents(self, view: View) -> list[Extent]:
        """Refuses a view of something that the lake lacks."""
        if view.snapshot not in self.snapshots:
            known = ", ".join(self.snapshots)
            raise UserError(f"There is no snapshot {view.snapshot!r}. Choose from: {known}.")
        extents = {key.wiki: self._of_snapshot(key) for key in self.partitions(view)}
        if view.snapshot == LIVE:
            followed = self.live.keys() & (view.wikis or self.live)
            extents |= {wiki: self._until_now(wiki, extents.get(wiki)) for wiki in followed}
        for wiki in view.wikis:
            if wiki not in self.wikis:
                raise UserError(f"There is no wiki {wiki!r}. Choose from: {', '.join(self.wikis)}.")
            if wiki not in extents:
                its = [key.snapshot for key in self.coverage if key.wiki == wiki] or [LIVE]
                raise UserError(f"{wiki} is not in this snapshot. Choose from: {', '.join(its)}.")
        return [extent for _, extent in sorted(extents.items()) if extent]

    def name_relation(self, sql: Session, view: View) -> None:
        """Under the name that `wikiedits sql` knows, with only the files that the view needs."""
        if view.snapshot == LIVE:
            create_views(self.lake, sql, [relation_of(view)])
        else:
            create_views(self.lake, sql, [])
            paths = [path for key in self.partitions(view) for path in self.stored.paths(key)]
            sql.register_parquet(relation_of(view), self.stored.table.schema, paths)

    def _of_snapshot(self, partition: Partition) -> Extent | None:
        held = self.coverage[partition]
        if not (held.first_edit and held.last_edit):
            return None
        complete_until = held.complete_until or held.last_edit
        return Extent(
            *partition,
            first=held.first_edit,
            last=max(held.last_edit + timedelta(seconds=1), complete_until),
            complete_until=complete_until,
            is_whole=held.is_whole,
            is_xml=held.source == "xml",
            gaps=[] if held.is_whole else self._months_not_loaded(partition),
        )

    def _months_not_loaded(self, partition: Partition) -> list[Gap]:
        checkpoint = history_checkpoints(self.lake).get(partition)
        between = (
            Gap(since=end_of(month_of(one.span.last)), until=start_of(month_of(other.span.first)))
            for one, other in pairwise(checkpoint.files if checkpoint else ())
        )
        return [gap for gap in between if gap.since < gap.until]

    def _until_now(self, wiki: str, past: Extent | None) -> Extent:
        since, watermark = self.live[wiki].since, self.live[wiki].watermark
        past = past or Extent(wiki, LIVE, since, since, since, is_whole=False)
        return replace(
            past,
            last=max(past.last, watermark + timedelta(seconds=1)),
            complete_until=max(past.complete_until, watermark),
            gaps=past.gaps + gaps_after(past.complete_until, self.live[wiki], self.lake.settings),
        )
