"""Answers views, on a connection that stays open between them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from itertools import islice
from pathlib import Path

from wikiedits_assets.explorer import figures, links, refusals
from wikiedits_assets.explorer.available import AvailableData, Extent, span_of
from wikiedits_assets.explorer.caveats import notes
from wikiedits_assets.explorer.clauses import Bind
from wikiedits_assets.explorer.edit_queries import MAX_LISTED
from wikiedits_assets.explorer.figures import HeatMap, Ranking
from wikiedits_assets.explorer.menu import MEASURES, Dimension, label_of
from wikiedits_assets.explorer.periods import GRAINS, fitting_grain
from wikiedits_assets.explorer.queries import Query, Row, query_for
from wikiedits_assets.explorer.relations import Relations
from wikiedits_assets.explorer.sections import Section
from wikiedits_assets.explorer.series import TimeSeries, facet_of, time_series
from wikiedits_assets.explorer.subjects import Subject, find_subject
from wikiedits_assets.explorer.view import View
from wikiedits_assets.explorer.wording import file_name
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.query.output import save

_MONTHLY_COHORTS = timedelta(days=3 * 366)


@dataclass(frozen=True)
class Answer:
    view: View
    """With its grain settled."""
    extents: list[Extent]
    sql: str
    figure: TimeSeries | HeatMap | Ranking
    notes: list[str]
    behind: dict[str, str]
    """By panel, the URL that a click on the chart starts from."""


class Explorer:
    def __init__(self, lake: Lakehouse, sql: Session) -> None:
        self.lake, self.sql = lake, sql
        self._relations = Relations(lake, sql)
        sql.connection.execute("SET parquet_metadata_cache = true")  # Files never change.

    def available(self, section: Section) -> AvailableData:
        return self._relations.available(section)

    def subject(self, view: View) -> Subject:
        self.available(view.section).extents(view)
        self._relations.name(replace(view, last_day=None))
        return find_subject(self.sql, view)

    def answer(self, asked: View, subject: Subject | None = None) -> Answer:
        """With a subject, a time series runs only from its first edit to its last."""
        view, extents, query = self._prepare(asked, subject)
        periods = []
        if view.chart == "series":
            every = GRAINS[view.grain].periods(*_span(view, extents, subject))
            periods = list(islice(every, refusals.MAX_ROWS + 1))
            refusals.refuse_too_many(len(periods))
        rows = self._rows(query)
        refusals.refuse_nothing(view, extents, rows)
        covered = {extent.wiki for extent in extents}
        wikis = view.wikis or self.available(view.section).wikis
        remarks = list(notes(view, extents, [wiki for wiki in wikis if wiki not in covered]))
        figure: TimeSeries | HeatMap | Ranking
        behind = {}
        if view.chart == "series":
            figure = time_series(view, extents, periods, rows)
            remarks += figure.notes
            facet = facet_of(view, extents)
            behind = {panel: links.behind(view, facet, panel) for panel in figure.panels}
        elif view.chart == "heat":
            figure, behind = figures.heat_map(view, extents, rows), {"": links.behind(view)}
        else:
            figure = figures.ranking(asked, extents, rows)
            if view.chart == "retention":
                new, kept = (sum(row[name] for row in rows) for name in ("new_editors", "retained"))
                remarks.insert(0, f"In all, {kept:,} of {new:,} were retained: {kept / new:.2%}.")
            elif len(rows) > len(figure.ranks):
                is_cut = view.reads_details and len(rows) == MAX_LISTED
                saved = f"{'the first' if is_cut else 'all'} {len(rows):,}"
                remarks.append(f"The first {len(figure.ranks)} are shown. The CSV has {saved}.")
        return Answer(view, extents, query.shown, figure, remarks, behind)

    def rows(self, view: View, write: Callable[[View, Bind], str] | None = None) -> list[Row]:
        """Returns the rows of a view's query, or of another that `write` makes on its relation."""
        view, _, query = self._prepare(view)
        return self._rows(Query.written_by(partial(write, view)) if write else query)

    def save_csv(self, view: View, path: Path) -> str:
        """Returns the name to offer the file under."""
        view, extents, query = self._prepare(view)
        rows = self.sql.materialize(query.limited(refusals.MAX_ROWS + 1), **query.parameters)
        refusals.refuse_too_many(self.sql.value("SELECT count(*) FROM $rows", rows=rows))
        save(self.sql.result("FROM $rows", rows=rows), "csv", path)
        return file_name(view, [extent.wiki for extent in extents])

    def commonest(self, view: View, dimension: Dimension) -> list[str]:
        """The values to offer in a filter, among the edits that the other filters let through."""
        ranked = replace(view, chart="ranking", measure=MEASURES["edits"], split=dimension)
        *_, query = self._prepare(ranked.without(dimension))
        return [label_of(row[dimension.name]) for row in query.rows(self.sql, refusals.MAX_ROWS)]

    def _prepare(
        self, view: View, subject: Subject | None = None
    ) -> tuple[View, list[Extent], Query]:
        extents = self.available(view.section).extents(view)
        refusals.refuse_empty_range(view, extents)
        self._relations.name(view)
        since, until = _span(view, extents, subject)
        if view.section.counts_edits:
            grain = view.grain or fitting_grain(until - since).name
        elif view.chart == "retention":
            grain = view.grain or ("month" if until - since <= _MONTHLY_COHORTS else "year")
        else:
            grain = "month"
        view = replace(view, grain=grain)
        return view, extents, query_for(view, [extent.wiki for extent in extents])

    def _rows(self, query: Query) -> list[Row]:
        rows = query.rows(self.sql, refusals.MAX_ROWS + 1)
        refusals.refuse_too_many(len(rows))
        return rows


def _span(view: View, extents: list[Extent], subject: Subject | None) -> tuple[datetime, datetime]:
    since, until = span_of(view, extents)
    if subject and subject.first_edit < until and since <= subject.last_edit:
        return max(since, subject.first_edit), min(until, subject.last_edit + timedelta(seconds=1))
    return since, until
