"""Answers views, on a connection that stays open between them."""

import time
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from resources.errors import UserError
from wikiedits_assets.explorer import figures
from wikiedits_assets.explorer.available import AvailableData, Extent
from wikiedits_assets.explorer.caveats import notes
from wikiedits_assets.explorer.figures import HeatMap, Rank, Rows, TimeSeries
from wikiedits_assets.explorer.menu import MEASURES, Dimension, label_of
from wikiedits_assets.explorer.periods import GRAINS, Period, fitting_grain
from wikiedits_assets.explorer.queries import Query, query_for, relation_of
from wikiedits_assets.explorer.view import LIVE, View
from wikiedits_assets.lakehouse.duckdb_session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.query.output import save
from wikiedits_assets.tables.edit_hourly.table import EDIT_HOURLY
from wikiedits_assets.tables.wikistats_monthly.table import WIKISTATS_MONTHLY

MAX_ROWS = 20_000
SECONDS_BETWEEN_LOOKS = 1


@dataclass(frozen=True)
class Answer:
    view: View
    """With its grain settled."""
    extents: list[Extent]
    sql: str
    figure: TimeSeries | HeatMap | list[Rank]
    notes: list[str]


@dataclass
class Explorer:
    lake: Lakehouse
    sql: Session
    _available: dict[bool, tuple[float, AvailableData]] = field(default_factory=dict)
    _named: object = None
    """What the relation last named was made of."""

    def __post_init__(self) -> None:
        self.sql.connection.execute("SET parquet_metadata_cache = true")  # Files never change.

    def available(self, is_wikistats: bool) -> AvailableData:
        looked, held = self._available.get(is_wikistats, (0, None))
        if held is None or time.monotonic() - looked > SECONDS_BETWEEN_LOOKS:
            stored = self.lake.open(WIKISTATS_MONTHLY if is_wikistats else EDIT_HOURLY)
            if held and held.stored.iceberg.metadata_location == stored.iceberg.metadata_location:
                stored = held.stored  # Its files are already planned.
            held = AvailableData.of(self.lake, stored, with_live=not is_wikistats)
            self._available[is_wikistats] = time.monotonic(), held
        return held

    def answer(self, view: View) -> Answer:
        view, extents = self._prepare(view)
        periods = _periods(view, extents) if view.chart == "series" else []
        query = query_for(view)
        rows = self.sql.rows(_limited(query), **query.parameters)
        _refuse_too_many(len(rows))
        _refuse_nothing(view, extents, rows)
        remarks = list(notes(view, extents))
        figure: TimeSeries | HeatMap | list[Rank]
        if view.chart == "series":
            figure = figures.time_series(view, extents, periods, rows)
            remarks += figure.notes
        elif view.chart == "heat":
            figure = figures.heat_map(view, extents, rows)
        else:
            figure = figures.ranking(rows)
            if len(rows) > len(figure):
                remarks.append(f"The first {len(figure)} of {len(rows):,}. The CSV has all.")
        return Answer(view, extents, query.shown, figure, remarks)

    def save_csv(self, view: View, path: Path) -> None:
        query = query_for(self._prepare(view)[0])
        self.sql.materialize_as("download", _limited(query), **query.parameters)
        _refuse_too_many(self.sql.value("SELECT count(*) FROM download"))
        save(self.sql.connection.table("download"), "csv", path)

    def commonest(self, view: View, dimension: Dimension) -> list[str]:
        """The values to offer in a filter, among the edits that the other filters let through."""
        ranked = replace(view, chart="ranking", measure=MEASURES["edits"], split=dimension)
        query = query_for(self._prepare(ranked.without(dimension))[0])
        rows = self.sql.rows(_limited(query), **query.parameters)
        return [label_of(value) for value, _ in rows]

    def _prepare(self, view: View) -> tuple[View, list[Extent]]:
        available = self.available(view.is_wikistats)
        if not (extents := available.extents(view)):
            raise UserError("This snapshot has no edits with a date.")
        since, until = figures.span_of(view, extents)
        if since >= until:
            raise UserError(f"The range is empty. {_covered(extents)}")
        # The live view's files change all the time.
        state = object() if view.snapshot == LIVE else available.stored.iceberg.metadata_location
        if (wanted := (state, relation_of(view), available.partitions(view))) != self._named:
            self._named = None
            available.name_relation(self.sql, view)
            self._named = wanted
        return replace(view, grain=view.grain or fitting_grain(until - since).name), extents


def _limited(query: Query) -> str:
    return f"{query.text}\nLIMIT {MAX_ROWS + 1}"


def _periods(view: View, extents: list[Extent]) -> list[Period]:
    periods = GRAINS[view.grain].periods(*figures.span_of(view, extents))
    _refuse_too_many(len(listed := list(islice(periods, MAX_ROWS + 1))))
    return listed


def _refuse_too_many(rows: int) -> None:
    if rows > MAX_ROWS:
        raise UserError(
            f"The result is past the limit of {MAX_ROWS:,} rows. "
            "Choose a coarser grain or a shorter range, or add a filter."
        )


def _refuse_nothing(view: View, extents: list[Extent], rows: Rows) -> None:
    if any(row[-1] is not None for row in rows):
        return
    cause = f"{view.measure.title}: unknown here." if rows else "No edits match this view."
    advice = "Try fewer filters or a longer range."
    if view.is_wikistats and any(extent.is_xml for extent in extents):
        advice = (
            "XML has no groups or sign-ups, so it cannot tell bots from people or count new users. "
            "Try editors by activity level."
        )
    elif rows:
        advice = "The source does not record it for these edits."
    raise UserError(f"{cause} {advice} {_covered(extents)}")


def _covered(extents: list[Extent]) -> str:
    first, last = figures.span_of(View(), extents)
    return f"The data runs from {first:%Y-%m-%d} until {last:%Y-%m-%d}."
