"""Gathers one wiki's overview of one month, for the page and for the reports alike."""

from dataclasses import dataclass, replace
from datetime import timedelta
from typing import NamedTuple
from urllib.parse import urlencode

from wikiedits_assets.explorer.answers import Explorer
from wikiedits_assets.explorer.available import Extent
from wikiedits_assets.explorer.overview.figures import Figure, Figures
from wikiedits_assets.explorer.overview.months import checked_choice, earlier, months_of, spelt
from wikiedits_assets.explorer.overview.names import Entry, Link, Names, to_edits
from wikiedits_assets.explorer.overview.unusual import Finder, Finding, year_before
from wikiedits_assets.explorer.queries.query import Row
from wikiedits_assets.explorer.results.caveats import is_uncovered
from wikiedits_assets.explorer.results.refusals import refuse_empty_range
from wikiedits_assets.explorer.views.links import as_chart, during
from wikiedits_assets.explorer.views.menu import DIMENSIONS, IMPORTED, PERSON, UNKNOWN, label_of
from wikiedits_assets.explorer.views.periods import GRAINS, Period
from wikiedits_assets.explorer.views.sections import EDITORS, WIKISTATS
from wikiedits_assets.explorer.views.view import View
from wikiedits_assets.tables.discovery import refuse_unknown_wiki
from wikiedits_assets.times import start_of

PATH = "/explore/overview"
MAX_LISTED = 10
_MAX_TICKS = 7


class Bar(NamedTuple):
    label: str
    edits: int
    url: str
    tick: str
    """What the axis says under it, which for most is nothing."""


@dataclass(frozen=True)
class Overview:
    wiki: str
    site: str
    """The wiki's name for its readers."""
    month: str
    months: list[str]
    """All that can be chosen."""
    figures: list[Figure]
    findings: list[Finding]
    can_compare: bool
    """Whether enough earlier months are known to say that nothing was unusual."""
    days: list[Bar]
    history: dict[str, Bar]
    lists: dict[str, list[Entry]]
    """The month's pages and people, by the list's heading. None is empty."""
    caveats: list[str]
    """What a reader must know before the figures."""
    notes: list[str]

    @property
    def title(self) -> str:
        return f"{self.site} in {spelt(self.month)}"

    @property
    def compared(self) -> dict[str, str]:
        """The month before and the same month of the year before, each with its short name."""
        months = earlier(self.month, 1), earlier(self.month, 12)
        return {month: f"{start_of(month):%b %Y}" for month in months}

    @property
    def recent(self) -> list[str]:
        """The months from a year before up to this one."""
        return [earlier(self.month, by) for by in range(12, -1, -1)]


def url_of(wiki: str, month: str = "", suffix: str = "") -> str:
    return f"{PATH}{suffix}?{urlencode({'wiki': wiki} | ({'month': month} if month else {}))}"


def offered_wikis(explorer: Explorer) -> list[str]:
    """Returns the wikis that have both monthly tables, which an older lake may not."""
    editors = set(explorer.available(EDITORS).wikis)
    return [wiki for wiki in explorer.available(WIKISTATS).wikis if wiki in editors]


def overview(explorer: Explorer, wiki: str, month: str | None = None) -> Overview:
    """Returns the overview of a month, by default the latest whole one with edits."""
    extent = _extent(explorer, wiki)
    months = months_of(extent)
    monthly = Figures(explorer, wiki, months)
    month = checked_choice(month, months, wiki) if month else monthly.latest_month()
    figures = list(monthly.of(month))
    behind = {figure.name: figure.behind for figure in figures}
    edits, names = behind["edits"], Names(explorer, wiki)
    days, finder = _days(explorer, edits, extent), Finder(explorer, names)
    return Overview(
        wiki=wiki,
        site=explorer.site(wiki).title,
        month=month,
        months=list(months),
        figures=figures,
        findings=[*finder.in_figures(figures), *finder.in_days(edits, days)],
        can_compare=bool(year_before(figures[0])),
        days=[_day_bar(edits, day, count) for day, count in days.items()],
        history=_history(wiki, monthly.edits_by_month),
        lists=_lists(explorer, behind, names),
        caveats=_caveats(extent, month, months[month], monthly.edits_by_month),
        notes=_notes(extent),
    )


def _extent(explorer: Explorer, wiki: str) -> Extent:
    refuse_unknown_wiki(explorer.lake, wiki)
    explorer.available(EDITORS).checked_wiki(wiki)
    extents = explorer.available(WIKISTATS).extents(view := View(WIKISTATS, (wiki,)))
    refuse_empty_range(view, extents)
    return extents[0]


def _days(explorer: Explorer, edits: View, extent: Extent) -> dict[Period, int]:
    by_day = replace(as_chart(edits, "series"), grain="day")
    counts = {row["day"]: row["edits"] for row in explorer.rows(by_day)}
    days = GRAINS["day"].periods(edits.since, edits.until)
    return {day: counts.get(day.label, 0) for day in days if not is_uncovered(day, extent)}


def _day_bar(edits: View, day: Period, count: int) -> Bar:
    number = day.start.day
    tick = str(number) if number % 7 == 1 else ""
    return Bar(f"{number} {day.start:%B}", count, to_edits(during(edits, day)), tick)


def _history(wiki: str, edits: dict[str, int]) -> dict[str, Bar]:
    """Labels the first month of a short history, and some Januaries of a long one."""
    januaries = [month for month in edits if month.endswith("-01")]
    ticks = {month: month[:4] for month in januaries[:: len(januaries) // _MAX_TICKS + 1]}
    ticks = ticks or {min(edits): f"{start_of(min(edits)):%b %Y}"}
    return {
        month: Bar(spelt(month), count, url_of(wiki, month), ticks.get(month, ""))
        for month, count in edits.items()
    }


def _lists(explorer: Explorer, behind: dict[str, View], names: Names) -> dict[str, list[Entry]]:
    def top(view: View | None, chart: str) -> list[Row]:
        return explorer.rows(as_chart(view, chart))[:MAX_LISTED] if view else []

    def by_kind(row: Row) -> Entry:
        label = label_of(row[kind.name]).replace(UNKNOWN, "Hidden editor")
        return Entry(Link(label, to_edits(edits, kind.name, row[kind.name])), row["edits"])

    edits, kind = behind["edits"], DIMENSIONS["editor_kind"]
    people = top(edits.narrowed(kind, PERSON, IMPORTED), "editors")
    newcomers = top(behind.get("new_editors"), "editors")
    lists = {
        "Most edited pages": names.pages(top(edits, "pages"), edits),
        "Busiest people": names.editors(people, edits),
        "Newcomers": names.editors(newcomers, replace(edits, filters=())),
        "Who edited": list(map(by_kind, top(replace(edits, split=kind), "ranking"))),
    }
    return {heading: entries for heading, entries in lists.items() if entries}


def _caveats(extent: Extent, month: str, mark: str, edits: dict[str, int]) -> list[str]:
    if mark == "unfinished":
        return [f"The month is unfinished: its figures end on {_last_day(extent)}."]
    if mark:
        return ["The figures cover only a part of this month."]
    quiet = [count for each, count in edits.items() if each > month]
    if edits[month] and len(quiet) > 1 and not any(quiet):
        return [f"Nobody has edited since, up to {_last_day(extent)}."]
    return []


def _notes(extent: Extent) -> list[str]:
    notes = [f"The history runs to {_last_day(extent)}. Days and months are in UTC."]
    if not extent.is_whole:
        notes.append("It holds only a part of the wiki, so the counts may be too low.")
    if "groups" in extent.lacks:
        notes.append("It has no user groups, so bots are told from people by their names.")
    return notes


def _last_day(extent: Extent) -> str:
    day = extent.complete_until - timedelta(seconds=1)
    return f"{day.day} {day:%B %Y}"
