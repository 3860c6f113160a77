"""Where a figure is not the whole truth."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from wikiedits_assets.explorer.available import Extent
from wikiedits_assets.explorer.periods import Period
from wikiedits_assets.explorer.view import View


def mark(period: Period, view: View, extents: Sequence[Extent]) -> str:
    """Empty for a period that every wiki covers whole."""
    for extent in extents:
        if any(gap.since < period.end and period.start < gap.until for gap in extent.gaps):
            return "gap"
    if any(period.end > extent.complete_until for extent in extents):
        return "unfinished"
    is_cut = not view.is_wikistats and (period.start < view.since or period.end > view.until)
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


def notes(view: View, extents: Sequence[Extent]) -> Iterator[str]:
    for extent in extents:
        wiki = extent.wiki
        if view.until > extent.complete_until:
            yield f"{wiki} is complete until {_minute(extent.complete_until)} UTC."
        if not extent.is_whole:
            yield f"The lake has only a part of {wiki}, starting {extent.first:%Y-%m-%d}."
        if gaps := [g for g in extent.gaps if g.since < view.until and view.since < g.until]:
            more = f", and {len(gaps) - 3:,} more spans" if len(gaps) > 3 else ""
            yield f"{wiki} lacks {', '.join(map(str, gaps[:3]))}{more}."
        if extent.is_xml:
            lost = (
                "accounts' editor type, active editors and new users"
                if view.is_wikistats
                else "groups, tags, platform and interface"
            )
            yield f"{wiki} comes from XML, so its {lost} are unknown."
    if view.split and view.split.is_array and view.chart != "heat":
        yield f"An edit counts once under each {view.split.title.lower()} that it has."


def _minute(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M}"
