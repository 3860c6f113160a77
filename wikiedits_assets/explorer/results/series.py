"""Shapes a query's rows as time series, in one panel or several."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from wikiedits_assets.explorer.available import Extent
from wikiedits_assets.explorer.queries.query import Row
from wikiedits_assets.explorer.results.caveats import is_uncovered, mark
from wikiedits_assets.explorer.results.colours import colours_of
from wikiedits_assets.explorer.views import links
from wikiedits_assets.explorer.views.menu import DIMENSIONS, FILTERS, UNKNOWN, Dimension, label_of
from wikiedits_assets.explorer.views.periods import Period
from wikiedits_assets.explorer.views.sections import EDITORS, WIKISTATS
from wikiedits_assets.explorer.views.view import Filter, View
from wikiedits_assets.mediawiki.wikis import project_of

MAX_SERIES = 10
MAX_PANELS = 12
_MAX_BARS = 260
_EDITORS = {"New": "new_editors", "Returning": "returning_editors", "Active": "active_editors"}

Cell = float | None


@dataclass(frozen=True)
class Series:
    name: str
    panel: str
    values: list[Cell]
    marks: list[str]
    is_bar: bool
    """Bars are stacked, so only series that add up are bars."""
    colour: str
    behind: str
    """The URL that a click on it starts from. The page adds the period."""


@dataclass(frozen=True)
class TimeSeries:
    periods: list[str]
    bounds: list[str]
    """Where each period starts, and where the last one ends."""
    colours: list[tuple[str, str]]
    """The name of each series and its colour, in order."""
    panels: dict[str, str]
    """Maps each to the URL that a click beside its series starts from."""
    panel_prefix: str
    """Says what a panel's label is of, where that is only a number, yes or no."""
    series: list[Series]
    notes: list[str]

    def as_json(self) -> dict[str, object]:
        return vars(self) | {"series": [vars(series) for series in self.series]}


class _Point(NamedTuple):
    panel: str
    name: str
    period: str
    value: Cell
    weight: float


def facet_of(view: View, extents: Sequence[Extent]) -> Dimension | None:
    """Counts of editors do not add up across wikis, so each wiki has a panel or a line."""
    if view.section.counts_edits:
        return view.shown_facet
    has_split = view.section is EDITORS or view.split
    return DIMENSIONS["wiki_db"] if has_split and len(extents) > 1 else None


def time_series(
    view: View,
    extents: Sequence[Extent],
    periods: Sequence[Period],
    rows: Sequence[Row],
    values_of: Callable[[Dimension], Sequence[str]] = lambda dimension: (),
) -> TimeSeries:
    """`values_of` lists the values that the lake has for a dimension that lists none itself."""
    facet, split = facet_of(view, extents), view.split
    if view.section is WIKISTATS and not split and len(extents) > 1:
        split = DIMENSIONS["wiki_db"]
    points = list(_points(view, facet, split, rows))
    cells: dict[tuple[str, str], dict[str, Cell]] = defaultdict(dict)
    by_panel: dict[str, float] = defaultdict(float)
    by_name: dict[str, float] = defaultdict(float)
    for point in points:
        cells[point.panel, point.name][point.period] = point.value
        by_panel[point.panel] += point.weight
        by_name[point.name] += point.weight
    panels = _largest(by_panel, MAX_PANELS, facet.values if facet else ())
    names = _largest(by_name, MAX_SERIES, split.values if split else tuple(_EDITORS))
    has_bars = len(periods) <= _MAX_BARS and len(names) == len(by_name) and adds_up(view, split)
    with_edits = {(point.panel, point.period) for point in points}
    named_by = FILTERS["editor_status"] if view.section is EDITORS else split
    colours = colours_of(names, split, values_of(split) if split else ())

    def worded(dimension: Dimension | None, label: str) -> str:
        return dimension.worded(label) if dimension else label

    def behind(*clicked: tuple[Dimension | None, str]) -> str:
        return links.behind(view, *clicked).url() if view.measure.has_edits else ""

    def series(panel: str, name: str) -> Series:
        chosen = [Filter(d, (label,)) for d, label in ((facet, panel), (split, name)) if d]
        sources = [e for e in extents if all(_passes(e, f) for f in [*view.filters, *chosen])]
        own = cells[panel, name]
        is_known = any(value is not None for value in own.values())

        def absent(period: Period) -> Cell:
            """Zero, if the lake covers the period and the measure is known at all."""
            if not is_known or all(is_uncovered(period, extent) for extent in sources):
                return None
            if view.measure.name == "share":
                return 0 if (split and view.part) or (panel, period.label) in with_edits else None
            return None if view.measure.is_percent else 0

        values = [own[p.label] if p.label in own else absent(p) for p in periods]
        marks = [mark(period, view, sources) for period in periods]
        is_overlay = view.section is EDITORS and name == "Active"
        return Series(
            worded(split, name),
            worded(facet, panel),
            values,
            marks,
            is_bar=has_bars and not is_overlay,
            colour=colours[name],
            behind=behind((facet, panel), (named_by, name)),
        )

    notes = [
        f"The {len(shown)} largest of {len(every):,} {what} are shown. The CSV has all."
        for what, shown, every in (("series", names, by_name), ("panels", panels, by_panel))
        if len(shown) < len(every)
    ]
    if {point.period for point in points if point.value} - {period.label for period in periods}:
        notes.append("Some rows are dated outside the span that the dump covers. See the CSV.")
    return TimeSeries(
        periods=[period.label for period in periods],
        bounds=[*(str(period.start) for period in periods), str(periods[-1].end)],
        colours=[(worded(split, name), colours[name]) for name in names],
        panels={worded(facet, panel): behind((facet, panel)) for panel in panels},
        panel_prefix=f"{facet.title}: " if facet and (facet.is_flag or facet.is_number) else "",
        series=[series(p, name) for p in panels for name in names if (p, name) in cells],
        notes=notes,
    )


def _points(
    view: View, facet: Dimension | None, split: Dimension | None, rows: Sequence[Row]
) -> Iterator[_Point]:
    for row in rows:
        panel = label_of(row[facet.name]) if facet else ""
        name = label_of(row[split.name]) if split else view.measure.title
        columns = _EDITORS if view.section is EDITORS else {name: view.measure.name}
        for name, column in columns.items():
            weight = abs(row.get("edits", row[column]) or 0)
            yield _Point(panel, name, row[view.grain], row[column], weight)


def _largest(weights: dict[str, float], most: int, order: Sequence[str]) -> list[str]:
    """In the dimension's own order if it has one, else by size."""
    places = {label: place for place, label in enumerate(order)}
    largest = [label for label, _ in Counter(weights).most_common(most)]
    return sorted(largest, key=lambda label: (label == UNKNOWN, places.get(label, 0)))


def _passes(extent: Extent, chosen: Filter) -> bool:
    """Whether the wiki can have edits that pass the filter."""
    if chosen.dimension.name not in ("wiki_db", "project") or not chosen.values:
        return True
    return chosen.excludes == {extent.wiki, project_of(extent.wiki)}.isdisjoint(chosen.values)


def adds_up(view: View, split: Dimension | None) -> bool:
    """Whether a stack's height means anything."""
    if view.section is WIKISTATS:
        is_distinct = view.measure.has_levels or view.measure.name == "active_editors"
        return not split or split.name == "activity_level" or not is_distinct
    if view.measure.name == "share" and not split:
        return False
    return view.measure.name != "revert_rate" and not (split and split.is_array)
