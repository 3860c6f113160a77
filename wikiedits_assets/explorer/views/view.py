"""What a URL asks to see."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from typing import Any, Self
from urllib.parse import urlencode

from wikiedits_assets.explorer.views.menu import MEASURES, Dimension, Measure
from wikiedits_assets.explorer.views.sections import EDITS, WIKISTATS, Section
from wikiedits_assets.times import end_of, month_of

LATEST, LIVE = "latest", "live"


@dataclass(frozen=True)
class Filter:
    dimension: Dimension
    values: tuple[str, ...]
    """With none, the filter is on the page but holds nothing back."""
    excludes: bool = False
    titles: dict[str, str] = field(default_factory=dict, compare=False)
    """What the lake calls the values that are only ids."""

    def worded(self, value: str) -> str:
        return self.titles.get(value) or self.dimension.worded(value)

    def __str__(self) -> str:
        listed = ", ".join(map(self.worded, self.values)) or "any"
        return f"{self.dimension.title}: {'not ' if self.excludes and self.values else ''}{listed}"


@dataclass(frozen=True)
class View:
    section: Section = EDITS
    wikis: tuple[str, ...] = ()
    """Empty for all."""
    subject: str = ""
    """In a profile, the page's id or the editor's name."""
    snapshot: str = LATEST
    first_day: date | None = None
    last_day: date | None = None
    grain: str = ""
    """Empty for whichever fits the range."""
    chart: str = "series"
    measure: Measure = MEASURES["edits"]
    split: Dimension | None = None
    facet: Dimension | None = None
    """A second split, with a panel for each value."""
    filters: tuple[Filter, ...] = ()
    order: str = "newest"
    """Of a list of edits."""
    skip: int = 0
    """The rows of a list that are on its earlier pages."""

    @property
    def since(self) -> datetime:
        return datetime.combine(self.first_day or date.min, datetime.min.time())

    @property
    def until(self) -> datetime:
        if self.last_day is None:
            return datetime.max
        return datetime.combine(self.last_day + timedelta(days=1), datetime.min.time())

    @property
    def reads_details(self) -> bool:
        """Whether it is about single pages or editors, which edit_hourly does not have."""
        is_list = self.chart in ("pages", "editors", "edits", "reverts")
        is_narrowed = any(f.dimension.reads_details and f.values for f in self.filters)
        return bool(self.section.subject) or is_list or is_narrowed

    @property
    def is_monthly(self) -> bool:
        """Whether it reads a table that knows only whole months."""
        return not (self.section.counts_edits or self.reads_details)

    def in_whole_months(self) -> Self:
        first, last = self.first_day, self.last_day
        return replace(
            self,
            first_day=first and first.replace(day=1),
            last_day=last and end_of(month_of(last)).date() - timedelta(days=1),
        )

    @property
    def shown_split(self) -> Dimension | None:
        """A chart that has no use for the split keeps it, for the next one that has."""
        return self.split if self.chart in ("series", "ranking") else None

    @property
    def shown_facet(self) -> Dimension | None:
        return self.facet if self.chart == "series" and self.facet != self.split else None

    @property
    def part(self) -> list[Filter]:
        """The filters that pick a share's part. The others narrow its whole as well."""
        if self.measure.name != "share" or self.chart not in ("series", "ranking"):
            return []
        chosen = [f for f in self.filters if f.values and f.dimension != self.shown_facet]
        return [f for f in chosen if self.split in (None, f.dimension)]

    @property
    def whole(self) -> list[Filter]:
        return [f for f in self.filters if f.values and f not in self.part]

    def url(self, suffix: str = "", **changes: Any) -> str:
        """Returns its URL, less defaults. With any field changed, a list starts over."""
        view = replace(self, **{"skip": 0, **changes}) if changes else self
        section = view.section
        # With no snapshot named, pages and editors would take in live edits.
        names_snapshot = view.snapshot != LATEST or (view.reads_details and section.counts_edits)
        pairs: list[tuple[str, object]] = [
            *(("wiki", wiki) for wiki in view.wikis),
            (section.subject, view.subject),
            ("snapshot", names_snapshot and view.snapshot),
            ("from", view.first_day),
            ("to", view.last_day),
            ("chart", view.chart != next(iter(section.charts)) and view.chart),
            ("grain", section is not WIKISTATS and view.grain),
            ("measure", view.measure.name),
            ("split", view.split and view.split.name),
            ("facet", view.facet and view.facet.name),
        ]
        for chosen in view.filters:
            name = chosen.dimension.name
            pairs += [(name, value) for value in chosen.values] or [("filter", name)]
            pairs.append(("exclude", chosen.excludes and name))
        pairs += [("order", view.order != "newest" and view.order), ("skip", view.skip)]
        return f"{section.path}{suffix}?{urlencode([pair for pair in pairs if all(pair)])}"

    def cleared(self, known_wikis: Collection[str]) -> "View":
        wikis = tuple(wiki for wiki in self.wikis if wiki in known_wikis)
        measure = next(iter(self.section.measures.values()))
        chart = next(iter(self.section.charts))
        return View(self.section, wikis, self.subject, chart=chart, measure=measure)

    def without(self, dimension: Dimension) -> Self:
        others = tuple(f for f in self.filters if f.dimension != dimension)
        return replace(self, filters=others, skip=0)

    def narrowed(self, dimension: Dimension, *values: str) -> Self:
        wider = self.without(dimension)
        return replace(wider, filters=(*wider.filters, Filter(dimension, values)))
