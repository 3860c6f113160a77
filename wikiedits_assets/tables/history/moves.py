"""Finds the revision that goes with a move. Few logs name it."""

from datetime import datetime
from typing import NamedTuple

from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.log_items import LOG_DELAY


class MoveRevision(NamedTuple):
    page_id: int
    time: datetime
    revision_id: int


def move_revisions(sql: AnySession, log: Relation, revisions: Relation) -> dict[int, MoveRevision]:
    """By log id. No two moves get the same one."""
    query, found, taken = sql_beside(__file__, "move_revisions.sql"), {}, set[int]()
    for log_id, *cells in sql.rows(query, log=log, revisions=revisions, delay=LOG_DELAY.seconds):
        if log_id not in found and (saved := MoveRevision(*cells)).revision_id not in taken:
            found[log_id] = saved
            taken.add(saved.revision_id)
    return found
