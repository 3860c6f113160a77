"""Declares content_current, and the views wmf_content.pages and pages_at."""

from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.tables.content_current.checks import CHECKS, audit_current
from wikiedits_assets.tables.content_current.merge import draft_current
from wikiedits_assets.tables.content_current.table import CONTENT_CURRENT
from wikiedits_assets.tables.content_history.declaration import REDACTABLE
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.declaration import Declaration, View


def _pages(lake: Lakehouse, sql: Session) -> Relation:
    rows = sql.read_parquet(CONTENT_CURRENT.schema, lake.open(CONTENT_CURRENT).paths())
    return sql.relation(sql_beside(__file__, "pages.sql"), current=rows)


def _pages_at(lake: Lakehouse, sql: Session) -> Relation:
    rows = sql.read_parquet(CONTENT_HISTORY.schema, lake.open(CONTENT_HISTORY).paths())
    newest = sql.relation(sql_beside(__file__, "revisions_at.sql"), content_history=rows)
    return sql.relation(sql_beside(__file__, "pages.sql"), current=newest)


DECLARATION = Declaration(
    "content_current",
    CONTENT_CURRENT,
    group="content",
    upstream=("content_history",),
    partition_set="wikis",
    checks=CHECKS,
    audit=audit_current,
    made_from=CONTENT_HISTORY,
    draft=draft_current,
    redactable=REDACTABLE,
    views={
        "wmf_content.pages": View(_pages, reads=("content_current",)),
        "wmf_content.pages_at(moment)": View(_pages_at, reads=("content_history",)),
    },
)
