"""Finds what is unusual in a month, and the pages and people behind it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import median

from wikiedits_assets.explorer.answers import Explorer
from wikiedits_assets.explorer.overview.figures import Figure
from wikiedits_assets.explorer.overview.months import earlier, in_month, spelt
from wikiedits_assets.explorer.overview.names import Entry, Link, Names, to_edits
from wikiedits_assets.explorer.queries.query import Row
from wikiedits_assets.explorer.views.links import as_chart, during
from wikiedits_assets.explorer.views.menu import FILTERS
from wikiedits_assets.explorer.views.periods import Period
from wikiedits_assets.explorer.views.view import View
from wikiedits_assets.notices import counted

Finding = list[str | Link]
"""The parts of a sentence or two."""

_DEVIATIONS = 3.5
_MIN_CHANGE = 0.1
_MIN_MONTHS = 6
_MIN_DAYS_EDITS = 10
_MAX_DAYS = 2
_MIN_PAGES_SHARE = 0.05


def is_unusual(value: float, others: Sequence[float]) -> bool:
    """Tells whether a count lies far from the median of others, for how much they vary.

    Medians keep an earlier spike from hiding this one. Counts vary by their square root through
    chance alone, so a small wiki's two edits after none are no news.
    """
    usual = median(others)
    deviation = max(1.4826 * median(abs(other - usual) for other in others), sqrt(usual), 1)
    return abs(value - usual) > max(_DEVIATIONS * deviation, _MIN_CHANGE * usual)


def year_before(figure: Figure) -> list[float]:
    """Returns what a figure is held against, which is nothing if too little is known."""
    months = (earlier(figure.month, by) for by in range(1, 13))
    known = [figure.by_month[month] for month in months if month in figure.by_month]
    return known if figure.is_whole and not figure.is_percent and len(known) >= _MIN_MONTHS else []


@dataclass(frozen=True)
class Finder:
    explorer: Explorer
    names: Names

    def in_figures(self, figures: Sequence[Figure]) -> Iterator[Finding]:
        for figure in figures:
            value, others = figure.value, year_before(figure)
            if value is None or not others or not is_unusual(value, others):
                continue
            usual = round(median(others))
            past = [count for month, count in figure.by_month.items() if month < figure.month]
            way = "the highest so far" if value > max(past) else "high" if value > usual else "low"
            finding: Finding = [
                Link(f"{figure.title} were {way}", figure.url),
                f": {value:,}, where a usual month had {usual:,}.",
            ]
            if value > usual:
                finding += self._behind_rise(
                    figure.behind, value if figure.name == "edits" else None
                )
            elif figure.name != "new_editors":
                finding += self._behind_fall(figure)
            yield finding

    def in_days(self, edits: View, days: dict[Period, int]) -> Iterator[Finding]:
        """Yields the days that stand out most from the rest of their month."""
        counts = list(days.values())
        busiest = sorted(days, key=lambda day: -days[day])[:_MAX_DAYS]
        for day in busiest:
            count = days[day]
            if count >= max(_MIN_DAYS_EDITS, median(counts)) and is_unusual(count, counts):
                view = during(edits, day)
                yield [
                    Link(f"{day.start.day} {day.start:%B} was busy", to_edits(view)),
                    f": {count:,} edits, where a usual day had {round(median(counts)):,}.",
                    *self._behind_rise(view, count),
                ]

    def _behind_rise(self, edits: View, total: float | None) -> Finding:
        """Names the busiest editor and, given the edits' total, a page with a real part in it."""
        editors = self.names.editors(self._editors(edits)[:1], edits)
        pages = self.explorer.rows(as_chart(edits, "pages"))[:1] if total else []
        pages = [row for row in pages if row["edits"] / total >= _MIN_PAGES_SHARE]
        return _busiest("editor", editors) + _busiest("page", self.names.pages(pages, edits))

    def _behind_fall(self, figure: Figure) -> Finding:
        """Names the editor whose count fell most since the month before."""
        if (month := earlier(figure.month, 1)) not in figure.by_month:
            return []
        before, edits = (
            in_month(figure.behind, month),
            figure.behind.without(FILTERS["editor_status"]),
        )
        now = {row["user_text"]: row["edits"] for row in self._editors(edits)}
        rows = self._editors(before)
        if not rows:
            return []
        row = max(rows, key=lambda row: row["edits"] - now.get(row["user_text"], 0))
        # A top list is cut short, so one who is not on it may still have edited.
        theirs = self._editors(edits.narrowed(FILTERS["editor"], row["user_text"]))
        if (fall := row["edits"] - sum(each["edits"] for each in theirs)) <= 0:
            return []
        (entry,) = self.names.editors([row], before)
        drop = counted(fall, "page" if figure.name == "new_pages" else "edit")
        return [f" Since {spelt(month)}, ", entry.link, f" dropped most, by {drop}."]

    def _editors(self, edits: View) -> list[Row]:
        rows = self.explorer.rows(as_chart(edits, "editors"))
        return [row for row in rows if row["user_text"]]


def _busiest(what: str, ranked: Sequence[Entry]) -> Finding:
    if not ranked or ranked[0].value == 1:
        return []
    return [f" The busiest {what} was ", ranked[0].link, f" ({ranked[0].written})."]
