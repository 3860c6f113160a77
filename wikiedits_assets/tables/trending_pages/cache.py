"""Reads and writes the cache. Nothing in it outlasts its page, or a hidden revision of that."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

import pyarrow as pa
from pydantic import BaseModel, TypeAdapter

from wikiedits_assets.lakehouse.audit import write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.stored_table import StoredTable
from wikiedits_assets.tables.trending_pages.table import TRENDING_PAGES, Summary
from wikiedits_assets.tables.trending_pages.withdrawals import drop_withdrawn, without_withdrawn
from wikiedits_assets.times import utc_now

SUMMARY_USABLE_FOR = timedelta(days=2)
"""The answer for a page that stays busy is renewed well before this."""
ITEM_USABLE_FOR = timedelta(days=8)
"""As long as a feed keeps the entry that it joined."""
FAULT_LASTS = timedelta(minutes=5)
"""An API that is still needed has been asked again by then."""


class Fault(BaseModel):
    cause: str
    at: datetime


Faults = Mapping[str, Fault]
"""The last failure of each wiki's API that has not answered since."""
_FAULTS = TypeAdapter(dict[str, Fault])


def known_items(lake: Lakehouse, sql: Session, wikis: Sequence[str], at: datetime) -> Relation:
    """Returns each page's latest answer, as the list at that time had it."""
    paths = lake.open(TRENDING_PAGES).paths_during("asked_dt", at - ITEM_USABLE_FOR, datetime.max)
    rows = sql.read_parquet(TRENDING_PAGES.schema, paths)
    return _latest(sql, rows, "item", "wikidata_item", wikis, at - ITEM_USABLE_FOR, at)


def known_summaries(
    lake: Lakehouse, sql: Session, wikis: Sequence[str], at: datetime
) -> dict[tuple[str, str], Summary]:
    """Returns them by wiki and page key."""
    columns = 'description, "extract", thumbnail_url, thumbnail_width, thumbnail_height'
    rows = sql.rows("FROM $latest", latest=latest_summaries(lake, sql, wikis, at, columns))
    return {(wiki, page): Summary(*fields) for wiki, page, _, *fields in rows if any(fields)}


def latest_summaries(
    lake: Lakehouse, sql: Session, wikis: Sequence[str], at: datetime, columns: str = ""
) -> Relation:
    oldest = at - SUMMARY_USABLE_FOR
    paths = lake.open(TRENDING_PAGES).paths_during("asked_dt", oldest, datetime.max)
    rows = without_withdrawn(lake, sql, paths)
    return _latest(sql, rows, "summary", columns, wikis, oldest, at)


def _latest(
    sql: Session,
    rows: Relation,
    kind: str,
    columns: str,
    wikis: Sequence[str],
    oldest: datetime,
    at: datetime,
) -> Relation:
    return sql.materialize(
        f"""SELECT wiki_db, coalesce('#' || page_id, title) AS page, asked_dt, {columns} FROM $rows
        WHERE kind = $kind AND list_contains($wikis, wiki_db) AND asked_dt >= $oldest
            AND known_dt <= $now
        QUALIFY row_number() OVER (PARTITION BY wiki_db, page ORDER BY asked_dt DESC) = 1""",
        rows=rows,
        kind=kind,
        wikis=list(wikis),
        oldest=oldest,
        now=at,
    )


def api_faults(stored: StoredTable) -> Faults:
    """Returns the recent faults, which the table keeps as its checkpoint."""
    faults = _FAULTS.validate_json(stored.checkpoint(()) or "{}")
    return {wiki: fault for wiki, fault in faults.items() if utc_now() - fault.at < FAULT_LASTS}


def update_cache(
    lake: Lakehouse, sql: Session, answers: Sequence[Mapping[str, object]], faults: Faults
) -> None:
    def with_answers() -> Draft:
        draft = Draft(lake.open(TRENDING_PAGES), ())
        rows = sql.from_arrow(pa.Table.from_pylist(list(answers), TRENDING_PAGES.schema))
        draft.added = sql.write(TRENDING_PAGES, "FROM $rows", lake.scratch, rows=rows)
        draft.checkpoint = _FAULTS.dump_json(dict(faults)).decode()
        return draft

    if answers or faults:
        write_audit_publish(with_answers, lambda _: ())
    drop_withdrawn(lake, sql)
