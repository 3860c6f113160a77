"""Where a click leads. Each keeps the view's period and filters, and adds what was clicked."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date, timedelta
from typing import Any
from urllib.parse import urlencode

from wikiedits_assets.explorer.views.menu import (
    ACTIVITY,
    DIMENSIONS,
    FILTERS,
    IMPORTED,
    MEASURES,
    NO_ACCOUNT,
    PERSON,
    Dimension,
    label_of,
)
from wikiedits_assets.explorer.views.periods import Period
from wikiedits_assets.explorer.views.sections import (
    EDIT_LIST,
    EDITOR,
    EDITORS,
    EDITS,
    PAGE,
    Section,
)
from wikiedits_assets.explorer.views.view import Filter, View
from wikiedits_assets.times import start_of

# edit_hourly's nearest filters to Wikistats' types and metrics.
_NEAREST = {
    "anonymous": [Filter(FILTERS["editor_kind"], (NO_ACCOUNT, IMPORTED))],
    "group-bot": [Filter(FILTERS["user_is_bot"], ("yes",))],
    "name-bot": [
        Filter(FILTERS["editor_kind"], ("Bot", "System account")),
        Filter(FILTERS["user_is_bot"], ("yes",), excludes=True),
    ],
    "user": [Filter(FILTERS["editor_kind"], (PERSON,))],
    "content": [Filter(FILTERS["namespace_is_content"], ("yes",))],
    "non-content": [Filter(FILTERS["namespace_is_content"], ("yes",), excludes=True)],
    "active_editors": [
        Filter(FILTERS["editor_kind"], (PERSON,)),
        Filter(FILTERS["editor_edits"], ACTIVITY.values[1:]),
    ],
    "edited_pages": [Filter(FILTERS["is_redirect_currently"], ("no",))],
    "new_pages": [
        Filter(FILTERS["creates_new_page"], ("yes",)),
        Filter(FILTERS["is_redirect_currently"], ("yes",), excludes=True),
    ],
}
_WHAT_IS_COUNTED = {"editors": "editors", "active_editors": "editors", "edited_pages": "pages"}


def to_page(view: View, wiki: str, page_id: int) -> str:
    return _to_profile(view.without(FILTERS["page"]), PAGE, wiki, str(page_id))


def to_editor(view: View, wiki: str, name: str) -> str:
    return _to_profile(view.without(FILTERS["editor"]), EDITOR, wiki, name)


def _to_profile(view: View, section: Section, wiki: str, subject: str) -> str:
    filters = view.filters if view.section.counts_edits else ()
    days = view.first_day, view.last_day
    return View(section, (wiki,), subject, view.snapshot, *days, filters=filters).url()


def to_change(wiki: str, revision_id: int) -> str:
    return f"/explore/change?{urlencode({'wiki': wiki, 'revision_id': revision_id})}"


def as_chart(view: View, chart: str) -> View:
    """Returns the same edits as another chart or list. A profile's subject becomes a filter."""
    if not view.section.counts_edits:
        return replace(view, chart=chart, skip=0)
    if view.subject:
        view = view.narrowed(FILTERS[view.section.name], view.subject)
    section = EDIT_LIST if chart in EDIT_LIST.charts else EDITS
    return replace(view, section=section, subject="", chart=chart, skip=0)


def tabs(view: View) -> dict[str, tuple[str, str]]:
    """Maps each chart of the view's edits or editors to its title and its URL."""
    charts = EDITS.charts | EDIT_LIST.charts if view.section.counts_edits else view.section.charts
    return {chart: (title, as_chart(view, chart).url()) for chart, title in charts.items()}


def behind(view: View, *clicked: tuple[Dimension | None, str]) -> View:
    """Returns the list of what a figure counts, given the values that pick out the figure."""
    for dimension, label in clicked:
        if dimension is DIMENSIONS["wiki_db"]:
            view = replace(view, wikis=(label,))
        elif dimension:
            view = view.narrowed(dimension, label)
    chart = _WHAT_IS_COUNTED.get(view.measure.name, "edits")
    edits = view if view.section.counts_edits else _as_edits(view)
    is_of_bytes = view.measure.name.endswith("bytes")
    return replace(
        as_chart(edits, chart),
        measure=MEASURES["net_bytes" if view.measure.name == "net_bytes" else "edits"],
        order="largest" if is_of_bytes else view.order,
        grain="",
    )


def behind_row(view: View, row: Mapping[str, Any], column: str) -> str:
    """Returns the URL of what one figure of a ranking counts."""
    wiki = DIMENSIONS["wiki_db"], row["wiki_db"]
    if view.chart == "ranking" and view.split:
        return behind(view, (view.split, label_of(row[view.split.name]))).url()
    if view.chart == "editors":
        return behind(view, wiki, (FILTERS["editor"], label_of(row["user_text"]))).url()
    if view.chart == "pages" and row["page_id"]:
        return behind(view, wiki, (FILTERS["page"], str(row["page_id"]))).url()
    if view.chart == "retention":
        editors = View(EDITS, (row["wiki_db"],), snapshot=view.snapshot, chart="editors")
        chosen = FILTERS["cohort" if column == "new_editors" else "retained"]
        return editors.narrowed(chosen, *_cohorts(view, row["cohort"])).url() if row[column] else ""
    if view.chart == "reverts":
        pair = (FILTERS["editor"], row["reverted"]), (FILTERS["reverted_by"], row["reverter"])
        if column == "reverts":  # The range is that of the undone edits. A revert may come later.
            ends = ("from", view.first_day), ("to", view.last_day)
            undone = row["reverted"] + "".join(f" {word} {day}" for word, day in ends if day)
            pair = (FILTERS["editor"], row["reverter"]), (FILTERS["reverts"], undone)
            view = replace(view, first_day=None, last_day=None)
        return as_chart(behind(view, wiki, *pair), "edits").url()
    return ""


def behind_total(view: View, name: str) -> str:
    """Returns the URL of what one of a profile's totals counts, which is of all time."""
    whole = View(view.section, view.wikis, view.subject, view.snapshot)
    if name in ("Editors", "Pages"):
        return as_chart(whole, name.lower()).url()
    edits = as_chart(whole, "edits")
    if flag := {"Reverted": "is_reverted", "Reverts": "is_revert"}.get(name):
        edits = edits.narrowed(FILTERS[flag], "yes")
    return edits.url(order="oldest" if name == "First edit" else "newest")


def to_top_list(view: View) -> str:
    """Returns the URL of the list from which a profile's subject can be chosen."""
    return View(chart=f"{view.section.name}s").url()


def during(view: View, period: Period) -> View:
    """Narrows a view to the part of a period that is in its range."""
    first, last = period.start.date(), (period.end - timedelta(seconds=1)).date()
    if period.end - period.start == timedelta(hours=1):
        view = view.narrowed(DIMENSIONS["hour_of_day"], str(period.start.hour))
    return replace(
        view,
        first_day=max(first, view.first_day or date.min),
        last_day=min(last, view.last_day or date.max),
    )


def _as_edits(view: View) -> View:
    """Returns the edits of which a view of editors, or of Wikistats, is a summary."""
    edits = View(EDITS, view.wikis, "", view.snapshot, view.first_day, view.last_day)
    if view.section is EDITORS:
        people = Filter(FILTERS["editor_kind"], (PERSON, IMPORTED))
        return replace(edits, filters=view.filters or (people,))
    filters = [*_NEAREST.get(view.measure.name, ())]
    for chosen in view.filters:
        if chosen.dimension is ACTIVITY:
            of_what = "page_edits" if view.measure.name == "edited_pages" else "editor_edits"
            filters.append(Filter(FILTERS[of_what], chosen.values))
        else:
            filters += _NEAREST.get(chosen.values[0], ())
    nearest = {chosen.dimension: chosen for chosen in filters}
    return replace(edits, filters=tuple(nearest.values())).narrowed(FILTERS["is_deleted"], "no")


def _cohorts(view: View, cohort: str) -> list[str]:
    """Returns the cohort, or else those of its months that are in the view's range."""
    months = [f"{cohort}-{number:02}" for number in range(1, 13)] if len(cohort) == 4 else []
    within = [month for month in months if view.since <= start_of(month) < view.until]
    return [cohort] if within == months else within
