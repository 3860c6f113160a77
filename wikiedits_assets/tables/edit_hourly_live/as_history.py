"""A wiki's edits since its latest snapshot, from its events, in the shape of history."""

from datetime import datetime

from wikiedits_assets.lakehouse.duckdb_session import Session, literal
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.editors import BOT_NAME
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.mediawiki.wikis import project_of
from wikiedits_assets.tables.coverage import Coverage
from wikiedits_assets.tables.edit_events.checkpoint import WikiProgress
from wikiedits_assets.tables.edit_events.table import EDIT_EVENTS
from wikiedits_assets.tables.edit_hourly.details import details_of
from wikiedits_assets.tables.edit_hourly_live.coverage import latest_snapshots
from wikiedits_assets.tables.history.summary import IS_EDIT
from wikiedits_assets.tables.history.table import HISTORY
from wikiedits_assets.times import FIRST_WIKI_EDIT


def as_history(
    lake: Lakehouse, sql: Session, wiki: str, partition: Partition | None, base: Coverage | None
) -> Relation:
    since = (base and base.complete_until) or FIRST_WIKI_EDIT
    # The stream's own counts include edits of deleted pages, which such a history lacks.
    carries_on = bool(base and base.is_whole and not base.has_deleted_pages)
    events = lake.open(EDIT_EVENTS).paths_during("event_dt", since, datetime.max)
    paths = lake.open(HISTORY).paths(partition) if partition else []
    edits = f"FROM $rows WHERE {IS_EDIT}"
    snapshot = sql.relation(edits, rows=sql.read_parquet(HISTORY.schema, paths))
    # A view takes no parameters, so the values are written into the query.
    values = {
        "wiki": literal(wiki),
        "since": f"TIMESTAMP '{since}'",
        "carries_on": str(carries_on),
        "lacks_moves": str(carries_on and not (base and base.has_log_events)),
        "bot_name": literal(BOT_NAME),
    }
    counted = f"SELECT revision_id FROM $snapshot WHERE event_timestamp >= {values['since']}"
    return sql.relation(
        sql_beside(__file__, "as_history.sql"),
        events=sql.read_parquet(EDIT_EVENTS.schema, events),
        counted=sql.relation(counted, snapshot=snapshot),
        earlier=sql.relation(f"FROM $snapshot WHERE {carries_on}", snapshot=snapshot),
        **{name: Relation(text) for name, text in values.items()},
    )


def live_details(lake: Lakehouse, sql: Session, wiki: str, progress: WikiProgress) -> Relation:
    """The rows that edit_details_now adds for the wiki."""
    partition, base = latest_snapshots(lake, [wiki]).get(wiki, (None, None))
    history = as_history(lake, sql, wiki, partition, base)
    return details_of(sql, history, {wiki: project_of(wiki, progress.domain)})
