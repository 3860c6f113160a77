"""The checks on a partition of history."""

from collections.abc import Iterator

from wikiedits_assets.lakehouse.audit import Check, Finding
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import AnySession
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.tables.history.checkpoint import HistoryCheckpoint
from wikiedits_assets.tables.history.table import HISTORY
from wikiedits_assets.times import FIRST_WIKI_EDIT, plausible_until

ALL_ROWS = Check("all_rows_accounted_for", "Every input row is in the table.", blocking=True)
UNIQUE_REVISIONS = Check("unique_revision_ids", "No revision id stands twice.", blocking=False)
PLAUSIBLE_DATES = Check(
    "plausible_dates",
    "Every revision has a date, and no event precedes 2001 or follows the snapshot by a month.",
    blocking=False,
)
CHECKS = (ALL_ROWS, UNIQUE_REVISIONS, PLAUSIBLE_DATES)

# Ids are dense, so a bitmap of them takes a fraction of the time and memory of count(DISTINCT).
_REPEATS = """
    SELECT coalesce(sum(ids - bit_count(bitmap)), 0) FROM (
        SELECT count(revision_id) AS ids, bit_or(1::BIGINT << (revision_id & 31)::INT) AS bitmap
        FROM $history WHERE event_entity = 'revision' AND event_type = 'create'
        GROUP BY revision_id >> 5
    ) AS blocks"""


def audit_history(lake: Lakehouse, sql: AnySession, draft: Draft) -> Iterator[Finding]:
    history = sql.read_parquet(HISTORY.schema, draft.paths)
    expected = HistoryCheckpoint.model_validate_json(draft.checkpoint or "").input_rows
    rows, odd_dates = sql.row(
        """
        SELECT count(*), count(*) FILTER (
            event_timestamp < $first OR event_timestamp >= $until
            OR (event_timestamp IS NULL AND event_entity = 'revision')
        )
        FROM $history
        """,
        history=history,
        first=FIRST_WIKI_EDIT,
        until=plausible_until(Partition(*draft.partition).snapshot),
    )
    repeats = sql.value(_REPEATS, history=history)
    mismatch = f"The input has {expected:,} rows, but the table would have {rows:,}"
    yield Finding(ALL_ROWS, None if rows == expected else mismatch)
    yield UNIQUE_REVISIONS.counted(repeats, "Rows kept although they repeat a revision id")
    yield PLAUSIBLE_DATES.counted(odd_dates, "Events kept although their dates are odd")
