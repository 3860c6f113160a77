"""The checks on a partition of edit_hourly."""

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
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import AnySession
from wikiedits_assets.mediawiki.snapshots import Coverage, Partition
from wikiedits_assets.tables.edit_hourly.monthly import is_finished, monthly_edits
from wikiedits_assets.tables.edit_hourly.table import EDIT_HOURLY
from wikiedits_assets.tables.history.derived import name_history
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
CHECKS = (SUMS_MATCH, UNIQUE_KEY, KNOWN_LABELS, NO_MONTH_SHRANK)


def audit_edit_hourly(lake: Lakehouse, sql: AnySession, draft: Draft) -> Iterator[Finding]:
    sql.register_parquet("edit_hourly", EDIT_HOURLY.schema, draft.paths)
    name_history(lake, sql, draft)
    ours = sql.row("SELECT coalesce(sum(edit_count), 0), sum(text_bytes_diff) FROM edit_hourly")
    theirs = sql.row(f"SELECT count(*), sum(revision_text_bytes_diff) FROM history WHERE {IS_EDIT}")
    mismatch = f"Edits and bytes sum to {ours}, but to {theirs} in history"
    yield Finding(SUMS_MATCH, None if ours == theirs else mismatch)
    yield repeated_keys(sql, EDIT_HOURLY, "edit_hourly")
    yield unknown_labels(sql, EDIT_HOURLY, "edit_hourly")
    yield Finding(NO_MONTH_SHRANK, _shrinkage(sql, draft))


def _shrinkage(sql: AnySession, draft: Draft) -> str | None:
    partition = Partition(*draft.partition)
    earlier = [
        key
        for key in Coverage.stored_in(draft.stored)
        if key.wiki == partition.wiki and key < partition
    ]
    if not earlier:
        return None
    coverage = Coverage.model_validate_json(draft.checkpoint or "")
    # A part is not expected to hold the months outside its own span.
    start = month_of(coverage.first_edit) if coverage.first_edit and not coverage.is_whole else ""
    now, then = monthly_edits(sql, draft.paths), monthly_edits(sql, draft.stored.paths(earlier[-1]))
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
