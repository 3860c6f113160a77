"""A page's revisions, and what one of them changed."""

from dataclasses import dataclass

from resources.errors import UserError
from wikiedits_assets.explorer.queries.query import Row
from wikiedits_assets.mediawiki.text.changes import Change, Piece, change_of, compare, in_context
from wikiedits_assets.query.wiki_text import WikiText
from wikiedits_assets.tables.content_history.texts import IN_TIME

_NUMBERED = f"""SELECT
    page_id, page_title, revision_id, revision_parent_id, revision_dt, user_text, revision_size,
    revision_comment, revision_comment_is_visible, revision_content_is_visible,
    row_content_update_dt IS NOT NULL AS has_text,
    row_number() OVER in_time AS number,
    lag(revision_id) OVER in_time AS previous_id,
    lead(revision_id) OVER in_time AS next_id,
    lag(if(has_text, revision_id, NULL) IGNORE NULLS) OVER in_time AS base_id,
    revision_size - lag(revision_size, 1, 0) OVER in_time AS bytes_diff
FROM $page WINDOW in_time AS (ORDER BY {IN_TIME})"""


@dataclass(frozen=True)
class Edit:
    revision: Row
    change: Change | None = None
    """None if the revision has no text."""
    hunks: tuple[tuple[int, list[Piece]], ...] = ()
    """Each with the number of its first line."""


def newest_revisions(wiki: WikiText, page_id: int, skipped: int, count: int) -> list[Row]:
    query = f"{_NUMBERED} ORDER BY number DESC LIMIT $count OFFSET $skipped"
    rows = wiki.sql.arrow(query, page=wiki.of_page(page_id), count=count, skipped=skipped)
    return list(rows.to_pylist())


def stored_bytes(wiki: WikiText, page_id: int) -> int:
    query = "SELECT coalesce(sum(revision_size), 0) FROM $page"
    return int(wiki.sql.value(query, page=wiki.of_page(page_id)))


def edit_of(wiki: WikiText, revision_id: int) -> Edit:
    sql, query = wiki.sql, "SELECT min(page_id) FROM $rows WHERE revision_id = $id"
    if (page_id := sql.value(query, rows=wiki.rows, id=revision_id)) is None:
        raise UserError(f"{wiki.wiki} has no revision {revision_id}. It may have been deleted.")
    page, query = wiki.of_page(page_id), f"FROM ({_NUMBERED}) WHERE revision_id = $id"
    revision = sql.arrow(query, page=page, id=revision_id).to_pylist()[0]
    if not revision["has_text"]:
        return Edit(revision)
    ids = f"{revision_id:d}, {revision['base_id'] or revision_id:d}"
    both = sql.relation(f"FROM $page WHERE revision_id IN ({ids})", page=page)
    texts = {each.revision_id: text or "" for each, text in wiki.texts(both)}
    edit = compare(texts.get(revision["base_id"], ""), texts[revision_id])
    shown = [(h.new.numbers.start + 1, list(in_context(h))) for h in edit if any(h.changes())]
    return Edit(revision, change_of(edit), tuple(shown))
