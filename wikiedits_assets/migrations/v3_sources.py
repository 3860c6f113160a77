"""Format 3 has a table of sources. Format 2 listed dumps in checkpoints, and logs nowhere."""

import json
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from wikiedits_assets.inputs.manifest import Dump, DumpFile
from wikiedits_assets.inputs.sources.items import record_items
from wikiedits_assets.inputs.sources.source import Source, Sources
from wikiedits_assets.inputs.sources.table import change_sources, sources_of
from wikiedits_assets.inputs.staged.log import LOG, LogCheckpoint
from wikiedits_assets.inputs.staged.revisions import XML_REVISIONS
from wikiedits_assets.lakehouse.audit import write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb.session import Session, connect
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import PartitionValues, Table
from wikiedits_assets.lakehouse.stored_table import digest
from wikiedits_assets.mediawiki.origin import Origin, Span
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.mediawiki.xml.reader import REVISIONS
from wikiedits_assets.migrations.checkpoints import rewrite_checkpoints
from wikiedits_assets.redaction.history_losses import note_history
from wikiedits_assets.redaction.ledger import Arrival, gather_hidden
from wikiedits_assets.redaction.table import REDACTIONS
from wikiedits_assets.tables.content_history.checkpoint import ContentCheckpoint, content_checkpoint
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.deleted_revisions.store import keep_gone
from wikiedits_assets.tables.history.checkpoint import history_checkpoints
from wikiedits_assets.tables.history.table import HISTORY
from wikiedits_assets.tables.history.tsv.draft import tsv_source
from wikiedits_assets.tables.history.xml.draft import has_tsv
from wikiedits_assets.times import FIRST_WIKI_EDIT, month_of, utc_now

_LOST_DUMPS, _LOG = "lost", "log"
"""The prefixes of the sources that stand for what format 2 kept no record of."""


class _StagedDump(Dump):
    scope: Any = None
    made: Span
    accepted: datetime
    is_current_only: bool
    has_text: bool
    may_have_holes: bool = False
    last_edit: datetime | None = None
    prefix: str = ""
    holds_text: bool = True
    follows: datetime | None = None
    has_every_page: bool = False

    def as_source(self, snapshot: str) -> Source:
        last_edit = min(self.last_edit or FIRST_WIKI_EDIT, self.made.last)
        after = self.follows + timedelta(microseconds=1) if self.follows else last_edit
        return Source(
            **self.model_dump(exclude={"made"}),
            kind="crawl" if self.files[0].path.name.startswith("the API of ") else "xml",
            snapshot=snapshot,
            stated=self.made,
            last_event=self.last_edit,
            loaded=self.accepted,
            date=min(max(self.made.first, last_edit, after), self.accepted),
        )


class _Merges(BaseModel):
    as_of: datetime
    merged: list[str]
    considered: list[datetime]


def read_checkpoint(lake: Lakehouse, table: Table, partition: PartitionValues, text: str) -> str:
    if table == XML_REVISIONS and text.startswith("["):
        return json.dumps(
            {dump["prefix"]: dump.get("holds_text", True) for dump in json.loads(text)}
        )
    if table == CONTENT_HISTORY and "considered" in (old := json.loads(text)):
        plain, merges = Lakehouse(lake.settings, lake.scratch), _Merges.model_validate(old)
        plain.catalog = lake.catalog
        sources = sources_of(plain, *partition).dumps() or _dumps(plain, *partition)
        checkpoint = ContentCheckpoint.model_validate(old | {"merged": {}})
        checkpoint.merged = {
            dump.number: dump.prefix
            for dump in sources
            if dump.loaded in merges.considered or dump.prefix == _LOST_DUMPS
        }
        checkpoint.has_old_texts = any(d.has_text and not d.is_current_only for d in sources)
        return checkpoint.model_dump_json()
    if table == LOG and (old := json.loads(text)).pop("is_whole", False):
        log = LogCheckpoint.model_validate(old)
        log.dumps = [] if log.last_pass else [_LOG]
        return log.model_dump_json(exclude_defaults=True)
    return text


def migrate(lake: Lakehouse) -> None:
    tables = (HISTORY, XML_REVISIONS, CONTENT_HISTORY, LOG, REDACTIONS)
    wikis = {key[0] for table in tables for key in lake.open(table).partitions()}
    with connect(lake.settings, lake.scratch) as connection:
        for wiki in sorted(wikis):
            _migrate_wiki(lake, Session(connection), wiki)


def _migrate_wiki(lake: Lakehouse, sql: Session, wiki: str) -> None:
    if not sources_of(lake, wiki).all:
        found = [*_tsv_files(lake, wiki), *_dumps(lake, wiki), *_unrecorded(lake, sql, wiki)]
        in_order = enumerate(sorted(found, key=lambda source: source.loaded), 1)
        numbered = tuple(source.model_copy(update={"number": n}) for n, source in in_order)
        change_sources(lake, wiki, lambda _: Sources(numbered))
    write_audit_publish(partial(_with_entities, lake, sql, wiki), lambda _: ())
    for table in (CONTENT_HISTORY, XML_REVISIONS, LOG):
        rewrite_checkpoints(lake, table, read_checkpoint, wiki)
    _note_hidden(lake, sql, wiki)
    _note_gone(lake, sql, wiki)


def _tsv_files(lake: Lakehouse, wiki: str) -> Iterator[Source]:
    for partition, held in history_checkpoints(lake, wiki).items():
        if held.files:
            source = Sources().placed(tsv_source(partition.snapshot, held.files, held))
            yield source.model_copy(update={"loaded": source.made.last})


def _dumps(lake: Lakehouse, wiki: str) -> list[Source]:
    listed = {key[1]: text for key, text in lake.open(XML_REVISIONS).checkpoints((wiki,)).items()}
    listed |= {
        path.stem: path.read_text() for path in lake.home.glob(f"staged/wikis/{wiki}/*.json")
    }
    return [
        _StagedDump.model_validate(dump).as_source(snapshot)
        for snapshot, text in listed.items()
        for dump in (json.loads(text) if text.startswith("[") else ())
    ]


def _unrecorded(lake: Lakehouse, sql: Session, wiki: str) -> Iterator[Source]:
    """Yields a source for the log's dumps, and one for the dumps that went with their snapshots."""
    log, content = lake.open(LOG), lake.open(CONTENT_HISTORY)
    old, dumps = json.loads(log.checkpoint((wiki,)) or "{}"), _dumps(lake, wiki)

    def stand_in(name: str, **fields: Any) -> Source:
        origin = Origin.model_validate(old.get("origin", {}))
        file = DumpFile(path=Path(name), sha256=digest(name), origin=origin)
        return Source(files=(file,), **fields)

    if old.get("is_whole") and not old.get("last_pass"):
        items = sql.relation(
            "SELECT log_id AS id, log_dt AS dt FROM $log",
            log=sql.read_parquet(LOG.schema, log.intact_paths((wiki,))),
        )
        last = sql.value("SELECT max(dt) FROM $items", items=items) or FIRST_WIKI_EDIT
        months = [dump.snapshot for dump in dumps if not dump.is_current_only]
        snapshot = max(months or old.get("own_snapshots") or [month_of(last)])
        fields = {"snapshot": snapshot, "last_event": last, "date": last, "loaded": utc_now()}
        yield (
            source := stand_in("the logs loaded before format 3", kind="log", prefix=_LOG, **fields)
        )
        record_items(lake, sql, wiki, source, items)

    if "considered" not in (text := content.checkpoint((wiki,)) or ""):
        return
    merges = _Merges.model_validate_json(text)
    items = sql.materialize(
        f"""SELECT page_id, revision_id AS id, revision_dt AS dt
        FROM $content WHERE {Sources(tuple(dumps)).from_api("row_content_update_dt")} IS NOT NULL
            OR revision_id NOT IN (SELECT revision_id FROM $staged)""",
        content=sql.read_parquet(CONTENT_HISTORY.schema, content.intact_paths((wiki,))),
        staged=sql.read_parquet(REVISIONS, lake.open(XML_REVISIONS).intact_paths((wiki,))),
    )
    revisions, pages = sql.row("SELECT count(*), count(DISTINCT page_id) FROM $items", items=items)
    if revisions and {*merges.merged} - {dump.fingerprint for dump in dumps}:
        is_last = merges.merged[-1] not in {dump.fingerprint for dump in dumps}
        first = min([merges.as_of, *(dump.date - timedelta.resolution for dump in dumps)])
        date = merges.as_of if is_last else first
        source = stand_in(
            "the dumps of snapshots that are no longer kept",
            kind="xml",
            prefix=_LOST_DUMPS,
            snapshot=month_of(date),
            stated=Span(first=date, last=date),
            date=date,
            loaded=utc_now() if is_last else date,
            has_text=True,
            is_current_only=revisions == pages,
        )
        record_items(lake, sql, wiki, source, items)
        yield source


def _with_entities(lake: Lakehouse, sql: Session, wiki: str) -> Draft | None:
    """Format 2's ledger knew revisions and pages, and listed the dates of dropped dumps."""
    draft = Draft(lake.open(REDACTIONS), (wiki,))
    rows = sql.read_parquet(REDACTIONS.schema, draft.paths)
    if not (
        draft.checkpoint or sql.value("SELECT count(*) FROM $rows WHERE entity IS NULL", rows=rows)
    ):
        return None
    query = """SELECT * REPLACE (if(part = 'page', 'page', 'revision') AS entity) FROM $rows
        WHERE is_hidden OR NOT list_contains($withdrawn::TIMESTAMP[], as_of)"""
    withdrawn = json.loads(draft.checkpoint or "[]")
    draft.replace_all(sql.write(REDACTIONS, query, lake.scratch, rows=rows, withdrawn=withdrawn))
    draft.checkpoint = None
    return draft


def _note_gone(lake: Lakehouse, sql: Session, wiki: str) -> None:
    """Keeps the pages that only earlier snapshots have, so that the log can tell their fate."""
    checkpoint, content = content_checkpoint(lake, wiki), lake.open(CONTENT_HISTORY)
    if not checkpoint or content.damaged((wiki,)) or has_tsv(lake, wiki):
        return
    staged = lake.open(XML_REVISIONS).intact_paths((wiki,))
    for dump in sources_of(lake, wiki).dumps():
        if dump.number in checkpoint.merged:
            gone = sql.relation(
                "FROM $rows ANTI JOIN $kept USING (page_id) ANTI JOIN $kept USING (revision_id)",
                rows=sql.read_parquet(REVISIONS, dump.own(staged)),
                kept=sql.read_parquet(CONTENT_HISTORY.schema, content.paths((wiki,))),
            )
            keep_gone(lake, sql, wiki, gone, seen=dump.date)


def _note_hidden(lake: Lakehouse, sql: Session, wiki: str) -> None:
    """From now on, each source is read for this only as it arrives."""
    staged, log = (lake.open(table).intact_paths((wiki,)) for table in (XML_REVISIONS, LOG))
    for source in sources_of(lake, wiki).kept("tsv", "xml"):
        if source.kind == "tsv":
            partition = Partition(wiki, source.snapshot)
            paths, held = (
                lake.open(HISTORY).intact_paths(partition),
                history_checkpoints(lake, wiki),
            )
            note_history(lake, sql, partition, source, held[partition], paths, new=paths)
        else:
            rows = {"staged": sql.read_parquet(REVISIONS, source.own(staged))}
            gather_hidden(lake, sql, wiki, Arrival(source.made, source.number, rows))
    if log:
        query = """SELECT * REPLACE (
            name IS NULL
            AND regexp_matches(log_kind, '^(create|move|newusers|renameuser)/|^delete/delete')
                AS action_is_hidden
        ) FROM $log"""
        items = sql.relation(query, log=sql.read_parquet(LOG.schema, log))
        gather_hidden(lake, sql, wiki, Arrival.now({"log": items}))
