"""A view in words: its heading, what it covers, and the name of its download."""

import re
from collections.abc import Sequence
from datetime import date

from wikiedits_assets.explorer.views.menu import ORDERS
from wikiedits_assets.explorer.views.sections import EDITORS
from wikiedits_assets.explorer.views.view import View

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
    if view.chart == "edits":
        return f"Edits, {ORDERS[view.order].lower()}"
    if view.chart == "heat":
        return f"{measure} by hour and weekday"
    splits = [split.title.lower() for split in (view.shown_split, view.shown_facet) if split]
    words = [f"{measure} by {' and '.join(splits)}," if splits else measure]
    if view.chart == "series" and view.grain:
        words.append(f"per {view.grain}")
    return " ".join(words).removesuffix(",")


def period(view: View) -> str:
    """Words the range, by its months or years if it has them whole."""
    first, last = view.first_day, view.last_day
    pattern = "%-d %B %Y"
    if view == view.in_whole_months():
        is_years = (not first or first.month == 1) and (not last or last.month == 12)
        pattern = "%Y" if is_years else "%B %Y"

    def worded(day: date | None) -> str:
        return day.strftime(pattern) if day else ""

    if first and last:
        return " to ".join(dict.fromkeys(map(worded, (first, last))))
    return f"From {worded(first)}" if first else f"Up to {worded(last)}" if last else "All time"


def share(view: View) -> str:
    """Says what a share is a share of. It is empty for the other measures."""
    if view.measure.name != "share" or view.chart == "edits":
        return ""
    whole = f"edits with {' and '.join(map(str, view.whole))}" if view.whole else "all edits"
    if view.part and not view.split:
        whole += " for which that is known,"
    if view.chart == "series":
        places = [view.grain or "period", *["panel"] * bool(view.shown_facet)]
        whole += f" in each {' and '.join(places)}"
    part = " and ".join(map(str, view.part))
    return f"{part}, as a share of {whole}" if part else f"As a share of {whole}"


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
