"""The overview's five figures, each taken by month from the explorer's chart of it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from wikiedits_assets.explorer.answers import Explorer
from wikiedits_assets.explorer.overview.months import earlier, in_month, spelt
from wikiedits_assets.explorer.queries.query import Row
from wikiedits_assets.explorer.views import links
from wikiedits_assets.explorer.views.menu import FILTERS, WIKISTATS_MEASURES
from wikiedits_assets.explorer.views.sections import EDITORS, WIKISTATS
from wikiedits_assets.explorer.views.view import View
from wikiedits_assets.notices import counted

MINUS = "\N{MINUS SIGN}"
COHORT_AGE = 3
"""In months. The 60 days of a cohort this old are always over, which those of the next are not."""


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    meaning: str
    month: str
    by_month: dict[str, float]
    """It has the whole months for which the figure is known, and `month` even if it is cut."""
    is_whole: bool
    """Whether the figure covers all of its month, and so can be compared."""
    behind: View
    """The list of the edits or the people that it counts."""
    is_percent: bool = False
    detail: str = ""

    @property
    def value(self) -> float | None:
        return self.by_month.get(self.month)

    @property
    def url(self) -> str:
        """It is empty if there is nothing to list."""
        is_listed = self.value is not None if self.is_percent else self.value
        return self.behind.url() if is_listed else ""

    def highest(self, months: list[str]) -> float:
        return max(self.by_month.get(month, 0) for month in months)

    def written(self, month: str) -> str:
        value = self.by_month.get(month)
        return "\N{EN DASH}" if value is None else f"{value:,.0f}{'%' * self.is_percent}"

    def change_since(self, month: str) -> str:
        """Says how it has moved. A change from a small count is a number, and not a percentage."""
        now, then = self.value, self.by_month.get(month)
        if now is None or then is None or not self.is_whole:
            return ""
        if self.is_percent:
            change = round(now) - round(then)
            size = counted(abs(change), "pt")
        else:
            change = round(now - then)
            percent = round(100 * abs(change) / then) if then >= 100 else 0
            size = f"{percent:,}%" if percent else f"{abs(change):,}"
        return f"{'+' if change > 0 else MINUS}{size}" if change else "same"


class Figures:
    """Reads a wiki's monthly rows. A figure that its history cannot tell is left out."""

    def __init__(self, explorer: Explorer, wiki: str, months: dict[str, str]) -> None:
        def rows(view: View, key: str = "month") -> dict[str, Row]:
            return {row[key]: row for row in explorer.rows(view)}

        self._months = months
        self._views = {
            name: View(WIKISTATS, (wiki,), measure=WIKISTATS_MEASURES[name])
            for name in ("edits", "new_pages")
        }
        self._edits, self._new_pages = map(rows, self._views.values())
        self._people = View(EDITORS, (wiki,), measure=EDITORS.measures["editors"])
        self._editors = rows(self._people)
        self._cohorts = rows(replace(self._people, chart="retention", grain="month"), key="cohort")

    @property
    def edits_by_month(self) -> dict[str, int]:
        return {month: self._edits.get(month, {}).get("edits") or 0 for month in self._months}

    def latest_month(self) -> str:
        """Returns the latest month with edits, and a whole one if there is any."""
        edits = self.edits_by_month
        return max(edits, key=lambda month: (edits[month] > 0, not self._months[month], month))

    def of(self, month: str) -> Iterator[Figure]:
        shown = [each for each, mark in self._months.items() if not mark or each == month]

        def count(name: str, rows: dict[str, Row], view: View) -> Figure:
            counts = {each: rows.get(each, {}).get(name) or 0 for each in shown}
            behind = links.behind(in_month(view, month))
            return Figure(name, *_WORDS[name], month, counts, not self._months[month], behind)

        people, status = self._people, FILTERS["editor_status"]
        yield count("edits", self._edits, self._views["edits"])
        yield count("active_editors", self._editors, people.narrowed(status, "Active"))
        if any(row["new_editors"] or row["returning_editors"] for row in self._editors.values()):
            yield count("new_editors", self._editors, people.narrowed(status, "New"))
        if self._cohorts:
            yield self._retention(month)
        yield count("new_pages", self._new_pages, self._views["new_pages"])

    def _retention(self, month: str) -> Figure:
        percents = {
            earlier(cohort, -COHORT_AGE): 100 * row["retained"] / row["new_editors"]
            for cohort, row in self._cohorts.items()
        }
        cohort = earlier(month, COHORT_AGE)
        if row := self._cohorts.get(cohort):
            detail = f"{row['retained']:,} of {row['new_editors']:,} who began in {spelt(cohort)}"
        else:
            detail = f"No newcomers known from {spelt(cohort)}"
        members = View(wikis=self._people.wikis, chart="editors").narrowed(
            FILTERS["cohort"], cohort
        )
        words = _WORDS["retention"]
        return Figure("retention", *words, month, percents, True, members, True, detail)


_WORDS = {
    "edits": ("Edits", "All edits to pages that still exist, bots' included."),
    "active_editors": ("Active editors", "People with a user name who made 5 or more such edits."),
    "new_editors": ("Newcomers", "People with a user name whose first edit was in the month."),
    "retention": (
        "Retention",
        "Of the people who began three months earlier and edited in their first 30 days, those "
        "who edited in the next 30 too.",
    ),
    "new_pages": ("New pages", "Pages created in any namespace, less redirects and deleted ones."),
}
