"""Commits events, each once, together with their source's position."""

from datetime import datetime, timedelta

from resources.draft import Draft
from resources.duck import Session
from resources.lakehouse import Lakehouse
from wikiedits_assets.core.audit import write_audit_publish
from wikiedits_assets.core.sql_files import sql_beside
from wikiedits_assets.core.streaming import keep_up
from wikiedits_assets.events.blanking import add_without_hidden
from wikiedits_assets.events.haul import Haul, firsts
from wikiedits_assets.events.record import EventsRecord
from wikiedits_assets.events.table import EDIT_EVENTS, POLLED


def store(lake: Lakehouse, sql: Session, haul: Haul) -> int:
    """Returns how many of the events were new."""
    outcome = write_audit_publish(lambda: _draft(lake, sql, haul), lambda _: ())
    assert outcome
    record = EventsRecord.stored_in(outcome.draft.stored)
    retention = timedelta(days=lake.settings.event_retention_days)
    # By whole days, so that the oldest file is rewritten once a day and not at every upkeep.
    oldest_kept = {
        wiki: datetime.combine(progress.clock - retention, datetime.min.time())
        for wiki, progress in record.wikis.items()
    }
    keep_up(lake, sql, EDIT_EVENTS, oldest_kept)
    return int(outcome.draft.report.get("new", 0))


def _draft(lake: Lakehouse, sql: Session, haul: Haul) -> Draft:
    draft = Draft(lake.open(EDIT_EVENTS), ())
    record = EventsRecord.stored_in(draft.stored)
    haul.advance(record)
    haul.drop_namesakes(record)
    draft.record = record.model_dump_json()
    if not haul.rows():
        return draft

    # A repeat has about its original's time, and a hiding comes after the edit that it hides.
    first = haul.span()[0] - timedelta(minutes=1)
    sql.files(
        "recent", EDIT_EVENTS.schema, draft.stored.paths_during("event_dt", first, datetime.max)
    )
    arrived = firsts(haul.rows(), "event_id")
    sql.given("arrived", arrived)
    sql.keep("repeats", sql_beside(__file__, "repeats.sql"), polled=POLLED)
    draft.report["new"] = arrived.num_rows - sql.value("SELECT count(*) FROM repeats")
    if not draft.report["new"]:
        return draft

    record.batches += 1
    numbered = f"SELECT *, {record.batches}::BIGINT AS batch FROM arrived"
    sql.view("new_events", f"{numbered} ANTI JOIN repeats USING (event_id)")
    for (wiki,) in sql.rows("SELECT DISTINCT wiki_db FROM new_events"):
        if wiki in record.wikis:
            record.wikis[wiki].batch = record.batches
    draft.record = record.model_dump_json()
    add_without_hidden(lake, sql, draft)
    return draft
