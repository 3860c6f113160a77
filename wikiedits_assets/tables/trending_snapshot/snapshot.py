"""Stores the lists of every wiki whose watermark has moved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Self

import pyarrow as pa
from pydantic import TypeAdapter

from wikiedits_assets.lakehouse.audit import Check, Finding, write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import AnySession
from wikiedits_assets.lakehouse.storage import AnyPath
from wikiedits_assets.tables.trending_snapshot.entries import TrendingList
from wikiedits_assets.tables.trending_snapshot.lists import Tracked
from wikiedits_assets.tables.trending_snapshot.table import TRENDING_SNAPSHOT

SECONDS_BETWEEN_SNAPSHOTS = 20
PERIODS = (1, 24)
RANKS = Check("ranks", "Each list is ranked by falling score, a page once.", blocking=True)

_TAKEN = TypeAdapter(dict[str, datetime])


@dataclass(frozen=True)
class Lists:
    at: datetime
    by_period: Mapping[int, TrendingList]

    @classmethod
    def of(cls, tracked: Tracked) -> Self:
        return cls(tracked.at, {hours: tracked.list_for(hours) for hours in PERIODS})


def listed_until(lake: Lakehouse) -> dict[str, datetime]:
    """Returns the time of each wiki's last stored lists."""
    return _TAKEN.validate_json(lake.open(TRENDING_SNAPSHOT).checkpoint(()) or "{}")


def store_lists(lake: Lakehouse, sql: Session, lists: Mapping[str, Lists]) -> Finding:
    outcome = write_audit_publish(
        partial(_draft, lake, sql, lists),
        lambda draft: [audit_lists(sql, draft.added, may_have_gaps=False)],
    )
    assert outcome
    return outcome.findings[0]


def _draft(lake: Lakehouse, sql: Session, lists: Mapping[str, Lists]) -> Draft:
    draft = Draft(lake.open(TRENDING_SNAPSHOT), ())
    taken = _TAKEN.validate_json(draft.checkpoint or "{}")
    due = {wiki: new for wiki, new in lists.items() if new.at > taken.get(wiki, datetime.min)}
    rows = [
        entry.as_row() | {"snapshot_dt": new.at, "period_hours": hours}
        for new in due.values()
        for hours, trending in new.by_period.items()
        for entry in trending.entries
    ]
    entries = sql.from_arrow(pa.Table.from_pylist(rows, TRENDING_SNAPSHOT.schema))
    draft.added = sql.write(TRENDING_SNAPSHOT, "FROM $entries", lake.scratch, entries=entries)
    draft.checkpoint = _TAKEN.dump_json(taken | {wiki: due[wiki].at for wiki in due}).decode()
    return draft


def audit_lists(sql: AnySession, paths: Sequence[AnyPath], may_have_gaps: bool) -> Finding:
    """Checks the lists in these files. Redaction leaves gaps in the ranks of stored ones."""
    faulty = sql.value(
        """SELECT count(*) FROM (
            SELECT 1 FROM (
                SELECT *, lag(score) OVER (
                    PARTITION BY wiki_db, snapshot_dt, period_hours ORDER BY rank
                ) AS score_above
                FROM $lists
            )
            GROUP BY wiki_db, snapshot_dt, period_hours
            HAVING bool_or(score > score_above) OR min(rank) < 1
                OR (max(rank) > count(*) AND NOT $may_have_gaps)
                OR count(DISTINCT rank) != count(*)
                OR count(DISTINCT coalesce('#' || page_id, title)) != count(*)
        )""",
        lists=sql.read_parquet(TRENDING_SNAPSHOT.schema, paths),
        may_have_gaps=may_have_gaps,
    )
    return RANKS.counted(faulty, "Lists whose ranks are wrong")
