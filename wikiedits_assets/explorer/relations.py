"""Keeps the lake's tables open between views, and names the rows that each query reads."""

import time
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from wikiedits_assets.explorer.available import AvailableData
from wikiedits_assets.explorer.queries.clauses import (
    as_literal,
    during_days,
    relation_of,
    select,
    spellings,
)
from wikiedits_assets.explorer.queries.lookups import editors_view, only_subject
from wikiedits_assets.explorer.queries.totals import current_totals, totals_name, totals_table
from wikiedits_assets.explorer.sites import WikiSite
from wikiedits_assets.explorer.views.menu import CATEGORY
from wikiedits_assets.explorer.views.sections import Section
from wikiedits_assets.explorer.views.view import LIVE, View
from wikiedits_assets.inputs.wiki_options import options_state, wiki_options
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import Table
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.stored_table import StoredTable
from wikiedits_assets.mediawiki.origin import Origin
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.query.views import create_views
from wikiedits_assets.tables.coverage import latest_partitions
from wikiedits_assets.tables.edit_events.checkpoint import EventsCheckpoint, WikiProgress
from wikiedits_assets.tables.edit_events.table import EDIT_EVENTS
from wikiedits_assets.tables.edit_hourly.details import stored_details
from wikiedits_assets.tables.edit_hourly.table import EDIT_HOURLY
from wikiedits_assets.tables.edit_hourly_live.counts import current_rows
from wikiedits_assets.tables.edit_hourly_live.cube import Cube
from wikiedits_assets.tables.editor_month.retention import retention
from wikiedits_assets.tables.history.checkpoint import HistoryCheckpoint
from wikiedits_assets.tables.history.lookups import by_editor, of_page
from wikiedits_assets.tables.history.table import HISTORY
from wikiedits_assets.tables.link_history.table import LINK_HISTORY
from wikiedits_assets.tables.namespaces.sites import site_of, titles_of
from wikiedits_assets.tables.namespaces.table import NAMESPACES

SECONDS_BETWEEN_LOOKS = 1
MAX_SECONDS_STALE = 60


class _LiveRows(NamedTuple):
    rows: Relation
    made_of: object
    fresh_until: float


@dataclass
class Relations:
    lake: Lakehouse
    sql: Session
    _stored: dict[str, tuple[float, StoredTable]] = field(default_factory=dict)
    _available: dict[str, tuple[object, AvailableData]] = field(default_factory=dict)
    _named: dict[str, object] = field(default_factory=dict)
    """What each relation was last made of."""
    _totals: dict[str, tuple[object, Relation]] = field(default_factory=dict)
    _live: dict[str, _LiveRows] = field(default_factory=dict)
    _sites: dict[str, tuple[object, WikiSite]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        create_views(self.lake, self.sql, {})  # The schemas alone.

    def available(self, section: Section) -> AvailableData:
        stored = self._open(section.table)
        others = [self._open(EDIT_EVENTS), self._open(LINK_HISTORY)] if section.counts_edits else []
        state = list(map(_state, [stored, *others]))
        if self._available.get(section.table.name, (None,))[0] != state:
            available = AvailableData(stored, {})
            if others:
                events, links = others
                available.live = EventsCheckpoint.stored_in(events).wikis
                available.with_links = {wiki for (wiki,) in links.partitions()}
            self._available[section.table.name] = state, available
        return self._available[section.table.name][1]

    def name(self, view: View) -> None:
        """Under the name that `wikiedits sql` knows, with only the files that the view needs."""
        self._name_whole(NAMESPACES)
        if any(chosen.dimension == CATEGORY for chosen in view.filters):
            self._name_whole(LINK_HISTORY)
        if editors := editors_view(view):
            self.name(editors)
        available, name = self.available(view.section), relation_of(view)
        wikis = (view.wikis or available.live) if view.snapshot == LIVE else ()
        followed = {wiki: available.live[wiki] for wiki in wikis if wiki in available.live}
        if view.reads_details:
            stored = self._open(HISTORY)
            live = [
                self._live_edits(*each) for each in followed.items() if view.until > each[1].since
            ]
        else:
            stored, live = available.stored, [current_rows(self.lake, self.sql)] if followed else []
        partitions = available.partitions(view)
        if table := totals_table(view):
            self.sql.create_view(totals_name(view, table), self.totals(table, partitions))
        options = view.reads_details and options_state(self.lake)
        subject = only_subject(view)
        # Only an editor filter can keep to the range: a profile and a page's title need all time.
        is_filter = subject and subject[0] == "editor" and not view.subject
        days = during_days(view, as_literal) if is_filter else []
        made_of = _state(stored), partitions, live, options, subject, days
        if self._named.pop(name, None) != made_of:
            if subject:
                rows = self._edits_of_subject(*subject, stored, partitions, days)
            elif view.reads_details:
                rows = stored_details(self.sql, stored, partitions)
            else:
                rows = self.sql.read_parquet(stored.table.schema, stored.paths_of(partitions))
            if view.chart == "retention":
                rows = retention(self.sql, rows)
            self.sql.create_view(name, self.sql.union(rows, *live))
        self._named[name] = made_of

    def totals(self, table: Table, partitions: list[Partition]) -> Relation:
        """Returns the rows of page_totals or editor_totals."""
        stored, history = self._open(table), self._open(HISTORY)
        made_of = _state(stored), _state(history), partitions, options_state(self.lake)
        if self._totals.get(table.name, (None,))[0] != made_of:
            rows = current_totals(self.sql, stored, history, partitions)
            self._totals[table.name] = made_of, rows
        return self._totals[table.name][1]

    def _edits_of_subject(
        self,
        kind: str,
        subject: str,
        history: StoredTable,
        partitions: list[Partition],
        conditions: list[str],
    ) -> Relation:
        """A profile takes several queries, so its edits are looked up once. Many spill to disk."""
        if kind == "page":
            chosen = partial(of_page, self.sql, int(subject))
        else:
            chosen = partial(by_editor, self.sql, spellings(subject))
        rows = stored_details(self.sql, history, partitions, chosen)
        return self.sql.materialize(select(["*"], "$rows", conditions), rows=rows)

    def site(self, wiki: str) -> WikiSite:
        history = self._open(HISTORY)
        made_of = _state(history), _state(self._open(NAMESPACES))
        if self._sites.get(wiki, (None,))[0] != made_of:
            held = HistoryCheckpoint.stored_in(history, wiki)
            origins = (held[key].origin for key in latest_partitions(history, wiki))
            settings, titles = site_of(self.lake, wiki), titles_of(self.lake, wiki)
            self._sites[wiki] = made_of, WikiSite(wiki, next(origins, Origin()), settings, titles)
        return self._sites[wiki][1]

    def _name_whole(self, table: Table) -> None:
        """Names all the rows of a table that queries only look things up in."""
        stored = self._open(table)
        if self._named.get(table.name) != _state(stored):
            self.sql.create_view(table.name, self.sql.read_parquet(table.schema, stored.paths()))
            self._named[table.name] = _state(stored)

    def _live_edits(self, wiki: str, progress: WikiProgress) -> Relation:
        """A busy wiki always has new events, so rows that were slow to work out last a while."""
        tables = [_state(self._open(table)) for table in (EDIT_HOURLY, HISTORY)]
        made_of = progress.batch, tables, wiki_options(self.lake, wiki).editors
        held, start = self._live.get(wiki), time.monotonic()
        if held is None or (held.made_of != made_of and start > held.fresh_until):
            (cube,) = Cube.of(self.lake, self.sql, {wiki: progress})
            # A server with no text still reads reverts' summaries, for trending alone.
            summary = f"if({self.lake.shows_text}, revision_comment, NULL) AS revision_comment"
            query = f"SELECT * REPLACE ({summary}) FROM $details"
            rows, now = self.sql.materialize(query, details=cube.details()), time.monotonic()
            lasts = min(10 * (now - start), MAX_SECONDS_STALE)
            held = self._live[wiki] = _LiveRows(rows, made_of, now + lasts)
        return held.rows

    def _open(self, table: Table) -> StoredTable:
        looked, held = self._stored.get(table.name, (0, None))
        if held is None or time.monotonic() - looked > SECONDS_BETWEEN_LOOKS:
            stored = self.lake.open(table)
            if held is None or _state(held) != _state(stored):  # Else its files stay planned.
                held = stored
            self._stored[table.name] = time.monotonic(), held
        return held


def _state(stored: StoredTable) -> str:
    return stored.iceberg.metadata_location
