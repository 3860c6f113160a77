"""Finds the revision that goes with a move. Few logs name it."""

from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.log_items import LOG_DELAY


def move_revisions(sql: AnySession, log: Relation, revisions: Relation) -> Relation:
    """Each candidate's `log_id`, `page_id`, `revision_dt` and `revision_id`."""
    query = sql_beside(__file__, "move_revisions.sql")
    return sql.materialize(query, log=log, revisions=revisions, delay=LOG_DELAY.seconds)
