"""Commits events, each once, together with their source's position."""

from datetime import datetime, timedelta

from resources.draft import Draft
from resources.duck import Session
from resources.lakehouse import Lakehouse
from wikiedits_assets.core.audit import write_audit_publish
from wikiedits_assets.core.sql_files import sql_beside
from wikiedits_assets.core.streaming import keep_up
from wikiedits_assets.events.haul import Haul
from wikiedits_assets.events.record import EventsRecord
from wikiedits_assets.events.table import EDIT_EVENTS, POLLED, Event, as_arrow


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
    if not haul.events:
        return draft

    # A repeat has about its original's time, and a hiding comes after the edit that it hides.
    first = haul.span()[0] - timedelta(minutes=1)
    sql.files(
        "recent", EDIT_EVENTS.schema, draft.stored.paths_during("event_dt", first, datetime.max)
    )
    arrived = as_arrow(list({event.event_id: event for event in haul.events}.values()))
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
    # A suppressed page's edits may be in any file. They are rare enough to search all for.
    hides = any(event.event_kind == "visibility" or _is_suppression(event) for event in haul.events)
    sql.files("stored_events", EDIT_EVENTS.schema, draft.paths if hides else ())
    sql.keep("hidings", sql_beside(__file__, "hidings.sql"))
    if hides:
        blank_stored(lake, sql, draft)
    sql.view("unblanked", "FROM new_events")
    draft.added += sql.write(EDIT_EVENTS, sql_beside(__file__, "without_hidden.sql"), lake.scratch)
    return draft


def _is_suppression(event: Event) -> bool:
    return event.event_kind == "delete" and event.user_is_visible is False


def blank_stored(lake: Lakehouse, sql: Session, draft: Draft) -> None:
    """Rewrites the files that show what the relation `hidings` hides."""
    for path in files_that_show_the_hidden(sql, draft.paths):
        sql.files("unblanked", EDIT_EVENTS.schema, [path])
        query = sql_beside(__file__, "without_hidden.sql")
        draft.added += sql.write(EDIT_EVENTS, query, lake.scratch)
        draft.removed.add(path)


def files_that_show_the_hidden(sql: Session, paths: list[str]) -> list[str]:
    sql.files("searched", EDIT_EVENTS.schema, paths, addressed=True)
    numbers = sql.rows(
        """SELECT _file FROM searched JOIN hidings USING (wiki_db, revision_id)
        WHERE (hides_text AND revision_sha1 IS NOT NULL) OR (hides_user AND user_text IS NOT NULL)
            OR (hides_comment AND revision_comment IS NOT NULL)
        UNION
        SELECT _file FROM searched JOIN hidings USING (wiki_db)
        WHERE revision_parent_id = hidings.revision_id
            AND hides_text AND revision_parent_sha1 IS NOT NULL"""
    )
    return [paths[number] for (number,) in numbers]
