"""The questions that the explorer offers in one click."""

from dataclasses import replace

from wikiedits_assets.explorer.parsing import view_at
from wikiedits_assets.explorer.sections import EDITS, WIKISTATS
from wikiedits_assets.explorer.view import LATEST, LIVE, View

_QUESTIONS = {
    EDITS: {
        "How has mobile's share grown?": "?measure=share&is_mobile=yes&grain=year",
        "How often are newcomers reverted?": "?measure=revert_rate&split=experience&chart=ranking",
        "Do newcomers stay?": "/editors?chart=retention",
        "Who edits more, bots or people?": "?split=editor_kind",
        "When is the wiki busiest?": "?chart=heat",
        "Which articles are edited most?": "?chart=pages&namespace_is_content=yes",
    },
    WIKISTATS: {
        "How many editors are active?": "?measure=active_editors",
        "How much does each editor do?": "?measure=editors&split=activity_level",
        "Who creates the articles?": "?measure=new_pages&split=editor_type&page_type=content",
    },
}


def questions(view: View, snapshots: list[str]) -> dict[str, str]:
    """Their URLs, for the view's wikis and snapshot. A top list takes in live edits."""
    urls = {}
    for question, url in _QUESTIONS.get(view.section, {}).items():
        asked, snapshot = view_at(view.section.path + url), view.snapshot
        if snapshot == LATEST and LIVE in snapshots and asked.reads_details:
            snapshot = LIVE
        elif snapshot == LIVE and not asked.section.counts_edits:
            snapshot = LATEST
        urls[question] = replace(asked, wikis=view.wikis, snapshot=snapshot).url()
    return urls
