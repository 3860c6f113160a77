"""What a URL asks to see."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from typing import Any, Self
from urllib.parse import urlencode

from wikiedits_assets.explorer.menu import MEASURES, Dimension, Measure
from wikiedits_assets.explorer.sections import EDITS, WIKISTATS, Section

LATEST, LIVE = "latest", "live"


@dataclass(frozen=True)
class Filter:
    dimension: Dimension
    values: tuple[str, ...]
    """With none, the filter is on the page but holds nothing back."""
    excludes: bool = False

    def __str__(self) -> str:
        listed = ", ".join(self.values) or "any"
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
        return bool(self.section.subject) or self.chart in ("pages", "editors", "reverts")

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
        """Of this view with some fields changed. Defaults are left out."""
        view = replace(self, **changes)
        section = view.section
        # With no snapshot named, pages and editors would take in live edits.
        names_snapshot = view.snapshot != LATEST or (view.reads_details and section.counts_edits)
        pairs: list[tuple[str, object]] = [
            *(("wiki", wiki) for wiki in view.wikis),
            (section.subject, view.subject),
            ("snapshot", names_snapshot and view.snapshot),
            ("from", view.first_day),
            ("to", view.last_day),
            ("chart", view.chart != "series" and view.chart),
            ("grain", section is not WIKISTATS and view.grain),
            ("measure", view.measure.name),
            ("split", view.split and view.split.name),
            ("facet", view.facet and view.facet.name),
        ]
        for chosen in view.filters:
            name = chosen.dimension.name
            pairs += [(name, value) for value in chosen.values] or [("filter", name)]
            pairs.append(("exclude", chosen.excludes and name))
        return f"{section.path}{suffix}?{urlencode([pair for pair in pairs if all(pair)])}"

    def cleared(self, known_wikis: Collection[str]) -> "View":
        wikis = tuple(wiki for wiki in self.wikis if wiki in known_wikis)
        measure = next(iter(self.section.measures.values()))
        return View(self.section, wikis, self.subject, measure=measure)

    def without(self, dimension: Dimension) -> Self:
        return replace(self, filters=tuple(f for f in self.filters if f.dimension != dimension))

    def narrowed(self, dimension: Dimension, *values: str) -> Self:
        return replace(self, filters=(*self.without(dimension).filters, Filter(dimension, values)))
