"""What all_revisions_present expects of the stored rows when no merge is under way."""

from datetime import datetime, timedelta

from wikiedits_assets.inputs.staged.revisions import open_staged
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.lakehouse.storage import name_of
from wikiedits_assets.mediawiki.xml.reader import REVISIONS
from wikiedits_assets.tables.content_history.checkpoint import ContentCheckpoint
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.edit_events.checkpoint import EventsCheckpoint
from wikiedits_assets.tables.edit_events.table import EDIT_EVENTS

_MARGIN = timedelta(days=1)
"""Events from shortly before a dump's date are applied too."""


def merged_revisions(lake: Lakehouse, sql: AnySession, draft: Draft) -> Relation | None:
    """Returns the ids that the last merged dump gave, less those that the API may have removed.

    Earlier dumps may be outdated by it. None where the API may have removed any revision: after a
    crawl, and once events that were applied may have expired.
    """
    (wiki,), checkpoint = draft.partition, ContentCheckpoint.of(draft)
    if not checkpoint or not checkpoint.merged or checkpoint.crawl:
        return None
    *_, prefix = checkpoint.merged.values()
    staged = open_staged(lake, wiki).intact_paths((wiki,))
    given = sql.relation(
        """SELECT page_id, revision_id FROM $staged ANTI JOIN $deleted USING (page_id)
        WHERE page_id IS NOT NULL""",
        staged=sql.read_parquet(REVISIONS, [p for p in staged if name_of(p).startswith(prefix)]),
        deleted=sql.ids("page_id", checkpoint.deleted_pages),
    )
    progress = EventsCheckpoint.stored_in(events := lake.open(EDIT_EVENTS)).wikis.get(wiki)
    if not (progress or checkpoint.events_applied):
        return given

    # A merge leaves out the pages that events show to be deleted, so only stored ones count.
    stored = sql.read_parquet(CONTENT_HISTORY.schema, draft.paths)
    given = sql.relation(
        "FROM $given SEMI JOIN $stored USING (page_id)", given=given, stored=stored
    )
    if not checkpoint.events_applied:
        return given

    since, retention = checkpoint.as_of - _MARGIN, timedelta(lake.settings.event_retention_days)
    if not progress or progress.watermark - retention > since:
        return None
    # A page that was fetched whole may have lost revisions. A polled event may have only its title.
    return sql.materialize(
        """WITH later AS (
            SELECT page_id, page_title FROM $events WHERE wiki_db = $wiki AND event_dt >= $since
        ),
        titled AS (SELECT page_id FROM $stored SEMI JOIN later USING (page_title))
        SELECT revision_id FROM $given
        ANTI JOIN later USING (page_id) ANTI JOIN titled USING (page_id)""",
        events=sql.read_parquet(
            EDIT_EVENTS.schema, events.paths_during("event_dt", since, datetime.max)
        ),
        stored=stored,
        given=given,
        wiki=wiki,
        since=since,
    )
