"""Takes a page's rows out of the cache once the events show that it is gone.

Its summary quotes its title and its text, and so goes after a move or a hidden revision too.
"""

from collections.abc import Sequence
from datetime import datetime

from wikiedits_assets.lakehouse.audit import write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.lakehouse.storage import AnyPath
from wikiedits_assets.tables.edit_events.following import events_during
from wikiedits_assets.tables.trending_pages.table import TRENDING_PAGES


def without_withdrawn(lake: Lakehouse, sql: Session, paths: Sequence[AnyPath]) -> Relation:
    """Returns the rows that stand. Readers see an event seconds before `drop_withdrawn` does."""
    return sql.relation("FROM $rows WHERE NOT is_withdrawn", rows=_marked(lake, sql, paths))


def drop_withdrawn(lake: Lakehouse, sql: Session) -> None:
    def rewritten() -> Draft | None:
        draft = Draft(lake.open(TRENDING_PAGES), ())
        if not (paths := draft.paths):
            return None
        rows = _marked(lake, sql, paths)
        for (number,) in sql.rows("SELECT DISTINCT _file FROM $rows WHERE is_withdrawn", rows=rows):
            kept = f"FROM $rows WHERE _file = {number} AND NOT is_withdrawn"
            draft.added += sql.write(TRENDING_PAGES, kept, lake.scratch, rows=rows)
            draft.removed.add(paths[number])
        return draft

    write_audit_publish(rewritten, lambda _: ())


def _marked(lake: Lakehouse, sql: Session, paths: Sequence[AnyPath]) -> Relation:
    rows = sql.read_parquet(TRENDING_PAGES.schema, paths, addressed=True)
    if not (oldest := paths and sql.value("SELECT min(asked_dt) FROM $rows", rows=rows)):
        return sql.relation("SELECT *, false AS is_withdrawn FROM $rows", rows=rows)
    events = events_during(lake, sql, oldest, datetime.max)
    return sql.relation(
        """SELECT t.*, coalesce(asked_dt <= if(
            kind = 'summary',
            greatest(by_id.withdrawn_dt, by_title.withdrawn_dt),
            greatest(by_id.gone_dt, by_title.gone_dt)
        ), false) AS is_withdrawn
        FROM $rows AS t
        LEFT JOIN $withdrawals AS by_id ON by_id.wiki_db = t.wiki_db AND by_id.page = '#' || page_id
        LEFT JOIN $withdrawals AS by_title ON by_title.wiki_db = t.wiki_db
            AND by_title.page = if(page_id IS NULL, title, '##' || title)""",
        rows=rows,
        withdrawals=sql.materialize(sql_beside(__file__, "withdrawals.sql"), events=events),
    )
