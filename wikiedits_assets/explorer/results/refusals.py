"""Why a view has no answer, and what to try instead."""

from collections.abc import Sequence
from datetime import timedelta

from resources.errors import UserError
from wikiedits_assets.explorer.available import Extent, span_of
from wikiedits_assets.explorer.queries.query import Row
from wikiedits_assets.explorer.views.sections import EDITORS
from wikiedits_assets.explorer.views.view import LIVE, View
from wikiedits_assets.times import month_of, start_of

MAX_ROWS = 20_000
_NO_EDITORS = {
    "series": "No person with an account edited in this range.",
    "reverts": "Nobody reverted another editor in this range.",
}
_REMEDIES = {
    "groups": "Wikimedia's history dumps have them, and so does a wiki's API.",
    "tags": "Wikimedia's history dumps have them, and so does a wiki's API.",
    "links": "wikiedits build and wikiedits load keep them if given --links.",
    "log events": "Wikimedia's history dumps have them.",
}


def refuse_empty_range(view: View, extents: Sequence[Extent]) -> None:
    if not extents:
        raise UserError("This snapshot has no edits with a date.")
    if view.since >= view.until:
        raise UserError(f"The range is empty: {view.first_day} is after {view.last_day}.")
    since, until = span_of(view, extents)
    if since >= until:
        raise UserError(f"The range is empty. {_covered(extents)}")


def refuse_too_many(rows: int) -> None:
    if rows > MAX_ROWS:
        raise UserError(
            f"The result is past the limit of {MAX_ROWS:,} rows. "
            "Choose a coarser grain or a shorter range, or add a filter."
        )


def refuse_nothing(view: View, extents: Sequence[Extent], rows: Sequence[Row]) -> None:
    if view.skip and not rows:
        raise UserError(f"This list ends before row {view.skip + 1:,}.")
    if view.chart == "edits" and rows:
        return
    if view.section is EDITORS:
        if not rows:
            reason = _NO_EDITORS.get(view.chart) or _why_no_cohort(view, extents)
            raise UserError(f"{reason} {_covered(extents)}")
        return
    matched = [row for row in rows if row["edits"]] if view.part else rows
    is_known = any(row[view.measure.name] is not None for row in matched)
    # A share that is all "(unknown)" would be a chart of nothing.
    split = view.shown_split if view.measure.name == "share" else None
    is_all_unknown = split and split.needs and all(row[split.name] is None for row in matched)
    if is_known and not is_all_unknown:
        return
    dimensions = [*(chosen.dimension for chosen in view.filters if chosen.values), split]
    needs = {dimension.title: dimension.needs for dimension in dimensions if dimension}
    needs[view.measure.title] = view.measure.needs
    for title, needed in needs.items():
        if all(needed in extent.lacks for extent in extents):
            raise UserError(
                f"{title}: unknown here, since this history has no {needed}. {_REMEDIES[needed]}"
            )
    if matched:
        title = split.title if split and is_all_unknown else view.measure.title
        raise UserError(f"{title}: unknown here. The source does not record it for these edits.")
    advice = "Try fewer filters or a longer range."
    if view.snapshot == LIVE and not view.reads_details:
        advice += " Live edits reach the charts every 5 minutes, and the top lists sooner."
    raise UserError(f"No edits match this view. {advice} {_covered(extents)}")


def _why_no_cohort(view: View, extents: Sequence[Extent]) -> str:
    # A cohort is counted once the history runs 60 days past the end of its month.
    too_young = start_of(month_of(max(e.complete_until for e in extents) - timedelta(days=60)))
    since, until = span_of(view, extents)
    if since >= too_young:
        return "No cohort in this range has had its 60 days yet."
    if not any(extent.is_whole for extent in extents):
        return "The lake has only a part of this history, and it shows nobody's first 30 days."
    if until <= too_young:
        return "No new editor began in this range."
    return (
        f"No new editor began in this range before {too_young:%B %Y}, "
        "and later cohorts have not had their 60 days."
    )


def _covered(extents: Sequence[Extent]) -> str:
    first, last = span_of(View(), extents)
    return f"The data runs from {first:%Y-%m-%d} until {last:%Y-%m-%d}."
