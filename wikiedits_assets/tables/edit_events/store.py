"""Commits events, each once, together with their source's position."""

from datetime import datetime, timedelta

from wikiedits_assets.lakehouse.audit import write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb_session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.lakehouse.streaming import keep_up
from wikiedits_assets.mediawiki.events import POLLED
from wikiedits_assets.tables.edit_events.batch import EventBatch, firsts
from wikiedits_assets.tables.edit_events.blanking import add_without_hidden
from wikiedits_assets.tables.edit_events.checkpoint import EventsCheckpoint
from wikiedits_assets.tables.edit_events.table import EDIT_EVENTS


def store(lake: Lakehouse, sql: Session, batch: EventBatch) -> int:
    """Returns how many of the events were new."""
    outcome = write_audit_publish(lambda: _draft(lake, sql, batch), lambda _: ())
    assert outcome
    checkpoint = EventsCheckpoint.stored_in(outcome.draft.stored)
    retention = timedelta(days=lake.settings.event_retention_days)
    # By whole days, so that the oldest file is rewritten once a day and not at every upkeep.
    oldest_kept = {
        wiki: datetime.combine(progress.watermark - retention, datetime.min.time())
        for wiki, progress in checkpoint.wikis.items()
    }
    keep_up(lake, sql, EDIT_EVENTS, oldest_kept)
    return int(outcome.draft.report.get("new", 0))


def _draft(lake: Lakehouse, sql: Session, batch: EventBatch) -> Draft:
    draft = Draft(lake.open(EDIT_EVENTS), ())
    checkpoint = EventsCheckpoint.stored_in(draft.stored)
    batch.advance(checkpoint, timedelta(days=lake.settings.event_retention_days))
    batch.drop_namesakes(checkpoint)
    draft.checkpoint = checkpoint.model_dump_json()
    if not batch.rows():
        return draft

    # A repeat has about its original's time, and a hiding comes after the edit that it hides.
    first = batch.span()[0] - timedelta(minutes=1)
    sql.register_parquet(
        "recent", EDIT_EVENTS.schema, draft.stored.paths_during("event_dt", first, datetime.max)
    )
    arrived = firsts(batch.rows(), "event_id")
    sql.register_arrow("arrived", arrived)
    sql.materialize_as("repeats", sql_beside(__file__, "repeats.sql"), polled=POLLED)
    draft.report["new"] = arrived.num_rows - sql.value("SELECT count(*) FROM repeats")
    if not draft.report["new"]:
        return draft

    checkpoint.batches += 1
    numbered = f"SELECT *, {checkpoint.batches}::BIGINT AS batch FROM arrived"
    sql.view("new_events", f"{numbered} ANTI JOIN repeats USING (event_id)")
    for (wiki,) in sql.rows("SELECT DISTINCT wiki_db FROM new_events"):
        if wiki in checkpoint.wikis:
            checkpoint.wikis[wiki].batch = checkpoint.batches
    draft.checkpoint = checkpoint.model_dump_json()
    add_without_hidden(lake, sql, draft)
    return draft
