"""Brings the lake level with a wiki through its API, and stages this month's snapshot.

A pass compares every revision, log item and account. Between passes only what changed is read.
"""

from datetime import timedelta
from functools import partial
from pathlib import Path
from uuid import uuid4

from resources.action_api import IDS_PER_REQUEST, ActionApi
from resources.errors import UserError
from wikiedits_assets.ingest.crawl import log as api_log
from wikiedits_assets.ingest.crawl.comparison import LACKS_TEXT
from wikiedits_assets.ingest.crawl.from_address import admit_wiki
from wikiedits_assets.ingest.crawl.revisions import RevisionReader, note_restored
from wikiedits_assets.ingest.crawl.suppressions import redact_suppressed
from wikiedits_assets.ingest.dumps.merging import merge_dumps
from wikiedits_assets.ingest.dumps.staging import add_source
from wikiedits_assets.ingest.lineage import as_staged
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.manifest import DumpFile
from wikiedits_assets.inputs.sources.source import READER_VERSIONS, Source
from wikiedits_assets.inputs.sources.table import sources_of
from wikiedits_assets.inputs.staged.log import LOG
from wikiedits_assets.inputs.staged.revisions import XML_REVISIONS, draft_with
from wikiedits_assets.inputs.wiki_options import ApiRequest, changing_options
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb.session import literal
from wikiedits_assets.lakehouse.stored_table import digest
from wikiedits_assets.maintenance.drop import clear
from wikiedits_assets.maintenance.staged import tidy_staged
from wikiedits_assets.mediawiki.api.revisions import STUBS_PER_REQUEST
from wikiedits_assets.mediawiki.api.site_info import SiteInfo
from wikiedits_assets.mediawiki.logs.changes import logged_changes
from wikiedits_assets.mediawiki.logs.items import LogItem
from wikiedits_assets.mediawiki.origin import Span
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.notices import counted, notices
from wikiedits_assets.redaction.ledger import gather_hidden
from wikiedits_assets.redaction.stores import redact_draft
from wikiedits_assets.tables.content_history.checkpoint import (
    ContentCheckpoint,
    Crawl,
    change_checkpoint,
    content_checkpoint,
)
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.deleted_revisions.store import note_deletions
from wikiedits_assets.tables.namespaces.drafts import draft_from_api
from wikiedits_assets.times import month_of, utc_now

BETWEEN_PASSES = timedelta(days=7)
"""Only a pass finds what no public log tells, such as the suppression of an old revision."""
BETWEEN_CHEAP_PASSES = timedelta(hours=23)
"""A day, less the time by which one night's build may start earlier than the last."""
CHEAP_PASS_REQUESTS = 200


def crawl_wiki(pipeline: Pipeline, api: ActionApi, wiki: str, request: ApiRequest) -> None:
    """Merges what the API has that is new, and stages the result as this month's source."""
    lake, replaces = pipeline.lake, request.replaces
    site, overlap = admit_wiki(lake, pipeline.duckdb, api, wiki, request)
    sources, stored = sources_of(lake, wiki), content_checkpoint(lake, wiki)
    is_another = overlap.is_foreign or (replaces and stored and not overlap.shared)
    if is_another or (stored and stored.lineage != sources.lineage):
        # With no rows staged, merging it empties the content.
        add_source(lake, wiki, sources.placed(_source(wiki, site), replaces=bool(is_another)))
    is_damaged = bool(lake.open(CONTENT_HISTORY).damaged((wiki,)))
    if is_another or not is_damaged:
        merge_dumps(pipeline, wiki)
    prepare = partial(draft_from_api, lake, pipeline.duckdb, wiki, site)
    pipeline.publish("namespaces", prepare, pipeline.duckdb)

    reader = RevisionReader(pipeline, api, wiki, site, sources_of(lake, wiki).lineage)
    items = _recent_log(reader, is_suspect=overlap.contradicted > 0 and not is_another)
    if replaces and stored:
        change_checkpoint(lake, wiki, lambda old: old.restored_at(site.now))
    _catch_up(reader, _crawl_to_go_on(reader, starts_anew=request.deep or is_damaged), items)
    if api_log.has_log(api):
        redact_suppressed(pipeline, api, wiki, site)
    _report_textless(pipeline, wiki)
    source = _source(wiki, site)
    partition = Partition(wiki, source.snapshot)
    notices.info(f"Building {partition}, after {counted(api.requests_sent, 'request')}.")
    _stage_snapshot(pipeline, partition, source, site)
    note_deletions(lake, pipeline.duckdb, wiki)
    tidy_staged(lake, pipeline.duckdb, wiki)
    if (earlier := request.snapshot) and earlier != source.snapshot:
        with changing_options(lake, wiki) as options:
            options.rebuilds[earlier] = options.rebuilds.get(earlier, 0) + 1


def _recent_log(reader: RevisionReader, is_suspect: bool) -> list[LogItem]:
    """Returns the log since the last build, after seeing whether the wiki has gone back in time."""
    lake, wiki, site = reader.pipeline.lake, reader.wiki, reader.site
    if not (checkpoint := content_checkpoint(lake, wiki)):
        return []
    crawl = checkpoint.crawl
    since = (crawl and crawl.read_until) or site.now
    items = api_log.read_recent_log(
        reader.api, since - api_log.LATE_ARRIVALS, crawl.last_log_id if crawl else 0
    )
    has_lost_items = api_log.has_log(reader.api) and api_log.has_lost_items(
        reader.pipeline, wiki, items
    )
    if is_suspect or has_lost_items or (crawl and site.edits < crawl.edits):
        change_checkpoint(lake, wiki, partial(note_restored, wiki, site))
    if has_lost_items:
        clear(lake, [LOG], (wiki,))
    return items


def _crawl_to_go_on(reader: RevisionReader, starts_anew: bool) -> Crawl:
    lake, wiki, site = reader.pipeline.lake, reader.wiki, reader.site
    checkpoint = content_checkpoint(lake, wiki) or ContentCheckpoint()
    crawl = checkpoint.crawl if not starts_anew else None
    if crawl and crawl.url == reader.api.url and checkpoint.restored <= crawl.begun:
        if not crawl.read_until:
            notices.info(f"{wiki}: going on after {counted(crawl.listed, 'revision')}.")
            return crawl
        listed = site.edits + site.accounts + lake.open(LOG).row_count((wiki,))
        is_cheap = listed / STUBS_PER_REQUEST <= CHEAP_PASS_REQUESTS
        is_due = site.now - crawl.begun >= (BETWEEN_CHEAP_PASSES if is_cheap else BETWEEN_PASSES)
        if not is_due and api_log.has_log(reader.api):
            return crawl
    size = f"about {counted(site.edits, 'revision')} of {counted(site.pages, 'page')}"
    if is_empty := not lake.open(CONTENT_HISTORY).paths((wiki,)):
        requests = counted(site.edits // IDS_PER_REQUEST + 10, "request")
        notices.info(f"{wiki}: reading {size} from {site.domain}, in some {requests}.")
    else:
        notices.info(f"{wiki}: comparing {size} with the lake.")
    return Crawl(url=reader.api.url, begun=site.now, with_text=is_empty)


def _catch_up(reader: RevisionReader, crawl: Crawl, items: list[LogItem]) -> None:
    """`items` are the log since the crawl last read it."""
    pipeline, api, wiki, site = reader.pipeline, reader.api, reader.wiki, reader.site
    since = crawl.read_until - api_log.LATE_ARRIVALS if crawl.read_until else crawl.begun
    if is_pass := not crawl.read_until:
        crawl = reader.finish_pass(crawl)
        if api_log.has_log(api):
            api_log.read_whole_log(pipeline, api, wiki, crawl.begun)
        # A pass takes time, so what changed since it began is read too.
        items = api_log.read_recent_log(api, since, crawl.last_log_id)
    logged = logged_changes([i for i in items if i.id > crawl.last_log_id and i.time >= since])
    if is_pass or not logged.is_sweeping:
        crawl = reader.read_changes(crawl, since, logged)
    checkpoint = content_checkpoint(pipeline.lake, wiki)
    assert checkpoint
    is_restored = checkpoint.restored > checkpoint.as_of
    if not is_pass and (logged.is_sweeping or is_restored):
        return _catch_up(reader, _crawl_to_go_on(reader, starts_anew=True), [])
    if api_log.has_log(api):
        api_log.store_items(pipeline, wiki, items, until=site.now)
    api_log.read_accounts(pipeline, api, wiki, site, None if is_pass else logged.users, is_restored)
    # Last, so that a run which is killed before this reads the same changes again.
    crawl.read_until, crawl.edits = site.now, site.edits
    crawl.last_log_id = max([crawl.last_log_id, *(item.id for item in items)])
    return change_checkpoint(
        pipeline.lake, wiki, lambda old: old.model_copy(update={"crawl": crawl})
    )


def _report_textless(pipeline: Pipeline, wiki: str) -> None:
    lake, sql = pipeline.lake, pipeline.duckdb
    rows = sql.read_parquet(CONTENT_HISTORY.schema, lake.open(CONTENT_HISTORY).paths((wiki,)))
    query = f"SELECT count(*), max(revision_id) FROM $rows WHERE {LACKS_TEXT}"
    count, newest = sql.row(query, rows=rows)
    if count:
        notices.warning(
            f"{wiki} cannot give the text of {counted(count, 'revision')}, such as {newest}. It "
            "may be lost, in an unknown content model, or over $wgAPIMaxResultSize. It is null "
            "here, and later builds ask again."
        )


def _source(wiki: str, site: SiteInfo) -> Source:
    file = DumpFile(path=Path(f"the API of {site.domain}"), sha256=digest(wiki), origin=site.origin)
    return Source(
        kind="crawl",
        files=(file,),
        prefix=uuid4().hex[:16],
        snapshot=month_of(min(site.now, utc_now())),
        stated=Span(first=site.now, last=site.now),
        loaded=utc_now(),
        reader_version=READER_VERSIONS["crawl"],
        scope="complete",
        has_text=True,
    )


def _stage_snapshot(
    pipeline: Pipeline, partition: Partition, source: Source, site: SiteInfo
) -> None:
    """content_history now holds the whole wiki, so its narrow columns are a complete dump."""
    lake, sql, wiki = pipeline.lake, pipeline.duckdb, partition.wiki
    rows = as_staged(sql, lake.open(CONTENT_HISTORY).paths((wiki,)))
    query = f"SELECT *, {literal(source.prefix)} AS source_prefix FROM $rows"
    if not (written := sql.write(XML_REVISIONS, query, lake.scratch, rows=rows)):
        raise UserError(f"{site.domain} shows no revisions, so there is nothing to build.")
    path = str(Path(written[0]).rename(lake.scratch / f"{source.prefix}.parquet"))
    files = Draft(lake.open(XML_REVISIONS), partition, added=[path])
    redact_draft(sql, "xml_revisions", files, gather_hidden(lake, sql, wiki), files.added)
    source = sources_of(lake, wiki).placed(source)
    pipeline.publish("xml_revisions", partial(draft_with, lake, partition, source, files.added))
    add_source(lake, wiki, source)
    change_checkpoint(lake, wiki, lambda old: old.after(sources_of(lake, wiki)))
