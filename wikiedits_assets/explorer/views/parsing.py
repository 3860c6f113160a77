"""Reads a view from a URL's parameters, and refuses what is not on the menu."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import date
from difflib import get_close_matches
from urllib.parse import parse_qsl, urlsplit

from resources.errors import UserError
from wikiedits_assets.explorer.views import menu
from wikiedits_assets.explorer.views.menu import UNKNOWN
from wikiedits_assets.explorer.views.periods import GRAINS
from wikiedits_assets.explorer.views.sections import (
    EDITOR,
    EDITORS,
    PAGE,
    SECTIONS,
    WIKISTATS,
    Section,
)
from wikiedits_assets.explorer.views.view import LATEST, Filter, View

_SETTINGS = ("wiki", "snapshot", "from", "to", "chart", "measure", "skip")
_EDITS_SETTINGS = ("split", "facet", "grain", "filter", "exclude", "order")
# Mail, chat and social sites add these to a shared link. Any other stray name may be a typo.
_TRACKING = re.compile(
    r"(utm|mc|mtm|pk|hsa|mkt)_.*|_.*|.*(clid|braid|shid)|igsh|ref(_src|_url)?|si|source|trk|wprov"
)
_MAX_LISTED = 40


class Parameters:
    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self.given: dict[str, list[str]] = {}
        for name, value in pairs:
            is_ours = value and not _TRACKING.fullmatch(name)  # Forms send blanks.
            if is_ours and value not in self.given.setdefault(name, []):
                self.given[name].append(value)

    def every(self, name: str) -> tuple[str, ...]:
        return tuple(self.given.get(name, ()))

    def one(self, name: str, default: str = "") -> str:
        return self.given.get(name, [default])[-1]

    def choice(self, name: str, known: Collection[str], default: str = "") -> str:
        value = self.one(name, default)
        return value and checked(value, known, name)

    def number(self, name: str, default: str = "") -> int:
        if not re.fullmatch("[0-9]{1,18}", text := self.one(name, default)):
            raise UserError(f"{name} is a whole number, and {text!r} is not.")
        return int(text)

    def refuse_all_but(self, *known: str) -> None:
        for name in self.given:
            checked(name, known, "parameter")

    def day(self, name: str) -> date | None:
        if not (text := self.one(name)):
            return None
        try:
            if 1000 <= (day := date.fromisoformat(text)).year < 3000:
                return day
        except ValueError:
            pass
        raise UserError(f"{text!r} is not a day. Write it as YYYY-MM-DD, such as 2026-07-31.")


def parse_view(asked: Parameters, section: Section) -> View:
    measure = asked.choice("measure", section.measures, next(iter(section.measures)))
    view = View(
        section,
        wikis=asked.every("wiki"),
        subject=_subject(asked, section),
        snapshot=asked.one("snapshot", LATEST),
        first_day=asked.day("from"),
        last_day=asked.day("to"),
        chart=asked.choice("chart", section.charts, next(iter(section.charts))),
        measure=section.measures[measure],
        skip=asked.number("skip", "0"),
    )
    if section is EDITORS:
        asked.refuse_all_but(*_SETTINGS, "grain")
        return replace(view, grain=asked.choice("grain", ("month", "year")))
    return _of_wikistats(view, asked) if section is WIKISTATS else _of_edits(view, asked)


def view_at(url: str) -> View:
    parts = urlsplit(url)
    (section,) = (section for section in SECTIONS if section.path == parts.path)
    return parse_view(Parameters(parse_qsl(parts.query)), section)


def _subject(asked: Parameters, section: Section) -> str:
    subject = asked.one(section.subject) if section.subject else ""
    if section is PAGE and not re.fullmatch("[0-9]{1,18}", subject):
        raise UserError("Name the page by its id, as in /explore/page?wiki=nnwiki&page_id=42.")
    if section is EDITOR and not subject:
        raise UserError("Name the editor, as in /explore/editor?wiki=nnwiki&name=Example.")
    return subject


def _of_edits(view: View, asked: Parameters) -> View:
    settings = (*_SETTINGS, *_EDITS_SETTINGS, *filter(None, [view.section.subject]))
    names = [name for name in asked.given if name not in settings]
    filtered = dict.fromkeys([*names, *asked.every("filter"), *asked.every("exclude")])
    split = asked.one("split", "namespace_name" if view.chart == "ranking" else "")
    facets = [name for name, dimension in menu.DIMENSIONS.items() if not dimension.is_array]
    return replace(
        view,
        grain=asked.choice("grain", GRAINS),
        split=menu.DIMENSIONS[checked(split, menu.DIMENSIONS, "column")] if split else None,
        facet=menu.DIMENSIONS.get(asked.choice("facet", facets)),
        filters=tuple(_filter(name, asked) for name in filtered),
        order=asked.choice("order", menu.ORDERS, view.order),
    )


def _of_wikistats(view: View, asked: Parameters) -> View:
    asked.refuse_all_but(*_SETTINGS, "split", *menu.WIKISTATS_TYPES)
    split = menu.WIKISTATS_SPLITS.get(asked.choice("split", menu.WIKISTATS_SPLITS))
    # One value each, since distinct counts do not add up.
    filters = tuple(
        Filter(dimension, (value,))
        for name, dimension in menu.WIKISTATS_TYPES.items()
        if (value := asked.choice(name, [*dimension.values, UNKNOWN], "all")) != "all"
    )
    return replace(view, split=split, filters=filters)


def _filter(name: str, asked: Parameters) -> Filter:
    dimension = menu.FILTERS[checked(name, menu.FILTERS, "column")]
    values = asked.every(dimension.name)
    for value in values:
        if dimension.values:
            checked(value, dimension.choices, f"{dimension.name} value")
        elif dimension.is_number and value != UNKNOWN and not re.fullmatch("-?[0-9]{1,18}", value):
            raise UserError(f"{dimension.name} is a whole number, and {value!r} is not.")
    return Filter(dimension, values, dimension.name in asked.every("exclude"))


def checked(value: str, known: Collection[str], what: str) -> str:
    if value in known:
        return value
    advice = f"Choose from: {', '.join(known)}."
    if len(known) > _MAX_LISTED:
        advice = f"The closest are {', '.join(get_close_matches(value, known, 5, cutoff=0))}."
    raise UserError(f"There is no {what} {value!r}. {advice}")
