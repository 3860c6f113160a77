"""Finds the pages that a wiki has suppressed. They are gone, and no public log says why."""

from resources.action_api import ActionApi
from wikiedits_assets.ingest.crawl import log as api_log
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.staged.log import LOG
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.api.revisions import missing_pages
from wikiedits_assets.mediawiki.api.site_info import SiteInfo
from wikiedits_assets.mediawiki.namespaces import NAME_IN_TITLE
from wikiedits_assets.mediawiki.origin import Span
from wikiedits_assets.notices import counted, notices
from wikiedits_assets.redaction.ledger import Arrival, gather_hidden
from wikiedits_assets.redaction.stores import redact_wiki
from wikiedits_assets.tables.content_history.checkpoint import content_checkpoint
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.deleted_revisions.store import fates, gone_revisions
from wikiedits_assets.tables.edit_events.following import events_of
from wikiedits_assets.times import utc_now


def redact_suppressed(pipeline: Pipeline, api: ActionApi, wiki: str, site: SiteInfo) -> None:
    """Call this once the lake has the wiki's whole log."""
    lake, sql = pipeline.lake, pipeline.duckdb
    checkpoint = content_checkpoint(lake, wiki)
    assert checkpoint
    absent = sql.materialize(
        sql_beside(__file__, "absent_pages.sql"),
        gone=gone_revisions(lake, sql, wiki),
        events=events_of(lake, sql, wiki),
        content=sql.read_parquet(CONTENT_HISTORY.schema, lake.open(CONTENT_HISTORY).paths((wiki,))),
        log=sql.read_parquet(LOG.schema, lake.open(LOG).paths((wiki,))),
        restored=checkpoint.restored,
    )

    def unexplained() -> set[int]:
        query = "SELECT page_id FROM $absent ANTI JOIN $fates USING (page_id)"
        found = sql.rows(query, absent=absent, fates=fates(lake, sql, wiki, absent))
        return {page_id for (page_id,) in found}

    if not sql.value("SELECT count(*) FROM $absent", absent=absent):
        return
    if not (missing := missing_pages(api, unexplained())):
        return
    # A page may have been deleted since the log was read.
    api_log.store_items(
        pipeline, wiki, api_log.read_recent_log(api, site.now - api_log.LATE_ARRIVALS)
    )
    if not (suppressed := missing & unexplained()):
        return
    hidings = sql.relation(
        """SELECT DISTINCT
            'page' AS entity, 'page' AS part, page_id,
            min_by(revision_id, revision_id) OVER page AS revision_id,
            min_by(revision_dt, revision_id) OVER page AS event_dt,
            md5(page_title) AS title_hash, md5(page_namespace_id || ':' || $name) AS name_hash
        FROM $absent SEMI JOIN $suppressed USING (page_id) WINDOW page AS (PARTITION BY page_id)""",
        absent=absent,
        suppressed=sql.ids("page_id", suppressed),
        name=Relation(NAME_IN_TITLE),
    )
    now = max(utc_now(), site.now)
    gather_hidden(lake, sql, wiki, Arrival(Span(first=now, last=now), hidings=hidings))
    notices.info(
        f"{wiki}: {counted(len(suppressed), 'page')} went with no word in the log, as by a "
        "suppression. Titles, names and summaries of that leave every table."
    )
    redact_wiki(lake, sql, wiki)
