"""Where a figure is not the whole truth."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from wikiedits_assets.explorer.available import Extent
from wikiedits_assets.explorer.views.periods import Period
from wikiedits_assets.explorer.views.sections import EDITORS
from wikiedits_assets.explorer.views.view import LATEST, View
from wikiedits_assets.explorer.views.wording import listed

_MAX_NOTED = 4
_TELL_BOTS = {"editor_kind", "experience", "editor_type", "active_editors"}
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

    def of(marked: Sequence[Extent]) -> str:
        """Names the wikis, unless the mark is for all of them."""
        if len(marked) == len(extents):
            return ""
        return f"{marked[0].wiki} " if len(marked) == 1 else f"{len(marked)} wikis "

    if with_gaps := [
        e for e in extents if any(g.since < period.end and period.start < g.until for g in e.gaps)
    ]:
        return f"{of(with_gaps)}gap"
    if all(is_uncovered(period, extent) for extent in extents):
        return ""
    if ending := [e for e in extents if period.end > e.complete_until and period.start < e.last]:
        return f"{of(ending)}unfinished"
    if period.start < view.since or period.end > view.until:
        return "partial"
    if ended := [extent for extent in extents if period.start >= extent.last]:
        return f"without {of(ended)}".strip()
    if starting := [e for e in extents if not e.is_whole and period.start < e.first]:
        is_begun = any(extent.first < period.end for extent in starting)
        return f"{of(starting)}partial" if is_begun else f"without {of(starting)}".strip()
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
    elif ends:
        each = " and ".join(f"of {wiki} at {_minute(end)}" for wiki, end in ends.items())
        yield f"The figures {each.replace(' at ', ' end at ', 1)} UTC."
    parts = [f"{e.wiki}, starting {e.first:%Y-%m-%d}" for e in extents if not e.is_whole]
    if parts:
        yield f"The lake has only a part of {listed(parts, '; ')}."
    for extent in extents:
        if gaps := [str(g) for g in extent.gaps if g.since < view.until and view.since < g.until]:
            yield f"{extent.wiki} lacks {listed(gaps)}."


def _on_sources(view: View, extents: Sequence[Extent]) -> Iterator[str]:
    """Yields what the histories lack, of what the view uses."""
    filtered = [chosen.dimension for chosen in view.filters if chosen.values]
    used = [*filtered, *filter(None, [view.shown_split, view.shown_facet])]
    consequences = {
        needed: f"{listed(titles)} {'is' if len(titles) == 1 else 'are'} unknown there"
        for needed in ("groups", "tags", "links")
        if (titles := list(dict.fromkeys(d.title.lower() for d in used if d.needs == needed)))
    }
    tells_bots = view.section is EDITORS and view.is_monthly
    if tells_bots or _TELL_BOTS & {view.measure.name, *(dimension.name for dimension in used)}:
        consequences.setdefault("groups", "bots are told by name only")
    if view.measure.needs:
        consequences[view.measure.needs] = f"{view.measure.title.lower()} are unknown"
    for lacking, consequence in consequences.items():
        if wikis := [extent.wiki for extent in extents if lacking in extent.lacks]:
            yield f"The history of {listed(wikis)} has no {lacking}, so {consequence}."


def _minute(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M}"
