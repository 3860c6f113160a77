"""Where a figure is not the whole truth."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from wikiedits_assets.explorer.available import Extent
from wikiedits_assets.explorer.periods import Period
from wikiedits_assets.explorer.sections import EDITORS, WIKISTATS
from wikiedits_assets.explorer.view import LATEST, View
from wikiedits_assets.explorer.wording import listed

_MAX_NOTED = 4
_MEANINGS = {
    "series": "People with accounts or imported names, so no bots or system accounts. New: their "
    "first edit on the wiki was in the month. Returning: it was earlier. Active: either, with 5 or "
    "more edits.",
    "retention": "Of the people who edited in their first 30 days, those who edited in the next "
    "30 too. The days count from registration or, where that is unknown, from the first edit. "
    "Cohorts whose 60 days are not over are left out.",
    "reverts": "A revert restores an earlier text, however old. Reverts of one's own edits, and "
    "hidden editors, are left out.",
}


def mark(period: Period, view: View, extents: Sequence[Extent]) -> str:
    """Empty for a period that every wiki covers whole, and for one that is outside them all."""
    for extent in extents:
        if any(gap.since < period.end and period.start < gap.until for gap in extent.gaps):
            return "gap"
    if all(is_uncovered(period, extent) for extent in extents):
        return ""
    if any(period.end > extent.complete_until for extent in extents):
        return "unfinished"
    is_cut = view.section.counts_edits and (period.start < view.since or period.end > view.until)
    if is_cut or any(not e.is_whole and period.start < e.first for e in extents):
        return "partial"
    return ""


def is_uncovered(period: Period, extent: Extent) -> bool:
    """Whether no row means that nobody knows, and not that nobody edited."""
    return (
        period.start >= extent.last
        or (not extent.is_whole and period.end <= extent.first)
        or any(gap.since <= period.start and period.end <= gap.until for gap in extent.gaps)
    )


def notes(view: View, extents: Sequence[Extent], left_out: Sequence[str]) -> Iterator[str]:
    if view.section is EDITORS:
        yield _MEANINGS[view.chart]
    if view.measure.name == "share" and view.chart == "series" and not (view.split or view.part):
        yield "Choose a split or a filter, to say which edits the share is for."
    if left_out:
        reason = "only live edits" if view.snapshot == LATEST else f"no snapshot {view.snapshot}"
        yield f"Left out, with {reason}: {listed(left_out)}."
    yield from _on_time(view, extents)
    yield from _on_sources(view, extents)
    if (split := view.shown_split) and split.is_array:
        yield f"An edit counts once under each {split.title.lower()} that it has."


def _on_time(view: View, extents: Sequence[Extent]) -> Iterator[str]:
    ends = {e.wiki: e.complete_until for e in extents if view.until > e.complete_until}
    if len(ends) > _MAX_NOTED:
        first, last = _minute(min(ends.values())), _minute(max(ends.values()))
        yield f"The wikis' figures end between {first} and {last} UTC."
    else:
        yield from (f"The figures of {w} end at {_minute(end)} UTC." for w, end in ends.items())
    parts = [f"{e.wiki}, starting {e.first:%Y-%m-%d}" for e in extents if not e.is_whole]
    if parts:
        yield f"The lake has only a part of {listed(parts, '; ')}."
    for extent in extents:
        if gaps := [str(g) for g in extent.gaps if g.since < view.until and view.since < g.until]:
            yield f"{extent.wiki} lacks {listed(gaps)}."


def _on_sources(view: View, extents: Sequence[Extent]) -> Iterator[str]:
    consequences = {"groups": "bots are told by name only"}
    if view.section is WIKISTATS:
        consequences["log events"] = "new users are unknown"
    elif view.section.counts_edits:
        consequences["tags"] = "platform and interface are unknown"
    for lacking, consequence in consequences.items():
        if wikis := [extent.wiki for extent in extents if lacking in extent.lacks]:
            yield f"The history of {listed(wikis)} has no {lacking}, so {consequence}."


def _minute(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M}"
