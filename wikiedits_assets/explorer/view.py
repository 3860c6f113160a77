"""What a URL asks to see."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from typing import Any, Self
from urllib.parse import urlencode

from resources.errors import UserError
from wikiedits_assets.explorer import menu
from wikiedits_assets.explorer.menu import UNKNOWN, Dimension, Measure
from wikiedits_assets.explorer.periods import GRAINS

LATEST, LIVE = "latest", "live"
_SETTINGS = ("wiki", "snapshot", "from", "to", "measure", "split")
_EDITS_SETTINGS = ("chart", "grain", "filter", "exclude")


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
    is_wikistats: bool = False
    wikis: tuple[str, ...] = ()
    """Empty for all."""
    snapshot: str = LATEST
    first_day: date | None = None
    last_day: date | None = None
    grain: str = ""
    """Empty for whichever fits the range."""
    chart: str = "series"
    measure: Measure = menu.MEASURES["edits"]
    split: Dimension | None = None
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
    def path(self) -> str:
        return "/explore/wikistats" if self.is_wikistats else "/explore"

    def url(self, suffix: str = "", **changes: Any) -> str:
        """Of this view with some fields changed. Defaults are left out."""
        view = replace(self, **changes)
        pairs: list[tuple[str, object]] = [
            *(("wiki", wiki) for wiki in view.wikis),
            ("snapshot", view.snapshot != LATEST and view.snapshot),
            ("from", view.first_day),
            ("to", view.last_day),
            ("chart", view.chart != "series" and view.chart),
            ("grain", not view.is_wikistats and view.grain),
            ("measure", view.measure.name),
            ("split", view.split and view.split.name),
        ]
        for chosen in view.filters:
            name = chosen.dimension.name
            pairs += [(name, value) for value in chosen.values] or [("filter", name)]
            pairs.append(("exclude", chosen.excludes and name))
        return f"{view.path}{suffix}?{urlencode([pair for pair in pairs if pair[1]])}"

    def without(self, dimension: Dimension) -> Self:
        return replace(self, filters=tuple(f for f in self.filters if f.dimension != dimension))

    def narrowed(self, dimension: Dimension, value: str) -> Self:
        return replace(
            self, filters=(*self.without(dimension).filters, Filter(dimension, (value,)))
        )


class _Parameters:
    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self.given: dict[str, list[str]] = {}
        for name, value in pairs:
            if value and value not in self.given.setdefault(name, []):  # Forms send blanks.
                self.given[name].append(value)

    def every(self, name: str) -> tuple[str, ...]:
        return tuple(self.given.get(name, ()))

    def one(self, name: str, default: str = "") -> str:
        return self.given.get(name, [default])[-1]

    def choice(self, name: str, known: Collection[str], default: str = "") -> str:
        value = self.one(name, default)
        return value and _checked(value, known, name)

    def day(self, name: str) -> date | None:
        if not (text := self.one(name)):
            return None
        try:
            if 1000 <= (day := date.fromisoformat(text)).year < 3000:
                return day
        except ValueError:
            pass
        raise UserError(f"{text!r} is not a day. Write it as YYYY-MM-DD, such as 2026-07-31.")


def parse_view(pairs: Iterable[tuple[str, str]], is_wikistats: bool = False) -> View:
    asked = _Parameters(pairs)
    view = View(
        wikis=asked.every("wiki"),
        snapshot=asked.one("snapshot", LATEST),
        first_day=asked.day("from"),
        last_day=asked.day("to"),
    )
    if view.since >= view.until:
        raise UserError(f"The range is empty: {view.first_day} is after {view.last_day}.")
    return _of_wikistats(view, asked) if is_wikistats else _of_edits(view, asked)


def _of_edits(view: View, asked: _Parameters) -> View:
    names = [name for name in asked.given if name not in _SETTINGS + _EDITS_SETTINGS]
    filtered = dict.fromkeys([*names, *asked.every("filter"), *asked.every("exclude")])
    chart = asked.choice("chart", menu.CHARTS, "series")
    split = asked.one("split", "namespace_name" if chart == "ranking" else "")
    return replace(
        view,
        chart=chart,
        grain=asked.choice("grain", GRAINS),
        measure=menu.MEASURES[asked.choice("measure", menu.MEASURES, "edits")],
        split=_dimension(split) if split else None,
        filters=tuple(_filter(_dimension(name), asked) for name in filtered),
    )


def _of_wikistats(view: View, asked: _Parameters) -> View:
    for name in asked.given.keys() - _SETTINGS:
        _checked(name, menu.WIKISTATS_TYPES, "column")
    measure = menu.WIKISTATS_MEASURES[asked.choice("measure", menu.WIKISTATS_MEASURES, "edits")]
    split = menu.WIKISTATS_SPLITS.get(asked.choice("split", menu.WIKISTATS_SPLITS))
    # One value each, since distinct counts do not add up.
    filters = tuple(
        Filter(dimension, (value,))
        for name, dimension in menu.WIKISTATS_TYPES.items()
        if (value := asked.choice(name, [*dimension.values, UNKNOWN], "all")) != "all"
    )
    return replace(
        view, is_wikistats=True, grain="month", measure=measure, split=split, filters=filters
    )


def _dimension(name: str) -> Dimension:
    return menu.DIMENSIONS[_checked(name, menu.DIMENSIONS, "column")]


def _filter(dimension: Dimension, asked: _Parameters) -> Filter:
    values = asked.every(dimension.name)
    for value in values:
        if dimension.values:
            _checked(value, [*dimension.values, UNKNOWN], f"{dimension.name} value")
        elif dimension.is_number and value != UNKNOWN and not re.fullmatch("-?[0-9]{1,9}", value):
            raise UserError(f"{dimension.name} is a whole number, and {value!r} is not.")
    return Filter(dimension, values, dimension.name in asked.every("exclude"))


def _checked(value: str, known: Collection[str], what: str) -> str:
    if value not in known:
        raise UserError(f"There is no {what} {value!r}. Choose from: {', '.join(known)}.")
    return value
