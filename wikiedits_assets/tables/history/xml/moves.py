"""Finds the revision that goes with a move. Few logs name it."""

from datetime import datetime
from typing import NamedTuple

from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.logs.items import LOG_DELAY


class MoveRevision(NamedTuple):
    page_id: int
    time: datetime
    revision_id: int


def move_candidates(sql: AnySession, log: Relation, revisions: Relation) -> Relation:
    query = sql_beside(__file__, "move_revisions.sql")
    return sql.materialize(query, log=log, revisions=revisions, delay=LOG_DELAY.seconds)


def move_revisions(sql: AnySession, candidates: Relation, log: Relation) -> dict[int, MoveRevision]:
    """Returns the revision of each move in `log`, by log id. No two moves get the same one."""
    query = """SELECT log_id, page_id, revision_dt, revision_id
        FROM $candidates AS candidates SEMI JOIN $log AS log USING (log_id)
        ORDER BY doubt, log_id DESC, revision_id DESC"""
    found, taken = {}, set[int]()
    for log_id, *cells in sql.rows(query, candidates=candidates, log=log):
        if log_id not in found and (saved := MoveRevision(*cells)).revision_id not in taken:
            found[log_id] = saved
            taken.add(saved.revision_id)
    return found
