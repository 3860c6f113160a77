"""Explains why a wiki's totals differ between two snapshots."""

from datetime import datetime
from typing import TextIO

import duckdb

from resources.errors import UserError
from wikiedits_assets.lakehouse.duckdb_session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.snapshots import Coverage, Partition
from wikiedits_assets.query.output import print_table
from wikiedits_assets.tables.history.summary import IS_EDIT
from wikiedits_assets.tables.history.table import HISTORY
from wikiedits_assets.times import checked_month

_TOTALS = (
    "count(*), count(*) FILTER (NOT revision_is_deleted_by_page_deletion), "
    "count(*) FILTER (revision_is_identity_reverted)"
)


def changes(
    lake: Lakehouse, sql: Session, wiki: str, old: str, new: str
) -> duckdb.DuckDBPyRelation:
    """By month and cause. Leaves the two snapshots named old_history and new_history."""
    if checked_month(old) >= checked_month(new):
        raise UserError(f"{old} is not before {new}. Name two snapshots, the older one first.")
    history = lake.open(HISTORY)
    held = Coverage.stored_in(history)
    before, after = (_coverage(held, Partition(wiki, snapshot)) for snapshot in (old, new))
    sql.register_parquet("old_history", HISTORY.schema, history.paths((wiki, old)))
    sql.register_parquet("new_history", HISTORY.schema, history.paths((wiki, new)))
    return explain(sql, before, after)


def explain(sql: Session, old: Coverage, new: Coverage) -> duckdb.DuckDBPyRelation:
    sql.materialize_as(
        "changes",
        sql_beside(__file__, "diff.sql"),
        old_end=max(old.last_edit or datetime.min, old.complete_until or datetime.min),
        old_is_xml=old.source == "xml",
        new_is_xml=new.source == "xml",
        old_is_whole=old.is_whole,
        new_is_whole=new.is_whole,
    )
    return sql.connection.table("changes")


def print_account(sql: Session, old: str, new: str, out: TextIO) -> None:
    """After `changes`: its rows, then the way from the old totals to the new."""
    measures = ["edits", "wikistats_edits", "reverted_edits"]
    if by_month := sql.rows("FROM changes"):
        rows = [(month, cause, *map(_signed, deltas)) for month, cause, *deltas in by_month]
        print_table(out, ["month", "cause", *measures], rows, [False, False, True, True, True])
        print(file=out)
    by_cause = sql.rows(
        "SELECT cause, sum(edits), sum(wikistats_edits), sum(reverted_edits) FROM changes "
        "GROUP BY cause ORDER BY cause"
    )
    account = [
        _total(sql, old, "old_history"),
        *((cause, *map(_signed, deltas)) for cause, *deltas in by_cause),
        _total(sql, new, "new_history"),
    ]
    print_table(out, ["all months", *measures], account, [False, True, True, True])


def _total(sql: Session, snapshot: str, relation: str) -> tuple[str, ...]:
    totals = sql.row(f"SELECT {_TOTALS} FROM {relation} WHERE {IS_EDIT}")
    return f"snapshot {snapshot}", *(f"{total:,}" for total in totals)


def _signed(change: int) -> str:
    return f"{change:+,}" if change else "0"


def _coverage(held: dict[Partition, Coverage], wanted: Partition) -> Coverage:
    if wanted in held:
        return held[wanted]
    if snapshots := [key.snapshot for key in held if key.wiki == wanted.wiki]:
        raise UserError(
            f"{wanted.wiki} has no snapshot {wanted.snapshot}. It has {', '.join(snapshots)}."
        )
    wikis = ", ".join(sorted({key.wiki for key in held})) or "none"
    raise UserError(f"The lake has no history of {wanted.wiki!r}. Its wikis: {wikis}.")
