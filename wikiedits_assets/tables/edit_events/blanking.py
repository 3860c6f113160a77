"""Keeps what a wiki has hidden out of edit_events, whichever of the two events came first."""

from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb_session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.tables.edit_events.table import EDIT_EVENTS


def add_without_hidden(lake: Lakehouse, sql: Session, draft: Draft) -> None:
    """Adds the relation `new_events`, and blanks the stored rows that they hide."""
    hides = sql.value(
        "SELECT count(*) FROM new_events "
        "WHERE event_kind = 'visibility' OR (event_kind = 'delete' AND NOT user_is_visible)"
    )
    # A suppressed page's edits may be in any file. They are rare enough to search all for.
    sql.register_parquet("stored_events", EDIT_EVENTS.schema, draft.paths if hides else ())
    sql.materialize_as("hidings", sql_beside(__file__, "hidings.sql"))
    for path in files_that_show_the_hidden(sql, draft.paths) if hides else ():
        blank_file(lake, sql, draft, path)
    sql.view("unblanked", "FROM new_events")
    draft.added += sql.write(EDIT_EVENTS, sql_beside(__file__, "without_hidden.sql"), lake.scratch)


def blank_file(lake: Lakehouse, sql: Session, draft: Draft, path: str) -> None:
    """Rewrites it without what the relation `hidings` hides."""
    sql.register_parquet("unblanked", EDIT_EVENTS.schema, [path])
    draft.added += sql.write(EDIT_EVENTS, sql_beside(__file__, "without_hidden.sql"), lake.scratch)
    draft.removed.add(path)


def files_that_show_the_hidden(sql: Session, paths: list[str]) -> list[str]:
    sql.register_parquet("searched", EDIT_EVENTS.schema, paths, addressed=True)
    numbers = sql.rows(
        """SELECT _file FROM searched JOIN hidings USING (wiki_db, revision_id)
        WHERE (hides_text AND revision_sha1 IS NOT NULL) OR (hides_user AND user_text IS NOT NULL)
            OR (hides_comment AND revision_comment IS NOT NULL)
        UNION
        SELECT _file FROM searched JOIN hidings USING (wiki_db)
        WHERE revision_parent_id = hidings.revision_id
            AND hides_text AND revision_parent_sha1 IS NOT NULL"""
    )
    return [paths[number] for (number,) in numbers]
