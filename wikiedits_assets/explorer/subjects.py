"""The page or the editor that a profile is of."""

from dataclasses import dataclass
from datetime import datetime

from resources.errors import UserError
from wikiedits_assets.explorer.queries.clauses import named, relation_of, scope, select
from wikiedits_assets.explorer.queries.edit_queries import OF_EDITOR, OF_PAGE
from wikiedits_assets.explorer.queries.query import Query
from wikiedits_assets.explorer.sites import WikiSite
from wikiedits_assets.explorer.views.sections import PAGE
from wikiedits_assets.explorer.views.view import View
from wikiedits_assets.lakehouse.duckdb.session import Session

_TOTALS = {
    "edits": "count(*)",
    "reverted": "count(*) FILTER (is_reverted)",
    "reverts": "count(*) FILTER (is_revert)",
    "first_edit": "min(event_timestamp)",
    "last_edit": "max(event_timestamp)",
}
_OF_PAGE = OF_PAGE | {"others": "count(DISTINCT user_text)", "is_deleted": "bool_and(is_deleted)"}
_OF_EDITOR = OF_EDITOR | {"others": "count(DISTINCT coalesce(page_id::VARCHAR, page_title))"}


@dataclass(frozen=True)
class Subject:
    """Its figures are of all time, whatever the view's range and filters."""

    name: str
    tags: list[str]
    figures: dict[str, str]
    first_edit: datetime
    last_edit: datetime
    sql: str


def find_subject(sql: Session, view: View, site: WikiSite) -> Subject:
    is_page = view.section is PAGE
    columns = named(_TOTALS | (_OF_PAGE if is_page else _OF_EDITOR))
    query = Query.written_by(lambda bind: select(columns, relation_of(view), scope(view, bind)))
    (row,) = query.rows(sql, at_most=1)
    if not row["edits"]:
        whose = f"of a page with id {view.subject}" if is_page else f"by {view.subject!r}"
        raise UserError(f"{view.wikis[0]} has no edits {whose} in this snapshot.")
    if is_page:
        name = site.page_title(row["namespace_id"], row["page_title"])
        tag = row["is_deleted"] and "Deleted"
    else:
        name, tag = view.subject.replace("_", " "), row["editor_kind"]
    return Subject(
        name=name,
        tags=[*filter(None, [tag]), view.wikis[0]],
        figures={
            "Edits": f"{row['edits']:,}",
            "Editors" if is_page else "Pages": f"{row['others']:,}",
            "Reverted": f"{row['reverted']:,}",
            "Reverts": f"{row['reverts']:,}",
            "First edit": f"{row['first_edit']:%Y-%m-%d}",
            "Last edit": f"{row['last_edit']:%Y-%m-%d}",
        },
        first_edit=row["first_edit"],
        last_edit=row["last_edit"],
        sql=query.shown,
    )
