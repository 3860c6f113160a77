"""Declares editor_month, and the views of retention."""

from dataclasses import replace

from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.editors import with_editor_rules
from wikiedits_assets.tables.coverage import latest_rows
from wikiedits_assets.tables.declaration import View
from wikiedits_assets.tables.editor_month.checks import CHECKS, audit_editor_month
from wikiedits_assets.tables.editor_month.retention import retention
from wikiedits_assets.tables.editor_month.table import EDITOR_MONTH
from wikiedits_assets.tables.history.derived import derived_from_history


def _retention(lake: Lakehouse, sql: Session) -> Relation:
    return retention(sql, sql.read_parquet(EDITOR_MONTH.schema, lake.open(EDITOR_MONTH).paths()))


def _latest_retention(lake: Lakehouse, sql: Session) -> Relation:
    return retention(sql, latest_rows(lake, sql, EDITOR_MONTH))


DECLARATION = replace(
    derived_from_history(
        EDITOR_MONTH,
        lambda: with_editor_rules(sql_beside(__file__, "editor_month.sql")),
        checks=CHECKS,
        audit=audit_editor_month,
        sliced_by=("month", 1_000_000),
        lookups={
            "imported_names": lambda: with_editor_rules(sql_beside(__file__, "imported_names.sql"))
        },
    ),
    views={
        "wmf.editor_retention": View(_retention, reads=("editor_month",)),
        "wmf.editor_retention_latest": View(_latest_retention, reads=("editor_month",)),
    },
)
