"""Which revisions and pages the events that wait say to ask the wiki about."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from resources.duck import Session
from resources.lakehouse import Lakehouse
from wikiedits_assets.content.admission import ContentRecord
from wikiedits_assets.core.months import utc_now
from wikiedits_assets.events.table import EDIT_EVENTS

EVENTS_PER_COMMIT = 50_000
_MARGIN = timedelta(hours=1)
"""A dump's date may be its last edit's, and changes of that same moment may be after it."""


@dataclass
class Leads:
    """What a stretch of events says to look at."""

    last_batch: int
    newest: datetime = datetime.min
    revisions: dict[int, tuple[int | None, datetime]] = field(default_factory=dict)
    """Each with its page, and since when it has been wanted."""
    pages: set[int] = field(default_factory=set)
    titles: set[str] = field(default_factory=set)
    rewritten: set[int | str] = field(default_factory=set)
    """Pages whose older revisions changed, by id or title."""


def next_leads(
    lake: Lakehouse, sql: Session, wiki: str, record: ContentRecord, final_batch: int
) -> Leads:
    """Reads `all_stored`, the wiki's rows of content_history."""
    since = record.as_of - _MARGIN
    paths = lake.open(EDIT_EVENTS).paths_during("event_dt", since, datetime.max)
    sql.files("events", EDIT_EVENTS.schema, paths)
    waiting = """FROM events WHERE wiki_db = $wiki AND batch > $applied
        AND event_dt >= $since AND event_kind != 'tags'"""
    given = {"wiki": wiki, "applied": record.events_applied, "since": since}
    last_batch = sql.value(
        f"SELECT max(batch) FROM (SELECT batch {waiting} ORDER BY batch LIMIT {EVENTS_PER_COMMIT})",
        **given,
    )
    last_batch = last_batch or max(final_batch, record.events_applied)
    leads, now = Leads(last_batch, revisions=dict(record.wanted)), utc_now()
    for when, kind, page_id, title, prior_title, revision_id, is_stored in sql.rows(
        f"""SELECT event_dt, event_kind, page_id, page_title, prior_page_title, revision_id,
            revision_id IN
                (SELECT revision_id FROM all_stored WHERE row_content_update_dt IS NOT NULL)
        {waiting} AND batch <= $last""",
        last=leads.last_batch,
        **given,
    ):
        leads.newest = max(leads.newest, when)
        if revision_id and kind != "delete" and (kind == "visibility" or not is_stored):
            leads.revisions.setdefault(revision_id, (page_id, now))
        if kind in ("move", "delete", "undelete", "import", "protect") or not revision_id:
            leads.pages |= {page_id} - {None}
            leads.titles |= {title, prior_title} - {None}
        if kind in ("undelete", "import"):
            leads.rewritten |= {page_id, title} - {None}
    return leads
