"""Shapes a query's rows as a heat map, or as a list with bars."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from wikiedits_assets.explorer.available import Extent, span_of
from wikiedits_assets.explorer.queries.query import Row
from wikiedits_assets.explorer.results.series import Cell
from wikiedits_assets.explorer.sites import WikiSite
from wikiedits_assets.explorer.views import links
from wikiedits_assets.explorer.views.menu import WEEKDAYS, Measure, label_of
from wikiedits_assets.explorer.views.periods import GRAINS
from wikiedits_assets.explorer.views.view import View

MAX_RANKED = 100
"""The rows on one page of a list."""


@dataclass(frozen=True)
class HeatMap:
    weekdays: Sequence[str]
    cells: list[list[Cell]]
    """By weekday, then by hour."""
    behind: str
    """The URL that a click starts from. The page adds the weekday and the hour."""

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
    urls: list[str]
    """Of what is behind its value, and behind each of its counts."""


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
    return HeatMap(WEEKDAYS, cells, links.behind(view).url())


@dataclass(frozen=True)
class Names:
    """Labels the pages and editors of a view's rows, with links to their profiles."""

    view: View
    has_several_wikis: bool
    site: Callable[[str], WikiSite]

    def page(self, row: Row, column: str = "namespace_id") -> Label:
        wiki, page_id = row["wiki_db"], row["page_id"]
        url = links.to_page(self.view, wiki, page_id) if page_id else ""
        title = self.site(wiki).page_title(row[column], row["page_title"])
        return Label(title, url, self.tags(row))

    def editor(self, row: Row, column: str = "user_text") -> Label:
        name, kind = row[column], row.get("editor_kind", "")
        url = links.to_editor(self.view, row["wiki_db"], name) if name else ""
        is_notable = kind in ("Bot", "System account")
        return Label(name or "(hidden)", url, self.tags(row, *[kind] * is_notable))

    def tags(self, row: Row, *others: str) -> list[str]:
        return [tag for tag in (*others, self.has_several_wikis and row["wiki_db"]) if tag]


def ranking(view: View, rows: Sequence[Row], names: Names) -> Ranking:
    measure, split = view.measure, view.split
    counts = {} if measure.name == "edits" else {"edits": "Edits"}

    def value(row: Row) -> Label:
        assert split
        label = label_of(row[split.name])
        return Label(split.worded(label), view.narrowed(split, label).url(chart="series"))

    labels: dict[str, Callable[[Row], Label]]
    match view.chart:
        case "pages":
            labels = {"Page": names.page}
        case "editors":
            labels = {"Editor": names.editor}
        case "reverts":
            labels = {
                "Reverter": lambda row: names.editor(row, "reverter"),
                "Reverted": lambda row: names.editor(row, "reverted")._replace(tags=()),
            }
            measure, counts = Measure("reverts", "Reverts"), {"reverted_edits": "Edits undone"}
        case "retention":
            labels = {"Cohort": lambda row: Label(row["cohort"], tags=names.tags(row))}
            measure = Measure("retention_percent", "Retention", is_percent=True)
            counts = {"retained": "Retained", "new_editors": "New editors"}
        case _:
            labels = {split.title if split else "": value}
    longest = max(abs(row[measure.name] or 0) for row in rows) or 1
    ranks = [
        Rank(
            [label(row) for label in labels.values()],
            row[measure.name],
            100 * abs(row[measure.name] or 0) / longest,
            [row[name] for name in counts],
            [links.behind_row(view, row, name) for name in (measure.name, *counts)],
        )
        for row in rows
    ]
    return Ranking(list(labels), measure, list(counts.values()), ranks)
