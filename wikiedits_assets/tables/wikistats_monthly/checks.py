"""The checks on a partition of wikistats_monthly."""

from collections.abc import Iterator

from wikiedits_assets.lakehouse.audit import (
    KNOWN_LABELS,
    UNIQUE_KEY,
    Check,
    Finding,
    repeated_keys,
    unknown_labels,
)
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb_session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.notices import counted
from wikiedits_assets.tables.edit_hourly.table import EDIT_HOURLY
from wikiedits_assets.tables.history.derived import name_history
from wikiedits_assets.tables.history.summary import IS_EDIT
from wikiedits_assets.tables.wikistats_monthly.table import WIKISTATS_MONTHLY

SUMS_MATCH = Check(
    "sums_match_history", "The types' edits sum to history's undeleted ones.", blocking=True
)
RECONCILES = Check(
    "reconciles_with_edit_hourly",
    "Each month's edits and net bytes are edit_hourly's, less those on deleted pages.",
    blocking=False,  # The two commit apart, so edit_hourly may be the one that is behind.
)
CHECKS = (SUMS_MATCH, RECONCILES, UNIQUE_KEY, KNOWN_LABELS)


def audit_wikistats(lake: Lakehouse, sql: Session, draft: Draft) -> Iterator[Finding]:
    sql.register_parquet("wikistats_monthly", WIKISTATS_MONTHLY.schema, draft.paths)
    name_history(lake, sql, draft)
    sql.register_parquet(
        "edit_hourly", EDIT_HOURLY.schema, lake.open(EDIT_HOURLY).paths(draft.partition)
    )
    yield Finding(SUMS_MATCH, _mismatch(sql))
    yield Finding(RECONCILES, _unreconciled(sql))
    yield repeated_keys(sql, WIKISTATS_MONTHLY, "wikistats_monthly")
    yield unknown_labels(sql, WIKISTATS_MONTHLY, "wikistats_monthly")


def _mismatch(sql: Session) -> str | None:
    ours = sql.value(
        "SELECT coalesce(sum(edits), 0) FROM wikistats_monthly "
        "WHERE editor_type IS DISTINCT FROM 'all' AND page_type != 'all'"
    )
    theirs = sql.value(
        f"SELECT count(*) FROM history WHERE {IS_EDIT} AND NOT revision_is_deleted_by_page_deletion"
    )
    return None if ours == theirs else f"Edits sum to {ours:,}, but to {theirs:,} in history"


def _unreconciled(sql: Session) -> str | None:
    if not (months := sql.rows(sql_beside(__file__, "unreconciled.sql"))):
        return None
    return (
        f"wikistats_monthly and edit_hourly disagree on {counted(len(months), 'month')}, "
        f"starting with {months[0][0]}. Rebuild both from the same history"
    )
