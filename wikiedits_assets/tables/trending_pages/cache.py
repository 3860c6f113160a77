"""Reads and writes the cache. Nothing in it outlasts its page, or a hidden revision of that."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

import pyarrow as pa

from wikiedits_assets.lakehouse.audit import write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.tables.edit_events.withdrawals import drop_withdrawn, without_withdrawn
from wikiedits_assets.tables.trending_pages.table import TRENDING_PAGES, Summary

USABLE_FOR = timedelta(days=2)
"""The answer for a page that stays busy is renewed well before this."""
_QUOTES_THE_TEXT = "kind = 'summary'"


def usable_rows(lake: Lakehouse, sql: Session, wikis: Sequence[str], at: datetime) -> Relation:
    """Each page's latest answer of each kind, as the list at that time had it."""
    paths = lake.open(TRENDING_PAGES).paths_during("asked_dt", at - USABLE_FOR, datetime.max)
    rows = without_withdrawn(lake, sql, TRENDING_PAGES, paths, _QUOTES_THE_TEXT)
    return sql.materialize(
        """SELECT *, coalesce('#' || page_id, title) AS page FROM $rows
        WHERE list_contains($wikis, wiki_db) AND asked_dt >= $oldest AND known_dt <= $now
        QUALIFY row_number() OVER (PARTITION BY wiki_db, page, kind ORDER BY asked_dt DESC) = 1""",
        rows=rows,
        wikis=list(wikis),
        oldest=at - USABLE_FOR,
        now=at,
    )


def known_items(sql: Session, usable: Relation) -> Relation:
    return sql.relation("FROM $usable WHERE kind = 'item'", usable=usable)


def known_summaries(sql: Session, usable: Relation) -> dict[tuple[str, str], Summary]:
    rows = sql.rows(
        """SELECT wiki_db, page, description, "extract", thumbnail_url, thumbnail_width,
            thumbnail_height
        FROM $usable WHERE kind = 'summary'""",
        usable=usable,
    )
    return {(wiki, page): Summary(*fields) for wiki, page, *fields in rows if any(fields)}


def update_cache(lake: Lakehouse, sql: Session, answers: Sequence[Mapping[str, object]]) -> None:
    def with_answers() -> Draft:
        draft = Draft(lake.open(TRENDING_PAGES), ())
        rows = sql.from_arrow(pa.Table.from_pylist(list(answers), TRENDING_PAGES.schema))
        draft.added = sql.write(TRENDING_PAGES, "FROM $rows", lake.scratch, rows=rows)
        return draft

    if answers:
        write_audit_publish(with_answers, lambda _: ())
    drop_withdrawn(lake, sql, TRENDING_PAGES, _QUOTES_THE_TEXT)
