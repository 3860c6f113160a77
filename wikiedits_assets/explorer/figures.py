"""Shapes a query's rows as a heat map, or as a list with bars."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from wikiedits_assets.explorer import links
from wikiedits_assets.explorer.available import Extent, span_of
from wikiedits_assets.explorer.menu import WEEKDAYS, Measure, label_of
from wikiedits_assets.explorer.periods import GRAINS
from wikiedits_assets.explorer.queries import Row
from wikiedits_assets.explorer.series import Cell
from wikiedits_assets.explorer.subjects import namespace_of, title_of
from wikiedits_assets.explorer.view import View

MAX_RANKED = 100


@dataclass(frozen=True)
class HeatMap:
    weekdays: Sequence[str]
    cells: list[list[Cell]]
    """By weekday, then by hour."""

    def as_json(self) -> dict[str, object]:
        return vars(self)


class Label(NamedTuple):
    text: str
    url: str = ""
    tags: Sequence[str] = ()


class Rank(NamedTuple):
    labels: list[Label]
    value: Cell
    width: float
    """Of its bar, in percent."""
    counts: list[int]


@dataclass(frozen=True)
class Ranking:
    headings: Sequence[str]
    """Of each rank's labels."""
    measure: Measure
    count_headings: Sequence[str]
    ranks: list[Rank]


def heat_map(view: View, extents: Sequence[Extent], rows: Sequence[Row]) -> HeatMap:
    values: dict[tuple[int, int], Cell] = {}
    if view.measure.name != "revert_rate":
        # An hour with no row is zero, but only if the range has that hour of the week.
        hours = islice(GRAINS["hour"].periods(*span_of(view, extents)), 7 * 24)
        values = {(hour.start.isoweekday(), hour.start.hour): 0 for hour in hours}
    values |= {(row["weekday"], row["hour"]): row[view.measure.name] for row in rows}
    cells = [[values.get((day, hour)) for hour in range(24)] for day in range(1, 8)]
    return HeatMap(WEEKDAYS, cells)


def ranking(view: View, extents: Sequence[Extent], rows: Sequence[Row]) -> Ranking:
    def tags(row: Row, *others: str) -> list[str]:
        return [tag for tag in (*others, len(extents) > 1 and row["wiki_db"]) if tag]

    def value(row: Row) -> Label:
        assert view.split
        label = label_of(row[view.split.name])
        return Label(label, view.narrowed(view.split, label).url(chart="series"))

    def page(row: Row) -> Label:
        url = links.to_page(view, row["wiki_db"], row["page_id"]) if row["page_id"] else ""
        return Label(title_of(row), url, tags(row, namespace_of(row)))

    def editor(row: Row, column: str = "user_text") -> Label:
        name, kind = row[column], row.get("editor_kind", "")
        url = links.to_editor(view, row["wiki_db"], name) if name else ""
        is_notable = kind in ("Bot", "System account")
        return Label(name or "(hidden)", url, tags(row, *[kind] * is_notable))

    measure, shown = view.measure, rows[:MAX_RANKED]
    counts = {} if measure.name == "edits" else {"edits": "Edits"}
    labels: dict[str, Callable[[Row], Label]]
    match view.chart:
        case "pages":
            labels = {"Page": page}
        case "editors":
            labels = {"Editor": editor}
        case "reverts":
            labels = {
                "Reverter": lambda row: editor(row, "reverter"),
                "Reverted": lambda row: editor(row, "reverted")._replace(tags=()),
            }
            measure, counts = Measure("reverts", "Reverts"), {"reverted_edits": "Edits undone"}
        case "retention":
            labels, shown = {"Cohort": lambda row: Label(row["cohort"], tags=tags(row))}, rows
            measure = Measure("retention_percent", "Retention", is_percent=True)
            counts = {"retained": "Retained", "new_editors": "New editors"}
        case _:
            labels = {view.split.title if view.split else "": value}
    longest = max(abs(row[measure.name] or 0) for row in shown) or 1
    ranks = [
        Rank(
            [label(row) for label in labels.values()],
            row[measure.name],
            100 * abs(row[measure.name] or 0) / longest,
            [row[name] for name in counts],
        )
        for row in shown
    ]
    return Ranking(list(labels), measure, list(counts.values()), ranks)
