"""Keeps a table that takes a commit every few seconds as small and quick as a new one."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import partial

import pyarrow as pa

from wikiedits_assets.lakehouse.audit import write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.iceberg.expiry import expire
from wikiedits_assets.lakehouse.iceberg.snapshots import all_but_newest
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import STRING, TIMESTAMP, Table
from wikiedits_assets.times import utc_now

COMMITS_BETWEEN_UPKEEP = 30
SNAPSHOTS_KEPT = 20
FULL_FILE_ROWS = 50_000
LONGEST_COMMIT = timedelta(hours=1)
"""A file that is older, and that no snapshot names, is abandoned."""


def keep_up(
    lake: Lakehouse, sql: Session, table: Table, oldest_kept: Mapping[str, datetime]
) -> None:
    """Now and then joins small files, drops rows past each wiki's retention, and frees disk.

    The table's first `pruned_by` column is the time of its rows.
    """
    if (
        len(all_but_newest(SNAPSHOTS_KEPT, lake.open(table).iceberg.metadata))
        < COMMITS_BETWEEN_UPKEEP
    ):
        return
    write_audit_publish(lambda: compacted(lake, sql, table, oldest_kept), lambda _: ())
    expire_quickly(lake, table, SNAPSHOTS_KEPT)


def expire_quickly(lake: Lakehouse, table: Table, snapshots_kept: int) -> None:
    """The few that stay are for readers who have just started."""
    expire(lake, table, partial(all_but_newest, snapshots_kept), utc_now() - LONGEST_COMMIT)


def compacted(
    lake: Lakehouse, sql: Session, table: Table, oldest_kept: Mapping[str, datetime]
) -> Draft:
    draft, time = Draft(lake.open(table), ()), table.pruned_by[0]
    columns = [pa.array(oldest_kept, STRING), pa.array(oldest_kept.values(), TIMESTAMP)]
    limits = sql.from_arrow(pa.table(columns, names=["wiki_db", "oldest"]))
    is_expired = f"coalesce({time} < (SELECT oldest FROM $limits WHERE wiki_db = t.wiki_db), false)"
    old = draft.stored.paths_during(
        time, datetime.min, max(oldest_kept.values(), default=datetime.min)
    )
    expiring = sql.rows(
        f"SELECT DISTINCT _file FROM $rows AS t WHERE {is_expired}",
        rows=sql.read_parquet(table.schema, old, addressed=True),
        limits=limits,
    )
    trimmed = {old[number] for (number,) in expiring}
    small = {path for path, file in draft.before.items() if file.record_count < FULL_FILE_ROWS}
    small = small - trimmed if len(small - trimmed) > 1 else set()
    # Old files are rewritten apart from new ones, so that each still covers a short time.
    for paths in filter(None, (trimmed, small)):
        query = f"FROM $rows AS t WHERE NOT {is_expired} ORDER BY {time}"
        rows = sql.read_parquet(table.schema, sorted(paths))
        draft.added += sql.write(table, query, lake.scratch, rows=rows, limits=limits)
    draft.removed = {*trimmed, *small}
    return draft
