"""Where a click on a chart or a name leads."""

from dataclasses import replace

from wikiedits_assets.explorer.menu import (
    DIMENSIONS,
    IMPORTED,
    MEASURES,
    NO_ACCOUNT,
    PERSON,
    Dimension,
)
from wikiedits_assets.explorer.sections import EDITOR, EDITORS, PAGE
from wikiedits_assets.explorer.view import View

# edit_hourly's nearest filters to Wikistats' types and metrics.
_NEAREST = {
    "anonymous": ("editor_kind", NO_ACCOUNT, IMPORTED),
    "group-bot": ("user_is_bot", "yes"),
    "name-bot": ("editor_kind", "Bot", "System account"),
    "user": ("editor_kind", PERSON),
    "content": ("namespace_is_content", "yes"),
    "non-content": ("namespace_is_content", "no"),
    "active_editors": ("editor_kind", PERSON),
    "new_pages": ("creates_new_page", "yes"),
}


def to_page(view: View, wiki: str, page_id: int) -> str:
    return View(PAGE, (wiki,), str(page_id), view.snapshot).url()


def to_editor(view: View, wiki: str, name: str) -> str:
    return View(EDITOR, (wiki,), name, view.snapshot).url()


def behind(view: View, facet: Dimension | None = None, panel: str = "") -> str:
    """The top list for one panel of a chart. The page adds the period that was clicked."""
    if not view.section.counts_edits:
        view = _as_edits(view)
    elif not view.section.subject:
        measure = view.measure if view.measure.name == "net_bytes" else MEASURES["edits"]
        view = replace(view, chart="pages", measure=measure)
    if facet:
        is_wiki = facet.name == "wiki_db"
        view = replace(view, wikis=(panel,)) if is_wiki else view.narrowed(facet, panel)
    return view.url(grain="")


def _as_edits(view: View) -> View:
    chart = "editors" if "editors" in view.measure.name else "pages"
    edits = View(wikis=view.wikis, snapshot=view.snapshot, chart=chart)
    if view.section is EDITORS:
        return edits.narrowed(DIMENSIONS["editor_kind"], PERSON, IMPORTED)
    for choice in [view.measure.name, *(chosen.values[0] for chosen in view.filters)]:
        if choice in _NEAREST:
            name, *values = _NEAREST[choice]
            edits = edits.narrowed(DIMENSIONS[name], *values)
    return edits.narrowed(DIMENSIONS["is_deleted"], "no")
