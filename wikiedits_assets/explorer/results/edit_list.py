"""The list of single edits: its SQL, and its rows with their links."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from wikiedits_assets.explorer.queries.clauses import Bind
from wikiedits_assets.explorer.queries.edit_queries import select_edits, sorted_edits
from wikiedits_assets.explorer.queries.query import Row
from wikiedits_assets.explorer.results.figures import Label, Names
from wikiedits_assets.explorer.views.links import to_change
from wikiedits_assets.explorer.views.view import View

EDITS_SHOWN = 50

_COLUMNS = [
    *("wiki_db", "event_timestamp", "revision_id", "user_text", "page_id", "page_namespace_id"),
    *("page_title", "text_bytes_diff"),
    # The wiki no longer shows it, and it may quote the text for which the page was deleted.
    "if(is_deleted, NULL, revision_comment) AS revision_comment",
    *("creates_new_page", "is_reverted", "is_deleted"),
]
_NEWEST = "event_timestamp DESC, revision_id DESC, wiki_db"
_ORDERS = {
    "newest": _NEWEST,
    "oldest": "event_timestamp, revision_id, wiki_db",
    "largest": f"abs(text_bytes_diff) DESC NULLS LAST, {_NEWEST}",
}
_FLAGS = {"creates_new_page": "New page", "is_reverted": "Reverted", "is_deleted": "Deleted"}


class ListedEdit(NamedTuple):
    time: datetime
    change_url: str
    """Empty if the lake lacks its text."""
    wiki_url: str
    editor: Label
    page: Label
    bytes_diff: int | None
    summary: str
    flags: list[str]


@dataclass(frozen=True)
class EditList:
    edits: list[ListedEdit]


def listing(view: View, bind: Bind) -> str:
    return sorted_edits(view, bind, _COLUMNS, _ORDERS[view.order])


def totals(view: View, bind: Bind) -> str:
    return select_edits(view, bind, ["count(*) AS edits", "sum(text_bytes_diff) AS net_bytes"])


def edit_list(rows: Sequence[Row], names: Names, has_text: Callable[[str], bool]) -> EditList:
    def listed(row: Row) -> ListedEdit:
        wiki, revision = row["wiki_db"], None if row["is_deleted"] else row["revision_id"]
        return ListedEdit(
            row["event_timestamp"],
            to_change(wiki, revision) if revision and has_text(wiki) else "",
            names.site(wiki).change_url(revision) if revision else "",
            names.editor(row)._replace(tags=()),
            names.page(row, "page_namespace_id"),
            row["text_bytes_diff"],
            row["revision_comment"] or "",
            [flag for column, flag in _FLAGS.items() if row[column]],
        )

    return EditList([listed(row) for row in rows])
