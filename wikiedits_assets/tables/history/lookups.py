"""Finds one page's or one editor's rows of history, in the ways that its bloom filters serve."""

from collections.abc import Iterable

from wikiedits_assets.lakehouse.duckdb.session import Session, literal
from wikiedits_assets.lakehouse.session import Relation


def of_page(sql: Session, page_id: int, history: Relation) -> Relation:
    return sql.relation(f"FROM $history WHERE page_id = {page_id:d}", history=history)


def by_editor(sql: Session, names: Iterable[str], history: Relation) -> Relation:
    """Returns the rows whose editor has one of these names now, or else had it then.

    A filter skips row groups only where a bare column equals a value, so each has its own scan.
    """
    scans = (
        f"FROM $history WHERE {condition} = {literal(name)}"
        for name in dict.fromkeys(names)
        for condition in (
            "event_user_text",
            "event_user_text IS NULL AND event_user_text_historical",
        )
    )
    return sql.relation(" UNION ALL ".join(scans), history=history)
