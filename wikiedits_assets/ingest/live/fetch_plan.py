"""The revisions and pages to fetch from the API, worked out from unprocessed events."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.tables.content_history.checkpoint import ContentCheckpoint
from wikiedits_assets.tables.edit_events.table import EDIT_EVENTS
from wikiedits_assets.times import utc_now

EVENTS_PER_COMMIT = 50_000
_MARGIN = timedelta(hours=1)
"""A dump's date may be its last edit's, and changes of that same moment may be after it."""


@dataclass
class FetchPlan:
    """For one stretch of events."""

    last_batch: int
    newest: datetime = datetime.min
    revisions: dict[int, tuple[int | None, datetime]] = field(default_factory=dict)
    """Each with its page, and since when it has been wanted."""
    pages: set[int] = field(default_factory=set)
    titles: set[str] = field(default_factory=set)
    rewritten: set[int | str] = field(default_factory=set)
    """Pages whose older revisions changed, by id or title."""


def next_fetch_plan(
    lake: Lakehouse,
    sql: Session,
    wiki: str,
    stored: Relation,
    checkpoint: ContentCheckpoint,
    final_batch: int,
) -> FetchPlan:
    """`stored` is the wiki's rows of content_history."""
    since = checkpoint.as_of - _MARGIN
    events = lake.open(EDIT_EVENTS)
    unapplied = events.paths_above("batch", checkpoint.events_applied)
    paths = sorted({*unapplied} & {*events.paths_during("event_dt", since, datetime.max)})
    waiting = """FROM $events AS event WHERE wiki_db = $wiki AND batch > $applied
        AND event_dt >= $since AND event_kind != 'tags'"""
    given = {"wiki": wiki, "applied": checkpoint.events_applied, "since": since}
    given["events"] = sql.read_parquet(EDIT_EVENTS.schema, paths)
    last_batch = sql.value(
        f"SELECT max(batch) FROM (SELECT batch {waiting} ORDER BY batch LIMIT {EVENTS_PER_COMMIT})",
        **given,
    )
    last_batch = last_batch or max(final_batch, checkpoint.events_applied)
    plan, now = FetchPlan(last_batch, revisions=dict(checkpoint.wanted)), utc_now()
    for when, kind, page_id, title, prior_title, revision_id, is_stored in sql.rows(
        f"""SELECT event_dt, event_kind, page_id, page_title, prior_page_title, revision_id,
            EXISTS (
                FROM $stored AS stored WHERE row_content_update_dt IS NOT NULL
                    AND stored.revision_id = event.revision_id
                    AND coalesce(stored.revision_dt = event.revision_dt, true)
            )
        {waiting} AND batch <= $last""",
        stored=stored,
        last=plan.last_batch,
        **given,
    ):
        plan.newest = max(plan.newest, when)
        if revision_id and kind != "delete" and (kind == "visibility" or not is_stored):
            plan.revisions.setdefault(revision_id, (page_id, now))
        if kind in ("move", "delete", "undelete", "import", "protect", "upload") or not revision_id:
            plan.pages |= {page_id} - {None}
            plan.titles |= {title, prior_title} - {None}
        if kind in ("undelete", "import"):
            plan.rewritten |= {page_id, title} - {None}
    return plan
