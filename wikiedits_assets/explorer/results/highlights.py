"""The few figures that are said before a chart or a list, each with a link to its edits."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from wikiedits_assets.explorer.available import Extent
from wikiedits_assets.explorer.queries.query import Row
from wikiedits_assets.explorer.results.series import adds_up
from wikiedits_assets.explorer.views import links
from wikiedits_assets.explorer.views.periods import GRAINS, Period
from wikiedits_assets.explorer.views.sections import EDITORS
from wikiedits_assets.explorer.views.view import View

_DISTINCT = ("editors", "active_editors", "edited_pages")


class Highlight(NamedTuple):
    figure: str
    meaning: str
    url: str = ""


def of_series(
    view: View, extents: Sequence[Extent], periods: Sequence[Period], rows: Sequence[Row]
) -> list[Highlight]:
    """Returns the total and the highest period, as far as the rows can be added up."""
    measure, is_distinct = view.measure, view.measure.name in _DISTINCT
    if measure.is_percent or not adds_up(view, view.split) or (is_distinct and len(extents) > 1):
        return []
    columns = ["new_editors", "returning_editors"] if view.section is EDITORS else [measure.name]
    sums = Counter[str]()
    for row in rows:
        sums[row[view.grain]] += sum(row[column] or 0 for column in columns)
    what, behind = measure.title.lower(), links.behind(view)
    found = []
    if not is_distinct:
        meaning = what.removesuffix("s") if sums.total() == 1 else what
        found.append(Highlight(f"{sums.total():,}", meaning, behind.url() * view.measure.has_edits))
    peak = max(periods, key=lambda period: sums[period.label])
    highest = sums[peak.label]
    if len(sums) > 1 and highest > 0 and list(sums.values()).count(highest) == 1:
        meaning = f"{what} " * is_distinct + f"at the peak, {GRAINS[view.grain].in_words(peak)}"
        url = links.during(behind, peak).url() * view.measure.has_edits
        found.append(Highlight(f"{highest:,}", meaning, url))
    return found


def of_list(totals: Row) -> list[Highlight]:
    found = [Highlight(f"{totals['edits']:,}", "edit" if totals["edits"] == 1 else "edits")]
    if totals["net_bytes"] is not None:
        found.append(Highlight(f"{totals['net_bytes']:+,}", "bytes"))
    return found


def of_retention(rows: Sequence[Row]) -> list[Highlight]:
    new, kept = (sum(row[name] for row in rows) for name in ("new_editors", "retained"))
    return [Highlight(f"{kept / new:.2%}", f"were retained: {kept:,} of {new:,}")]
