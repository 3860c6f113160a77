"""A view in words: its heading, what it covers, and the name of its download."""

import re
from collections.abc import Sequence

from wikiedits_assets.explorer.sections import EDITORS
from wikiedits_assets.explorer.view import View

_MAX_NAMED = 4
_OF_EDITORS = {
    "series": "New, returning and active editors",
    "retention": "Second-month retention of new editors",
    "reverts": "Who reverts whom",
}


def listed(items: Sequence[str], separator: str = ", ") -> str:
    more = len(items) - _MAX_NAMED
    return separator.join(items[:_MAX_NAMED]) + (f" and {more:,} more" if more > 0 else "")


def heading(view: View) -> str:
    if view.section is EDITORS:
        return _OF_EDITORS[view.chart]
    measure = view.measure.title
    if view.chart in ("pages", "editors"):
        return f"{view.section.charts[view.chart]} by {measure.lower()}"
    if view.chart == "heat":
        return f"{measure} by hour and weekday"
    splits = [split.title.lower() for split in (view.shown_split, view.shown_facet) if split]
    words = [f"{measure} by {' and '.join(splits)}," if splits else measure]
    if view.chart == "series" and view.grain:
        words.append(f"per {view.grain}")
    return " ".join(words).removesuffix(",")


def conditions(view: View) -> list[str]:
    """The range and the filters. For a share, which of them make its whole."""
    first, last = view.first_day, view.last_day
    days = f"{first} to {last}" if first and last else f"from {first}" if first else f"to {last}"
    phrases = [str(first) if first == last else days] if first or last else []
    if view.measure.name != "share":
        return phrases + [str(chosen) for chosen in view.whole]
    whole = f"edits with {' and '.join(map(str, view.whole))}" if view.whole else "all edits"
    if view.part and not view.split:
        whole += " for which that is known,"
    if view.chart == "series":
        places = [view.grain or "period", *["panel"] * bool(view.shown_facet)]
        whole += f" in each {' and '.join(places)}"
    part = " and ".join(map(str, view.part))
    return [*phrases, f"{part}, as a share of {whole}" if part else f"as a share of {whole}"]


def file_name(view: View, wikis: Sequence[str]) -> str:
    what = heading(view).replace(",", "").lower()
    parts = [
        *(wikis if len(wikis) <= _MAX_NAMED else [f"{len(wikis)} wikis"]),
        f"{view.section.name} {view.subject}" if view.subject else "",
        view.snapshot if view.snapshot[0].isdigit() else "",
        what,
        *(str(day) for day in (view.first_day, view.last_day) if day),
    ]
    return csv_name(*parts)


def csv_name(*parts: str) -> str:
    # Plain ASCII, since an editor's name or a phrase goes into a header here.
    return re.sub(r"[^A-Za-z0-9_]+", "-", " ".join(parts))[:150].strip("-") + ".csv"
