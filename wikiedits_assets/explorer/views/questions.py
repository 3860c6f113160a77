"""The questions that the explorer offers in one click."""

from collections.abc import Callable
from dataclasses import replace

from wikiedits_assets.explorer.views.menu import IS_NEWCOMER
from wikiedits_assets.explorer.views.parsing import view_at
from wikiedits_assets.explorer.views.sections import EDITS, WIKISTATS
from wikiedits_assets.explorer.views.view import LATEST, LIVE, View

# Each with its URL, and with a condition that some row must meet for it to have an answer.
_QUESTIONS = {
    EDITS: {
        "Who edits more, bots or people?": ("?split=editor_kind", ""),
        "Which articles are edited most?": (
            "?chart=pages&namespace_is_content=yes",
            "namespace_is_content",
        ),
        "When is the wiki busiest?": ("?chart=heat", ""),
        "Do newcomers stay?": ("/editors?chart=retention", "new_editors > 0"),
        "How often are newcomers reverted?": (
            "?measure=revert_rate&split=experience&chart=ranking",
            f"is_reverted IS NOT NULL AND {IS_NEWCOMER}",
        ),
        "How has mobile's share grown?": (
            "?measure=share&is_mobile=yes&grain=year",
            "platform != 'Other'",
        ),
    },
    WIKISTATS: {
        "How many editors are active?": ("?measure=active_editors", "active_editors > 0"),
        "How much does each editor do?": ("?measure=editors&split=activity_level", "editors > 0"),
        "Who creates the articles?": (
            "?measure=new_pages&split=editor_type&page_type=content",
            "new_pages > 0 AND page_type = 'content'",
        ),
    },
}


def questions(
    view: View, snapshots: list[str], has_rows: Callable[[View, str], bool]
) -> dict[str, str]:
    """Returns the URLs of those that the view's wikis can answer. A top list has live edits."""
    urls = {}
    for question, (url, condition) in _QUESTIONS.get(view.section, {}).items():
        asked, snapshot = view_at(view.section.path + url), view.snapshot
        if snapshot == LATEST and LIVE in snapshots and asked.reads_details:
            snapshot = LIVE
        elif snapshot == LIVE and not asked.section.counts_edits:
            snapshot = LATEST
        asked = replace(asked, wikis=view.wikis, snapshot=snapshot)
        # Counts by hour tell as well as single edits do, and sooner.
        probed = replace(view, chart="series", filters=()) if asked.reads_details else asked
        if not condition or has_rows(probed, condition):
            urls[question] = asked.url()
    return urls
