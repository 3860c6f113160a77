"""Answers views, on a connection that stays open between them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from resources.errors import UserError
from wikiedits_assets.explorer.available import AvailableData, Extent, span_of
from wikiedits_assets.explorer.queries import lookups
from wikiedits_assets.explorer.queries.clauses import Bind, relation_of, scope, select
from wikiedits_assets.explorer.queries.query import Query, Row, query_for
from wikiedits_assets.explorer.relations import Relations
from wikiedits_assets.explorer.results import edit_list, figures, highlights, refusals
from wikiedits_assets.explorer.results.caveats import notes
from wikiedits_assets.explorer.results.edit_list import EditList
from wikiedits_assets.explorer.results.figures import HeatMap, Names, Ranking
from wikiedits_assets.explorer.results.highlights import Highlight
from wikiedits_assets.explorer.results.series import TimeSeries, time_series
from wikiedits_assets.explorer.sites import WikiSite
from wikiedits_assets.explorer.subjects import Subject, find_subject
from wikiedits_assets.explorer.views.menu import (
    CATEGORY,
    MAX_CHOICES,
    MEASURES,
    STANDARD_NAMESPACES,
    Dimension,
    label_of,
)
from wikiedits_assets.explorer.views.periods import GRAINS, fitting_grain
from wikiedits_assets.explorer.views.sections import EDITS, PAGE, Section
from wikiedits_assets.explorer.views.view import View
from wikiedits_assets.explorer.views.wording import file_name
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.mediawiki.wikis import project_of
from wikiedits_assets.query.names import find_names
from wikiedits_assets.query.output import save
from wikiedits_assets.tables.content_history.texts import has_old_texts

_MONTHLY_COHORTS = timedelta(days=3 * 366)
_PERIODS_AROUND = 3


class Paging(NamedTuple):
    """Which of a list's rows are shown."""

    size: int
    has_more: bool


@dataclass(frozen=True)
class Answer:
    view: View
    """With its grain settled, and with whole months if its table knows no days."""
    extents: list[Extent]
    sql: str
    figure: TimeSeries | HeatMap | Ranking | EditList
    notes: Sequence[str] = ()
    highlights: Sequence[Highlight] = ()
    paging: Paging | None = None


class Explorer:
    def __init__(self, lake: Lakehouse, sql: Session) -> None:
        self.lake, self.sql = lake, sql
        self._relations = Relations(lake, sql)
        sql.connection.execute("SET parquet_metadata_cache = true")  # Files never change.

    def available(self, section: Section) -> AvailableData:
        return self._relations.available(section)

    def subject(self, view: View) -> Subject:
        self.available(view.section).extents(view)
        self._relations.name(replace(view, last_day=None, filters=()))
        return find_subject(self.sql, view, self.site(view.wikis[0]))

    def site(self, wiki: str) -> WikiSite:
        return self._relations.site(wiki)

    def titled(self, view: View) -> View:
        """Returns the view with the titles of the pages that it is filtered by."""

        def title(page_id: str) -> str:
            return self.subject(View(PAGE, view.wikis, page_id, view.snapshot)).name

        filters = [
            replace(chosen, titles={id_: title(id_) for id_ in chosen.values if id_.isdigit()})
            if chosen.dimension.name == "page"
            else chosen
            for chosen in view.filters
        ]
        return replace(view, filters=tuple(filters))

    def answer(self, asked: View, subject: Subject | None = None, at_most: int = 0) -> Answer:
        """With a subject, a time series runs only over its edits. `at_most` shortens a list."""
        view, extents, query = self._prepare(asked, subject)
        covered = {extent.wiki for extent in extents}
        wikis = view.wikis or self.available(view.section).wikis
        remarks = list(notes(view, extents, [wiki for wiki in wikis if wiki not in covered]))
        if (view.first_day, view.last_day) != (asked.first_day, asked.last_day):
            remarks.insert(0, "These figures are by month, so the range is widened to whole ones.")
        if view.chart == "series":
            found = self._series(view, extents, query, subject)
        elif view.chart == "heat":
            refusals.refuse_nothing(view, extents, rows := self._rows(query))
            found = Answer(view, extents, query.shown, figures.heat_map(view, extents, rows))
        else:
            found = self._list(view, extents, query, at_most, asked.grain)
        return replace(found, notes=[*remarks, *found.notes])

    def has_rows(self, view: View, condition: str) -> bool:
        """Whether any row of the view's wikis meets a condition. It is looked for once."""
        available = self.available(view.section)
        key = relation_of(view), view.wikis, view.snapshot, condition

        def probe(view: View, bind: Bind) -> str:
            return select(["1"], relation_of(view), [*scope(view, bind), condition]) + " LIMIT 1"

        if key not in available.probed:
            try:
                whole = replace(view, first_day=None, last_day=None)
                available.probed[key] = bool(self.rows(whole, probe))
            except UserError:  # The table lacks these wikis, or this snapshot.
                return False
        return available.probed[key]

    def rows(self, view: View, write: Callable[[View, Bind], str] | None = None) -> list[Row]:
        """Returns the rows of a view's query, or of another that `write` makes on its relation."""
        view, _, query = self._prepare(view)
        return self._rows(Query.written_by(partial(write, view)) if write else query)

    def relation(self, view: View, write: Callable[[View, Bind], str]) -> Relation:
        """Returns such rows for further queries, which must run before the next view's."""
        view, *_ = self._prepare(view)
        return Relation(f"({Query.written_by(partial(write, view)).shown})")

    def save_csv(self, view: View, path: Path) -> str:
        """Returns the name to offer the file under."""
        view, extents, query = self._prepare(view)
        rows = self.sql.materialize(query.limited(refusals.MAX_ROWS + 1), **query.parameters)
        refusals.refuse_too_many(self.sql.value("SELECT count(*) FROM $rows", rows=rows))
        save(self.sql.result("FROM $rows", rows=rows), "csv", path)
        return file_name(view, [extent.wiki for extent in extents])

    def commonest(self, view: View, dimension: Dimension, typed: str = "") -> list[str]:
        """Returns the values to offer in a filter: those that the other filters let through.

        Categories are many, so `typed` narrows them to the names that are like it.
        """
        if dimension != CATEGORY:
            ranked = replace(view, chart="ranking", measure=MEASURES["edits"], split=dimension)
            *_, query = self._prepare(ranked.without(dimension))
            return [label_of(row[dimension.name]) for row in query.rows(self.sql, MAX_CHOICES)]
        every = self.relation(view.narrowed(CATEGORY), lookups.categories)
        if typed.strip():
            named = self.sql.relation("SELECT name, pages AS edits FROM $every", every=every)
            return [row["name"] for row in find_names(self.sql, named, [typed], MAX_CHOICES)]
        return [name for name, _ in self.sql.rows(f"FROM $every LIMIT {MAX_CHOICES}", every=every)]

    def _prepare(
        self, view: View, subject: Subject | None = None
    ) -> tuple[View, list[Extent], Query]:
        extents = self.available(view.section).extents(view)
        view = view.in_whole_months() if view.is_monthly else view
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
        if view.chart == "edits":
            return view, extents, Query.written_by(partial(edit_list.listing, view))
        return view, extents, query_for(view, [extent.wiki for extent in extents])

    def _series(
        self, view: View, extents: list[Extent], query: Query, subject: Subject | None
    ) -> Answer:
        every = GRAINS[view.grain].periods(*_span_drawn(view, extents, subject))
        periods = list(islice(every, refusals.MAX_ROWS + 1))
        refusals.refuse_too_many(len(periods))
        refusals.refuse_nothing(view, extents, rows := self._rows(query))
        series = time_series(view, extents, periods, rows, self._values_of)
        said = highlights.of_series(view, extents, periods, rows)
        return Answer(view, extents, query.shown, series, series.notes, said)

    def _list(
        self, view: View, extents: list[Extent], query: Query, at_most: int, grain: str
    ) -> Answer:
        """`grain` is the one that was asked for, which the list's links keep."""
        size = at_most or (edit_list.EDITS_SHOWN if view.chart == "edits" else figures.MAX_RANKED)
        is_paged_in_sql = view.chart not in ("ranking", "retention")
        fetched = query.rows(self.sql, size + 1) if is_paged_in_sql else self._rows(query)
        rows = fetched if is_paged_in_sql else fetched[view.skip :]
        refusals.refuse_nothing(view, extents, rows)
        names = Names(view, len(extents) > 1, self.site)
        figure: Ranking | EditList
        if view.chart == "edits":
            has_text = cache(partial(has_old_texts, self.lake))
            figure = edit_list.edit_list(rows[:size], names, has_text)
            said = highlights.of_list(*self.rows(view, edit_list.totals))
        else:
            figure = figures.ranking(replace(view, grain=grain), rows[:size], names)
            said = highlights.of_retention(fetched) if view.chart == "retention" else []
        return Answer(view, extents, query.shown, figure, (), said, Paging(size, len(rows) > size))

    def _values_of(self, dimension: Dimension) -> Sequence[str]:
        """Returns the lake's values of a dimension, in an order that no view changes."""
        wikis = self.available(EDITS).wikis
        if dimension.name == "namespace_name":
            own = self.sql.rows(
                "SELECT namespace_name FROM wmf.namespaces WHERE namespace_id > 15 "
                "GROUP BY ALL ORDER BY min(namespace_id), namespace_name"
            )
            return [*STANDARD_NAMESPACES, *(name for (name,) in own)]
        if dimension.is_number:
            return [str(number) for number in range(24)]
        return {"wiki_db": wikis, "project": list(map(project_of, wikis))}.get(dimension.name, ())

    def _rows(self, query: Query) -> list[Row]:
        rows = query.rows(self.sql, refusals.MAX_ROWS + 1)
        refusals.refuse_too_many(len(rows))
        return rows


def _span(view: View, extents: list[Extent], subject: Subject | None) -> tuple[datetime, datetime]:
    since, until = span_of(view, extents)
    if subject and subject.first_edit < until and since <= subject.last_edit:
        return max(since, subject.first_edit), min(until, subject.last_edit + timedelta(seconds=1))
    return since, until


def _span_drawn(
    view: View, extents: list[Extent], subject: Subject | None
) -> tuple[datetime, datetime]:
    """A few periods on either side of a subject's edits show how brief they were."""
    since, until = span_of(view, extents)
    first, last = _span(view, extents, subject)
    margin = _PERIODS_AROUND * GRAINS[view.grain].longest
    return max(since, first - margin), min(until, last + margin)
