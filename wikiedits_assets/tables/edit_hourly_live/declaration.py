"""Declares edit_hourly_live, and the views that add live edits to the latest snapshots."""

from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.tables.coverage import latest_rows
from wikiedits_assets.tables.declaration import Declaration, View
from wikiedits_assets.tables.edit_events.following import events_checkpoint
from wikiedits_assets.tables.edit_hourly.details import latest_details
from wikiedits_assets.tables.edit_hourly.dimensions import edit_hourly_query
from wikiedits_assets.tables.edit_hourly.table import EDIT_HOURLY
from wikiedits_assets.tables.edit_hourly_live.counts import CHECKS, audit_live_counts, current_rows
from wikiedits_assets.tables.edit_hourly_live.cube import Cube
from wikiedits_assets.tables.edit_hourly_live.table import EDIT_HOURLY_LIVE, LiveCheckpoint


def _now(lake: Lakehouse, sql: Session) -> Relation:
    return sql.union(latest_rows(lake, sql, EDIT_HOURLY), current_rows(lake, sql))


def _details_now(lake: Lakehouse, sql: Session) -> Relation:
    cubes = Cube.of(lake, sql, events_checkpoint(lake).wikis)
    return sql.union(latest_details(lake, sql), *(cube.details() for cube in cubes))


def _without_wiki(stored: str, wiki: str) -> str:
    checkpoint = LiveCheckpoint.model_validate_json(stored)
    checkpoint.wikis.pop(wiki, None)
    return checkpoint.model_dump_json()


DECLARATION = Declaration(
    "edit_hourly_live",
    EDIT_HOURLY_LIVE,
    group="live",
    upstream=("history", "edit_hourly", "content_history", "edit_events"),
    checks=CHECKS,
    audit=audit_live_counts,
    shared_sql=edit_hourly_query,
    views={
        "wmf.edit_hourly_now": View(_now, reads=("edit_hourly", "edit_hourly_live")),
        "wmf.edit_details_now": View(_details_now, reads=("history", "edit_hourly", "edit_events")),
    },
    without_wiki=_without_wiki,
)
