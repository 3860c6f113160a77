"""Takes pages-logging dumps into the table of log items."""

from dataclasses import dataclass, field
from itertools import chain

from wikiedits_assets.ingest.dumps import inputs_report, store_namespaces
from wikiedits_assets.ingest.pipeline import Pipeline, Result
from wikiedits_assets.inputs.discovery import WikiInputs, snapshot_by_events
from wikiedits_assets.inputs.log_table import LOG, LogCheckpoint, add_items, beside_stored
from wikiedits_assets.inputs.manifest import XmlDump
from wikiedits_assets.inputs.upserts import spooled
from wikiedits_assets.inputs.xml_revisions import staged_by_partition
from wikiedits_assets.inputs.xml_staging import ParsedDump
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.mediawiki.log_dump import read_log_dump
from wikiedits_assets.mediawiki.log_items import LOG_ITEMS
from wikiedits_assets.mediawiki.namespaces import namespaces_of_dump, titles_under
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.mediawiki.xml_chunks import read_header
from wikiedits_assets.notices import counted, notices
from wikiedits_assets.redaction.stores import redact_dump
from wikiedits_assets.tables.discovery import declarations
from wikiedits_assets.tables.history.from_xml import has_tsv, history_dumps
from wikiedits_assets.tables.namespaces.drafts import stored_namespaces
from wikiedits_assets.times import tomorrow


@dataclass
class _ParsedLog:
    """Scratch until it is stored, so that a broken file among several leaves nothing."""

    dump: XmlDump
    items: Relation
    snapshot: str


@dataclass
class PendingLogs:
    """They wait for the dumps that they came with, which may be refused or hide something."""

    pipeline: Pipeline
    wiki: str
    logs: list[_ParsedLog] = field(default_factory=list)
    has_revisions: bool = False
    snapshots: list[str] = field(default_factory=list)
    """To build for them, besides those of the dumps."""

    def store(self) -> None:
        """Under the wiki's lock. Each is stored once."""
        while self.logs:
            _store(self.pipeline, self.wiki, self.logs.pop(0), self.has_revisions)


def parse_logs(
    pipeline: Pipeline, wiki: str, inputs: WikiInputs, xml: list[ParsedDump]
) -> PendingLogs:
    lake = pipeline.lake
    if not inputs.logs:
        return PendingLogs(pipeline, wiki)
    if inputs.tsv or has_tsv(lake, wiki):
        notices.info(f"{wiki} has Wikimedia's own history, which has the events of its log.")
        return PendingLogs(pipeline, wiki)
    logs = [_parse(pipeline, wiki, dump) for dump in inputs.logs]
    if any(not parsed.dump.is_current_only for parsed in xml):
        return PendingLogs(pipeline, wiki, logs, has_revisions=True)
    held = [key.snapshot for key in staged_by_partition(lake, wiki) if history_dumps(lake, key)]
    snapshots = held[-1:] or [log.snapshot for log in logs]
    return PendingLogs(pipeline, wiki, logs, bool(held), snapshots)


def _parse(pipeline: Pipeline, wiki: str, dump: XmlDump) -> _ParsedLog:
    lake, sql = pipeline.lake, pipeline.duckdb
    listed = namespaces_of_dump(read_header(dump.files[0].path).titles)
    titles = titles_under([*stored_namespaces(lake, sql, wiki), *listed])
    pieces = chain.from_iterable(read_log_dump(file.path, titles) for file in dump.files)
    read = sql.read_parquet(LOG_ITEMS, spooled(lake, pieces))
    # Wikimedia's folders have a large log both whole and in parts.
    items = sql.materialize("SELECT DISTINCT ON (log_id) * FROM $read", read=read)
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
        f"{dump}: a log of {counted(events + rest, 'item')}, of which {events:,} are page and "
        "user events." + f" Hidden, or with no place in history: {kinds}." * bool(rest)
    )
    snapshot = dump.labels.snapshot or snapshot_by_events(dump.files[0].path, newest)
    return _ParsedLog(dump, items, snapshot)


def _store(pipeline: Pipeline, wiki: str, log: _ParsedLog, has_revisions: bool) -> None:
    """With no revisions to join, the log makes a snapshot of its own."""
    lake, sql, file = pipeline.lake, pipeline.duckdb, log.dump.files[0]

    def prepare() -> Draft:
        draft = Draft(lake.open(LOG), (wiki,))
        checkpoint = LogCheckpoint.of(draft)
        checkpoint.generation += not checkpoint.is_whole
        checkpoint.is_whole, checkpoint.origin = True, file.origin
        if not has_revisions:
            checkpoint.own_snapshots = sorted({*checkpoint.own_snapshots, log.snapshot})
        add_items(sql, draft, checkpoint, beside_stored(sql, draft, log.items))
        if draft.changes_rows:
            checkpoint.generation += 1
            checkpoint.save_in(draft)
        redact_dump(lake, sql, declarations()["log_items"], draft)
        return draft

    pipeline.publish("log_items", prepare, sql)
    store_namespaces(pipeline, wiki, file)
    if not has_revisions:
        partition = Partition(wiki, log.snapshot)
        report = inputs_report(lake, partition, log.dump.files)
        pipeline.on_result(Result("dump_files", partition, report=report))
