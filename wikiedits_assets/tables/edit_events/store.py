"""Commits events, each once, together with their source's position."""

from collections.abc import Callable
from datetime import datetime, time, timedelta

from wikiedits_assets.lakehouse.audit import write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.lakehouse.streaming import keep_up
from wikiedits_assets.mediawiki.events.event import POLLED
from wikiedits_assets.tables.edit_events.batch import EventBatch, firsts
from wikiedits_assets.tables.edit_events.checkpoint import EventsCheckpoint
from wikiedits_assets.tables.edit_events.following import events_checkpoint
from wikiedits_assets.tables.edit_events.table import EDIT_EVENTS


def store(lake: Lakehouse, sql: Session, batch: EventBatch, redact: Callable[[Draft], None]) -> int:
    """Returns how many of the events were new. `redact` gets each draft before its commit."""

    def prepare() -> Draft:
        redact(draft := _draft(lake, sql, batch))
        return draft

    outcome = write_audit_publish(prepare, lambda _: ())
    assert outcome
    keep_up(lake, sql, EDIT_EVENTS, oldest_kept(lake))
    return int(outcome.draft.report.get("new", 0))


def oldest_kept(lake: Lakehouse) -> dict[str, datetime]:
    """Returns where each wiki's retention starts: at midnight, so a file is trimmed once a day."""
    retention = timedelta(lake.settings.event_retention_days)
    return {
        wiki: datetime.combine(progress.watermark - retention, time())
        for wiki, progress in events_checkpoint(lake).wikis.items()
    }


def _draft(lake: Lakehouse, sql: Session, batch: EventBatch) -> Draft:
    draft = Draft(lake.open(EDIT_EVENTS), ())
    checkpoint = EventsCheckpoint.stored_in(draft.stored)
    batch.advance(checkpoint, timedelta(days=lake.settings.event_retention_days))
    batch.drop_namesakes(checkpoint)
    draft.checkpoint = checkpoint.model_dump_json()
    if not batch.rows():
        return draft

    # A repeat has about its original's time.
    first, _ = batch.span()
    recent = draft.stored.paths_during("event_dt", first - timedelta(minutes=1), datetime.max)
    rows = firsts(batch.rows(), "event_id")
    arrived = sql.from_arrow(rows)
    repeats = sql.materialize(
        sql_beside(__file__, "repeats.sql"),
        arrived=arrived,
        recent=sql.read_parquet(EDIT_EVENTS.schema, recent),
        polled=POLLED,
    )
    draft.report["new"] = len(rows) - sql.value("SELECT count(*) FROM $repeats", repeats=repeats)
    if not draft.report["new"]:
        return draft
    checkpoint.batches += 1
    new = sql.relation(
        f"SELECT *, {checkpoint.batches}::BIGINT AS batch FROM $arrived "
        "ANTI JOIN $repeats USING (event_id)",
        arrived=arrived,
        repeats=repeats,
    )
    for (wiki,) in sql.rows("SELECT DISTINCT wiki_db FROM $new", new=new):
        if wiki in checkpoint.wikis:
            checkpoint.wikis[wiki].batch = checkpoint.batches
    draft.checkpoint = checkpoint.model_dump_json()
    draft.added += sql.write(EDIT_EVENTS, "FROM $new ORDER BY event_dt", lake.scratch, new=new)
    return draft
