"""Takes a page's rows out of a small streaming table once the events show that it is gone.

The table has `wiki_db`, `page_id` and `title`, and its first `pruned_by` column is its rows' time.
`quotes_the_text` is a condition on the rows that a move or a hidden revision withdraws too.
"""

from collections.abc import Sequence
from datetime import datetime

from wikiedits_assets.lakehouse.audit import write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import Table
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.lakehouse.storage import AnyPath
from wikiedits_assets.tables.edit_events.following import events_during


def without_withdrawn(
    lake: Lakehouse,
    sql: Session,
    table: Table,
    paths: Sequence[AnyPath],
    quotes_the_text: str = "false",
) -> Relation:
    """For readers, who see an event some seconds before `drop_withdrawn` does."""
    rows = _marked(lake, sql, table, paths, quotes_the_text)
    return sql.relation("FROM $rows WHERE NOT is_withdrawn", rows=rows)


def drop_withdrawn(
    lake: Lakehouse, sql: Session, table: Table, quotes_the_text: str = "false"
) -> None:
    def rewritten() -> Draft | None:
        draft = Draft(lake.open(table), ())
        if not (paths := draft.paths):
            return None
        rows = _marked(lake, sql, table, paths, quotes_the_text)
        for (number,) in sql.rows("SELECT DISTINCT _file FROM $rows WHERE is_withdrawn", rows=rows):
            kept = f"FROM $rows WHERE _file = {number} AND NOT is_withdrawn"
            draft.added += sql.write(table, kept, lake.scratch, rows=rows)
            draft.removed.add(paths[number])
        return draft

    write_audit_publish(rewritten, lambda _: ())


def _marked(
    lake: Lakehouse, sql: Session, table: Table, paths: Sequence[AnyPath], quotes_the_text: str
) -> Relation:
    rows, time = sql.read_parquet(table.schema, paths, addressed=True), table.pruned_by[0]
    if not (oldest := paths and sql.value(f"SELECT min({time}) FROM $rows", rows=rows)):
        return sql.relation("SELECT *, false AS is_withdrawn FROM $rows", rows=rows)
    events = events_during(lake, sql, oldest, datetime.max)
    withdrawals = sql.materialize(sql_beside(__file__, "withdrawals.sql"), events=events)
    return sql.relation(
        f"""SELECT t.*, coalesce({time} <= if(
            {quotes_the_text},
            greatest(by_id.withdrawn_dt, by_title.withdrawn_dt),
            greatest(by_id.gone_dt, by_title.gone_dt)
        ), false) AS is_withdrawn
        FROM $rows AS t
        LEFT JOIN $withdrawals AS by_id ON by_id.wiki_db = t.wiki_db AND by_id.page = '#' || page_id
        LEFT JOIN $withdrawals AS by_title ON by_title.wiki_db = t.wiki_db
            AND by_title.page = if(page_id IS NULL, title, '##' || title)""",
        rows=rows,
        withdrawals=withdrawals,
    )
