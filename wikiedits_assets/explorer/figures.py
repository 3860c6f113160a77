"""Shapes a query's rows for drawing."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from wikiedits_assets.explorer.available import Extent
from wikiedits_assets.explorer.caveats import is_uncovered, mark
from wikiedits_assets.explorer.menu import UNKNOWN, label_of
from wikiedits_assets.explorer.periods import GRAINS, Period
from wikiedits_assets.explorer.view import View

MAX_SERIES = 10
MAX_RANKED = 100
_MAX_BARS = 260
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")

Rows = Sequence[tuple[Any, ...]]
Cell = float | None


@dataclass(frozen=True)
class TimeSeries:
    periods: list[str]
    bounds: list[str]
    """Where each period starts, and where the last one ends."""
    marks: list[str]
    series: list[tuple[str, list[Cell]]]
    is_stacked: bool
    notes: list[str]


@dataclass(frozen=True)
class HeatMap:
    weekdays: Sequence[str]
    cells: list[list[Cell]]
    """By weekday, then by hour."""


class Rank(NamedTuple):
    label: str
    edits: int
    value: Cell
    width: float
    """Of its bar, in percent."""


def span_of(view: View, extents: Sequence[Extent]) -> tuple[datetime, datetime]:
    """The part of the view's range that any of its wikis covers."""
    first, last = min(e.first for e in extents), max(e.last for e in extents)
    return max(view.since, first), min(view.until, last)


def time_series(
    view: View, extents: Sequence[Extent], periods: Sequence[Period], rows: Rows
) -> TimeSeries:
    cells: dict[tuple[str, str], dict[str, Cell]] = defaultdict(dict)
    weights: Counter[tuple[str, str]] = Counter()
    for period, *rest in rows:
        wiki = rest.pop(0) if view.is_wikistats else ""
        key = wiki, label_of(rest.pop(0)) if view.split else ""
        cells[key][period] = rest[-1]
        weights[key] += abs(rest[0] or 0)
    drawn = [key for key, _ in weights.most_common(MAX_SERIES)]
    # The dimension's own order if it has one, else by size.
    order = {value: n for n, value in enumerate(view.split.values if view.split else ())}
    drawn.sort(key=lambda key: (key[0], key[1] == UNKNOWN, order.get(key[1], 0)))

    series = []
    for wiki, label in drawn:
        sources = [extent for extent in extents if wiki in ("", extent.wiki)]
        name = " · ".join(filter(None, [wiki if len(extents) > 1 else "", label]))
        values = _filled(view, sources, periods, cells[wiki, label])
        series.append((name or view.measure.title, values))

    notes = []
    if len(cells) > len(drawn):
        notes.append(
            f"The {len(drawn)} largest of {len(cells):,} series are shown. The CSV has all."
        )
    if {row[0] for row in rows if row[-1]} - {period.label for period in periods}:
        notes.append("Some rows are dated outside the span that the dump covers. See the CSV.")
    return TimeSeries(
        periods=[period.label for period in periods],
        bounds=[*(str(period.start) for period in periods), str(periods[-1].end)],
        marks=[mark(period, view, extents) for period in periods],
        series=series,
        is_stacked=len(periods) <= _MAX_BARS
        and len(cells) == len(drawn)
        and _adds_up(view, extents),
        notes=notes,
    )


def _filled(
    view: View, extents: Sequence[Extent], periods: Sequence[Period], cells: dict[str, Cell]
) -> list[Cell]:
    """A period with no row is zero, if the lake covers it and the measure is known at all."""
    is_known = any(value is not None for value in cells.values())
    absent = 0 if is_known and not view.measure.is_percent else None

    def fill(period: Period) -> Cell:
        return None if all(is_uncovered(period, extent) for extent in extents) else absent

    return [cells[period.label] if period.label in cells else fill(period) for period in periods]


def _adds_up(view: View, extents: Sequence[Extent]) -> bool:
    """Whether a stack's height means anything."""
    if view.is_wikistats:
        is_distinct = view.measure.has_levels or view.measure.name == "active_editors"
        by_type = view.split is not None and view.split.name != "activity_level"
        return len(extents) == 1 and not (is_distinct and by_type)
    return view.measure.name != "revert_rate" and not (view.split and view.split.is_array)


def heat_map(view: View, extents: Sequence[Extent], rows: Rows) -> HeatMap:
    values: dict[tuple[int, int], Cell] = {}
    if view.measure.name != "revert_rate":
        # An hour with no row is zero, but only if the range has that hour of the week.
        hours = islice(GRAINS["hour"].periods(*span_of(view, extents)), 7 * 24)
        values = {(hour.start.isoweekday(), hour.start.hour): 0 for hour in hours}
    values |= {(weekday, hour): rest[-1] for weekday, hour, *rest in rows}
    cells = [[values.get((day, hour)) for hour in range(24)] for day in range(1, 8)]
    return HeatMap(WEEKDAYS, cells)


def ranking(rows: Rows) -> list[Rank]:
    longest = max(abs(row[-1] or 0) for row in rows) or 1
    return [
        Rank(label_of(row[0]), row[1], row[-1], 100 * abs(row[-1] or 0) / longest)
        for row in rows[:MAX_RANKED]
    ]
