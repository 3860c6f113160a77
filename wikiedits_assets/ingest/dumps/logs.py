"""Takes pages-logging dumps into the table of log items."""

from dataclasses import dataclass
from itertools import chain
from uuid import uuid4

from wikiedits_assets.ingest.dumps.aliases import with_aliases_resolved
from wikiedits_assets.ingest.dumps.staging import add_source, store_namespaces
from wikiedits_assets.ingest.lineage import Overlap, log_overlap
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.discovery import snapshot_by_events
from wikiedits_assets.inputs.manifest import XmlDump
from wikiedits_assets.inputs.sources.items import record_items
from wikiedits_assets.inputs.sources.source import READER_VERSIONS, Source
from wikiedits_assets.inputs.sources.table import sources_of
from wikiedits_assets.inputs.staged.log import LOG, LogCheckpoint
from wikiedits_assets.inputs.staged.revisions import XML_REVISIONS
from wikiedits_assets.inputs.staged.upserts import (
    lineage_draft,
    lineage_rows,
    once_each,
    spooled,
    upsert,
)
from wikiedits_assets.inputs.wiki_options import wiki_options
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.mediawiki.identity import SAME_LOG_ITEM
from wikiedits_assets.mediawiki.logs.dump import read_log_dump
from wikiedits_assets.mediawiki.logs.items import LOG_ITEMS
from wikiedits_assets.mediawiki.namespaces import namespaces_of_dump, titles_under
from wikiedits_assets.mediawiki.xml.chunks import read_header
from wikiedits_assets.mediawiki.xml.reader import REVISIONS
from wikiedits_assets.notices import counted, notices
from wikiedits_assets.redaction.ledger import Arrival, gather_hidden
from wikiedits_assets.redaction.stores import redact_draft
from wikiedits_assets.tables.namespaces.sites import namespaces_of
from wikiedits_assets.times import tomorrow, utc_now

# The API knows more of an item than a dump does.
_BESIDE_STORED = f"""
    SELECT new.* REPLACE (
        if(new.name IS NULL, NULL, coalesce(old.subject_id, new.subject_id)) AS subject_id,
        coalesce(new.revision_id, old.revision_id) AS revision_id
    )
    FROM $items AS new
    LEFT JOIN (FROM $stored WHERE coalesce(subject_id, revision_id) IS NOT NULL) AS old
        ON {SAME_LOG_ITEM}"""


@dataclass
class ParsedLog:
    """Scratch until it is stored, so that a broken file among several leaves nothing."""

    source: Source
    items: Relation


def parse_log(pipeline: Pipeline, wiki: str, dump: XmlDump, new_pages: list[str]) -> ParsedLog:
    """Reads a log. `new_pages` are the parsed files of any revisions that are loaded with it."""
    lake, sql = pipeline.lake, pipeline.duckdb
    listed = namespaces_of_dump(read_header(dump.files[0].path).titles)
    titles = titles_under([*namespaces_of(lake, wiki), *listed])
    pieces = chain.from_iterable(read_log_dump(file.path, titles) for file in dump.files)
    # Wikimedia's folders have a large log both whole and in parts.
    items = once_each(sql, LOG_ITEMS, spooled(lake, pieces), "log_id")
    revisions = sql.read_parquet(REVISIONS, [*lake.open(XML_REVISIONS).paths((wiki,)), *new_pages])
    items = with_aliases_resolved(sql, str(dump), items, revisions)
    events, newest = sql.row(
        "SELECT count(event_entity), max(log_dt) FILTER (log_dt < $limit) FROM $items",
        items=items,
        limit=tomorrow(),
    )
    others = sql.rows(
        """SELECT log_kind, count(*) AS n FROM $items WHERE event_entity IS NULL
        GROUP BY log_kind ORDER BY n DESC, log_kind""",
        items=items,
    )
    rest = sum(count for _, count in others)
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in others)
    notices.info(
        f"{dump}: a log of {counted(events + rest, 'item')}, with "
        f"{counted(events, 'page or user event')}."
        + f" Hidden, or with no place in history: {kinds}."
        * bool(rest)
    )
    source = Source(
        kind="log",
        files=dump.files,
        prefix=uuid4().hex[:16],
        snapshot=dump.labels.snapshot or snapshot_by_events(dump.files[0].path, newest),
        stated=dump.labels.made,
        last_event=newest,
        loaded=utc_now(),
        reader_version=READER_VERSIONS["log"],
    )
    return ParsedLog(source, items)


def judge_log(pipeline: Pipeline, wiki: str, log: ParsedLog, replaces: bool) -> Overlap:
    lake, sql = pipeline.lake, pipeline.duckdb
    stored = lineage_rows(lake, sql, LOG, wiki, sources_of(lake, wiki).lineage)
    overlap = log_overlap(sql, log.items, stored)
    if not replaces:
        overlap.refuse(log.source, wiki)
    return overlap


def stage_log(pipeline: Pipeline, wiki: str, log: ParsedLog, replaces: bool) -> Source:
    """Stores a log, which joins the wiki's latest snapshot. With none, it makes one of its own."""
    lake, sql, sources = pipeline.lake, pipeline.duckdb, sources_of(pipeline.lake, wiki)
    is_foreign = judge_log(pipeline, wiki, log, replaces).is_foreign
    others = [other for other in sources.kept("log") if other.lineage == sources.lineage]
    latest = sources.latest_snapshot
    is_held = latest not in (None, *wiki_options(lake, wiki).dropped)
    source = log.source.model_copy(update={"snapshot": latest}) if is_held else log.source
    source = sources.without(others * is_foreign).placed(source)
    hidden = gather_hidden(lake, sql, wiki, Arrival(source.made, source.number, {"log": log.items}))
    ids = sql.relation("SELECT log_id AS id, log_dt AS dt FROM $items", items=log.items)
    record_items(lake, sql, wiki, source, ids)

    def prepare() -> Draft:
        checkpoint = LogCheckpoint.of(draft := lineage_draft(lake, LOG, wiki, source.lineage))
        if is_foreign or not checkpoint.is_whole:
            draft.clear()
            checkpoint = LogCheckpoint(lineage=source.lineage)
        ends = [other.made.first for other in others if other.prefix in checkpoint.dumps]
        is_older = any(end > source.made.last for end in [*ends, checkpoint.read_until] if end)
        query = "FROM $items ANTI JOIN $stored USING (log_id)" if is_older else _BESIDE_STORED
        stored = sql.read_parquet(LOG.schema, draft.paths)
        upsert(sql, draft, sql.relation(query, items=log.items, stored=stored))
        redact_draft(sql, "log_items", draft, hidden)
        kept = [other.prefix for other in others if other.number != source.number]
        checkpoint.dumps = [*(p for p in checkpoint.dumps if p in kept), source.prefix]
        checkpoint.save_in(draft)
        return draft

    pipeline.publish("log_items", prepare, sql)
    add_source(
        lake, wiki, source, outdated=[o for o in others if is_foreign and o.number != source.number]
    )
    store_namespaces(pipeline, wiki, source, read_header(source.files[0].path).listing)
    return source
