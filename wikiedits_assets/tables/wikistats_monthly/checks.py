"""The checks on a partition of wikistats_monthly."""

from collections.abc import Iterator

from wikiedits_assets.lakehouse.audit import (
    Check,
    Finding,
)
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.notices import counted
from wikiedits_assets.tables.edit_hourly.table import EDIT_HOURLY
from wikiedits_assets.tables.history.summary import IS_EDIT

SUMS_MATCH = Check(
    "sums_match_history", "The types' edits sum to history's undeleted ones.", blocking=True
)
RECONCILES = Check(
    "reconciles_with_edit_hourly",
    "Each month's edits and net bytes are edit_hourly's, less those on deleted pages.",
    blocking=False,  # The two commit apart, so edit_hourly may be the one that is behind.
)
CHECKS = (SUMS_MATCH, RECONCILES)


def audit_wikistats(
    sql: AnySession, draft: Draft, rows: Relation, history: Relation
) -> Iterator[Finding]:
    by_hour = draft.stored.lake.open(EDIT_HOURLY).paths(draft.partition)
    yield Finding(SUMS_MATCH, _mismatch(sql, rows, history))
    yield Finding(
        RECONCILES, _unreconciled(sql, rows, sql.read_parquet(EDIT_HOURLY.schema, by_hour))
    )


def _mismatch(sql: AnySession, rows: Relation, history: Relation) -> str | None:
    ours = sql.value(
        "SELECT coalesce(sum(edits), 0) FROM $rows "
        "WHERE editor_type IS DISTINCT FROM 'all' AND page_type != 'all'",
        rows=rows,
    )
    theirs = sql.value(
        f"SELECT count(*) FROM $history WHERE {IS_EDIT} "
        "AND NOT revision_is_deleted_by_page_deletion",
        history=history,
    )
    return None if ours == theirs else f"Edits sum to {ours:,}, but to {theirs:,} in history"


def _unreconciled(sql: AnySession, rows: Relation, by_hour: Relation) -> str | None:
    query = sql_beside(__file__, "unreconciled.sql")
    if not (months := sql.rows(query, wikistats_monthly=rows, edit_hourly=by_hour)):
        return None
    return (
        f"wikistats_monthly and edit_hourly disagree on {counted(len(months), 'month')}, "
        f"starting with {months[0][0]}. Rebuild both from the same history"
    )
