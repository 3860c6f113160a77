"""The questions that the explorer offers in one click."""

from dataclasses import replace

from wikiedits_assets.explorer.view import View, parse_view

_OF_EDITS = {
    "How has mobile's share grown?": {"measure": "share", "split": "platform", "grain": "year"},
    "How often are newcomers reverted?": {
        "measure": "revert_rate",
        "split": "experience",
        "chart": "ranking",
    },
    "Who edits more, bots or people?": {"split": "editor_kind"},
    "When is the wiki busiest?": {"chart": "heat"},
}
_OF_WIKISTATS = {
    "How many editors are active?": {"measure": "active_editors"},
    "How much does each editor do?": {"measure": "editors", "split": "activity_level"},
    "Who creates the articles?": {
        "measure": "new_pages",
        "split": "editor_type",
        "page_type": "content",
    },
}


def questions(view: View) -> dict[str, str]:
    """Their URLs, for the view's wikis and snapshot."""
    return {
        question: replace(
            parse_view(asked.items(), view.is_wikistats), wikis=view.wikis, snapshot=view.snapshot
        ).url()
        for question, asked in (_OF_WIKISTATS if view.is_wikistats else _OF_EDITS).items()
    }
