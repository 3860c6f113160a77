"""Brings the lake level with a wiki through its API, and builds this month's snapshot.

A pass compares every revision, log item and account. Between passes only what changed is read.
"""

from collections.abc import Callable
from datetime import timedelta
from functools import partial
from pathlib import Path
from uuid import uuid4

from resources.action_api import IDS_PER_REQUEST, ActionApi
from resources.errors import UserError
from wikiedits_assets.ingest import api_log
from wikiedits_assets.ingest.api_revisions import RevisionReader
from wikiedits_assets.ingest.dumps import merge_dumps, refresh, stage
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.manifest import DumpFile, StagedDump
from wikiedits_assets.inputs.xml_revisions import XML_REVISIONS, staged_dumps_of_wiki
from wikiedits_assets.inputs.xml_staging import ParsedDump
from wikiedits_assets.lakehouse.audit import write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.lakehouse.stored_table import digest
from wikiedits_assets.mediawiki.log_changes import logged_changes
from wikiedits_assets.mediawiki.origin import Span
from wikiedits_assets.mediawiki.site_info import SiteInfo
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.notices import counted, notices
from wikiedits_assets.tables.content_history.checkpoint import (
    ContentCheckpoint,
    Crawl,
    content_checkpoint,
)
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.namespaces.drafts import draft_from_api
from wikiedits_assets.times import month_of, utc_now

BETWEEN_PASSES = timedelta(days=7)
"""Only a pass finds what no public log tells, such as the suppression of an old revision."""
_LATE_ARRIVALS = timedelta(minutes=10)


def crawl_wiki(
    pipeline: Pipeline, api: ActionApi, wiki: str, site: SiteInfo, deep: bool
) -> Partition:
    """`deep` starts a pass, whether or not one is due."""
    lake = pipeline.lake
    with lake.lock(f"xml-{wiki}"):
        is_damaged = bool(lake.open(CONTENT_HISTORY).damaged((wiki,)))
        if not is_damaged:
            merge_dumps(pipeline, wiki)
        prepare = partial(draft_from_api, lake, pipeline.duckdb, wiki, site)
        pipeline.publish("namespaces", prepare, pipeline.duckdb)
        reader = RevisionReader(pipeline, api, wiki, site)
        _catch_up(reader, _crawl_to_go_on(reader, starts_anew=deep or is_damaged))
        partition = Partition(wiki, month_of(min(site.now, utc_now())))
        notices.info(f"Building {partition}, after {counted(api.requests_sent, 'request')}.")
        _stage_snapshot(pipeline, partition, site)
    refresh(pipeline, wiki)
    return partition


def _crawl_to_go_on(reader: RevisionReader, starts_anew: bool) -> Crawl:
    wiki, site = reader.wiki, reader.site
    checkpoint = content_checkpoint(reader.pipeline.lake, wiki)
    crawl = checkpoint.crawl if checkpoint and not starts_anew else None
    if crawl and crawl.url == reader.api.url:
        if not crawl.read_until:
            notices.info(f"{wiki}: going on after {counted(crawl.listed, 'revision')}.")
            return crawl
        if site.now - crawl.begun < BETWEEN_PASSES:
            return crawl
    size = f"about {counted(site.edits, 'revision')} of {counted(site.pages, 'page')}"
    if checkpoint:
        notices.info(f"{wiki}: comparing {size} with the lake.")
    else:
        requests = counted(site.edits // IDS_PER_REQUEST + 10, "request")
        notices.info(f"{wiki}: reading {size} from {site.domain}, in some {requests}.")
    return Crawl(
        url=reader.api.url, database=site.origin.database, begun=site.now, with_text=not checkpoint
    )


def _catch_up(reader: RevisionReader, crawl: Crawl) -> None:
    pipeline, api, wiki, site = reader.pipeline, reader.api, reader.wiki, reader.site
    if is_pass := not crawl.read_until:
        crawl = reader.finish_pass(crawl)
        api_log.read_whole_log(pipeline, api, wiki, crawl.begun)
    # A pass takes time, so what changed since it began is read too.
    since = crawl.read_until - _LATE_ARRIVALS if crawl.read_until else crawl.begun
    items = api_log.read_recent_log(api, since, crawl.last_log_id)
    logged = logged_changes([i for i in items if i.id > crawl.last_log_id and i.time >= since])
    if logged.is_sweeping and not is_pass:
        return _catch_up(reader, _crawl_to_go_on(reader, starts_anew=True))
    crawl = reader.read_changes(crawl, since, logged)
    api_log.store_items(pipeline, wiki, items)
    api_log.read_accounts(pipeline, api, wiki, site, None if is_pass else logged.users)
    # Last, so that a run which is killed before this reads the same changes again.
    crawl.read_until = site.now
    crawl.last_log_id = max([crawl.last_log_id, *(item.id for item in items)])
    return _change_checkpoint(pipeline, wiki, lambda old: old.model_copy(update={"crawl": crawl}))


def _stage_snapshot(pipeline: Pipeline, partition: Partition, site: SiteInfo) -> None:
    """content_history now holds the whole wiki, so its narrow columns are a complete dump."""
    lake, sql, wiki, prefix = pipeline.lake, pipeline.duckdb, partition.wiki, uuid4().hex[:16]
    content = sql.read_parquet(CONTENT_HISTORY.schema, lake.open(CONTENT_HISTORY).paths((wiki,)))
    revisions, last_edit = sql.row("SELECT count(*), max(revision_dt) FROM $rows", rows=content)
    if not revisions:
        raise UserError(f"{site.domain} shows no revisions, so there is nothing to build.")
    query = sql_beside(__file__, "content_as_dump.sql")
    (written,) = sql.write(
        XML_REVISIONS, query, lake.scratch, content=content, **partition._asdict()
    )
    path = Path(written).rename(lake.scratch / f"{prefix}.parquet")
    source = DumpFile(
        path=Path(f"the API of {site.domain}"), sha256=digest(wiki), origin=site.origin
    )
    dump = StagedDump(
        files=(source,),
        scope="complete",
        made=Span(first=site.now, last=site.now),
        accepted=utc_now(),
        revisions=revisions,
        is_current_only=False,
        has_text=True,
        holds_text=False,
        last_edit=min(last_edit, site.now),
        prefix=prefix,
    )
    dump = stage(pipeline, partition, ParsedDump(dump, [str(path)]), is_asked_for=True)
    staged = {other.accepted for other in staged_dumps_of_wiki(lake, wiki)}

    def as_merged(old: ContentCheckpoint) -> ContentCheckpoint:
        new = ContentCheckpoint.after(dump, old)
        new.crawl, new.considered = old.crawl, [time for time in new.considered if time in staged]
        return new

    _change_checkpoint(pipeline, wiki, as_merged)


def _change_checkpoint(
    pipeline: Pipeline, wiki: str, change: Callable[[ContentCheckpoint], ContentCheckpoint]
) -> None:
    def prepare() -> Draft:
        draft = Draft(pipeline.lake.open(CONTENT_HISTORY), (wiki,))
        change(ContentCheckpoint.model_validate_json(draft.checkpoint or "")).save_in(draft)
        return draft

    write_audit_publish(prepare, lambda _: ())
