"""Explains why a wiki's totals differ between two snapshots."""

from dataclasses import dataclass
from datetime import datetime
from typing import TextIO

from resources.errors import UserError
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.query.output import print_table
from wikiedits_assets.tables.coverage import Coverage
from wikiedits_assets.tables.history.summary import IS_EDIT
from wikiedits_assets.tables.history.table import HISTORY
from wikiedits_assets.times import checked_month

_TOTALS = (
    "count(*), count(*) FILTER (NOT revision_is_deleted_by_page_deletion), "
    "count(*) FILTER (revision_is_identity_reverted)"
)


@dataclass(frozen=True)
class Comparison:
    old: Relation
    new: Relation
    changes: Relation
    """By month and cause."""


def compare(lake: Lakehouse, sql: Session, wiki: str, old: str, new: str) -> Comparison:
    if checked_month(old) >= checked_month(new):
        raise UserError(f"{old} is not before {new}. Name two snapshots, the older one first.")
    history = lake.open(HISTORY)
    held = Coverage.stored_in(history)
    before, after = (_coverage(held, Partition(wiki, snapshot)) for snapshot in (old, new))
    older, newer = (sql.read_parquet(HISTORY.schema, history.paths((wiki, s))) for s in (old, new))
    return Comparison(older, newer, explain(sql, older, newer, before, after))


def explain(
    sql: Session, old_history: Relation, new_history: Relation, old: Coverage, new: Coverage
) -> Relation:
    return sql.materialize(
        sql_beside(__file__, "diff.sql"),
        old_history=old_history,
        new_history=new_history,
        old_end=max(old.last_edit or datetime.min, old.complete_until or datetime.min),
        old_omits_deleted=not old.has_deleted_pages,
        new_omits_deleted=not new.has_deleted_pages,
        old_is_whole=old.is_whole,
        new_is_whole=new.is_whole,
    )


def print_account(sql: Session, compared: Comparison, old: str, new: str, out: TextIO) -> None:
    """The changes, then the way from the old totals to the new."""
    measures = ["edits", "wikistats_edits", "reverted_edits"]
    if by_month := sql.rows("FROM $changes", changes=compared.changes):
        rows = [(month, cause, *map(_signed, deltas)) for month, cause, *deltas in by_month]
        print_table(out, ["month", "cause", *measures], rows, [False, False, True, True, True])
        print(file=out)
    by_cause = sql.rows(
        "SELECT cause, sum(edits), sum(wikistats_edits), sum(reverted_edits) FROM $changes "
        "GROUP BY cause ORDER BY cause",
        changes=compared.changes,
    )
    account = [
        _total(sql, old, compared.old),
        *((cause, *map(_signed, deltas)) for cause, *deltas in by_cause),
        _total(sql, new, compared.new),
    ]
    print_table(out, ["all months", *measures], account, [False, True, True, True])


def _total(sql: Session, snapshot: str, history: Relation) -> tuple[str, ...]:
    totals = sql.row(f"SELECT {_TOTALS} FROM $history WHERE {IS_EDIT}", history=history)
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
