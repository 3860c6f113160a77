"""Why a view has no answer, and what to try instead."""

from collections.abc import Sequence

from resources.errors import UserError
from wikiedits_assets.explorer.available import Extent, span_of
from wikiedits_assets.explorer.queries import Row
from wikiedits_assets.explorer.sections import EDITORS
from wikiedits_assets.explorer.view import LIVE, View

MAX_ROWS = 20_000
_NO_EDITORS = {
    "series": "No person with an account edited in this range.",
    "retention": "No cohort in this range has had its 60 days, or the history lacks its start.",
    "reverts": "Nobody reverted another editor in this range.",
}
_REMEDIES = {
    "groups": "Wikimedia's history dumps have them, and so does a wiki's API.",
    "tags": "Wikimedia's history dumps have them, and so does a wiki's API.",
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
    if view.section is EDITORS:
        if not rows:
            raise UserError(f"{_NO_EDITORS[view.chart]} {_covered(extents)}")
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
    if view.measure.name == "new_users":
        needs[view.measure.title] = "log events"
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


def _covered(extents: Sequence[Extent]) -> str:
    first, last = span_of(View(), extents)
    return f"The data runs from {first:%Y-%m-%d} until {last:%Y-%m-%d}."
