"""The checks on a partition of edit_hourly."""

from collections.abc import Iterator

from wikiedits_assets.lakehouse.audit import (
    Check,
    Finding,
)
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.tables.coverage import Coverage
from wikiedits_assets.tables.edit_hourly.monthly import is_finished, monthly_edits, monthly_report
from wikiedits_assets.tables.edit_hourly.table import EDIT_HOURLY
from wikiedits_assets.tables.history.summary import IS_EDIT
from wikiedits_assets.times import month_of

SUMS_MATCH = Check(
    "sums_match_history", "edit_count and text_bytes_diff sum to history's.", blocking=True
)
NO_MONTH_SHRANK = Check(
    "no_month_shrank",
    "No past month has lost more than 1% of its edits since the previous snapshot.",
    blocking=False,
)
CHECKS = (SUMS_MATCH, NO_MONTH_SHRANK)


def audit_edit_hourly(
    sql: AnySession, draft: Draft, rows: Relation, history: Relation
) -> Iterator[Finding]:
    ours = sql.row(
        "SELECT coalesce(sum(edit_count), 0), sum(text_bytes_diff) FROM $rows", rows=rows
    )
    theirs = sql.row(
        f"SELECT count(*), sum(revision_text_bytes_diff) FROM $history WHERE {IS_EDIT}",
        history=history,
    )
    mismatch = f"Edits and bytes sum to {ours}, but to {theirs} in history"
    yield Finding(SUMS_MATCH, None if ours == theirs else mismatch)
    edits, coverage = monthly_edits(sql, rows), Coverage.model_validate_json(draft.checkpoint or "")
    draft.report |= monthly_report(edits, coverage)
    yield Finding(NO_MONTH_SHRANK, _shrinkage(sql, draft, edits, coverage))


def _shrinkage(
    sql: AnySession, draft: Draft, now: dict[str, int], coverage: Coverage
) -> str | None:
    partition = Partition(*draft.partition)
    earlier = [key for key in Coverage.stored_in(draft.stored, partition.wiki) if key < partition]
    if not earlier:
        return None
    # A part is not expected to hold the months outside its own span.
    start = month_of(coverage.first_edit) if coverage.first_edit and not coverage.is_whole else ""
    then = monthly_edits(sql, sql.read_parquet(EDIT_HOURLY.schema, draft.stored.paths(earlier[-1])))
    shrunk = [
        f"{month} ({edits:,} to {now.get(month, 0):,})"
        for month, edits in then.items()
        if month >= start and is_finished(month, coverage) and 100 * now.get(month, 0) < 99 * edits
    ]
    if not shrunk:
        return None
    others = f" and {len(shrunk) - 3} more" if len(shrunk) > 3 else ""
    return (
        f"Months with fewer edits than in {earlier[-1].snapshot}: {', '.join(shrunk[:3])}{others}"
    )
