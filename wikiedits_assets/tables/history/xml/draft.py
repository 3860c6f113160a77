"""History from staged revisions and the wiki's log, for a wiki that has no TSV."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import uuid4

from wikiedits_assets.inputs.sources.source import Source, Sources
from wikiedits_assets.inputs.sources.table import sources_by_wiki, sources_of
from wikiedits_assets.inputs.staged.api_tables import ACCOUNTS, REVISION_TAGS
from wikiedits_assets.inputs.staged.log import LOG, log_checkpoint
from wikiedits_assets.inputs.staged.revisions import Staged, staged_of, staged_rows
from wikiedits_assets.inputs.staged.upserts import lineage_draft, lineage_rows
from wikiedits_assets.inputs.wiki_options import wiki_options
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.parquet import write_rows
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.lakehouse.stored_table import digest
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.tables.deleted_revisions.table import DELETED_REVISIONS, DeletedCheckpoint
from wikiedits_assets.tables.history.checkpoint import HistoryCheckpoint
from wikiedits_assets.tables.history.summary import edit_span
from wikiedits_assets.tables.history.table import HISTORY
from wikiedits_assets.tables.history.xml.events import Inputs, history_query, in_slices
from wikiedits_assets.tables.namespaces.table import NAMESPACES
from wikiedits_assets.times import FIRST_WIKI_EDIT, plausible_until

_TIME_TO_DUMP = timedelta(days=7)
"""A wiki's log may be dumped this much later than its pages."""


@dataclass(frozen=True)
class Due:
    """What a snapshot is made from. It reads any later log too, but is not built again for one."""

    dumps: list[Source]
    logs: list[Source]
    version: str


def has_tsv(lake: Lakehouse, wiki: str) -> bool:
    """Whether the wiki has Wikimedia's own history, which nothing else displaces."""
    sources = sources_of(lake, wiki)
    return sources.lineage in _lineages_with_tsv(sources, wiki_options(lake, wiki).dropped)


def _lineages_with_tsv(sources: Sources, dropped: list[str]) -> set[int]:
    return {tsv.lineage for tsv in sources.kept("tsv") if tsv.snapshot not in dropped}


def due_of(sources: Sources, staged: Staged, snapshot: str, *changes: int) -> Due | None:
    """A snapshot is made from its last whole dump and those after it, or else from a log."""
    dumps = [dump for dump in sources.dumps(snapshot) if not dump.is_current_only]
    last_whole = max((n for n, dump in enumerate(dumps) if dump.is_whole_history), default=0)
    dumps = [dump for dump in dumps[last_whole:] if dump.prefix in staged]
    logs = [log for log in sources.kept("log") if log.snapshot == snapshot]
    prefixes = [source.prefix for source in dumps + logs]
    wrong_logs = [log.number for log in sources.taken_back("log")]
    version = digest(prefixes, wrong_logs, changes)
    return Due(dumps, logs, version) if prefixes else None


def due_snapshots(lake: Lakehouse, *wiki: str) -> dict[Partition, Due]:
    """Returns each partition that is made here."""
    staged, deleted, due = staged_of(lake, *wiki), lake.open(DELETED_REVISIONS), {}
    for name, sources in sources_by_wiki(lake, *wiki).items():
        changes = DeletedCheckpoint.model_validate_json(deleted.checkpoint((name,)) or "{}").changes
        options = wiki_options(lake, name)
        with_tsv = _lineages_with_tsv(sources, dropped := options.dropped)
        lineages = {source.snapshot: source.lineage for source in sources.kept()}
        for snapshot in sorted(s for s in lineages.keys() - dropped if lineages[s] not in with_tsv):
            counts = changes.get(snapshot, 0), options.rebuilds.get(snapshot, 0)
            if found := due_of(sources, staged, snapshot, *counts):
                due[Partition(name, snapshot)] = found
    return due


def draft_from_xml(lake: Lakehouse, sql: AnySession, partition: Partition, due: Due) -> Draft:
    draft, wiki = Draft(lake.open(HISTORY), partition), partition.wiki
    sources, last = sources_of(lake, wiki), (due.dumps or due.logs)[-1]
    log = log_checkpoint(lake, wiki, last.lineage)
    tags, accounts = (
        lineage_draft(lake, t, wiki, last.lineage).paths for t in (REVISION_TAGS, ACCOUNTS)
    )
    scopes = {dump.scope for dump in due.dumps}
    made = max((dump.stated.last for dump in due.dumps), default=datetime.max)
    inputs = Inputs(
        _revisions(lake, sql, wiki, sources, due.dumps),
        lineage_rows(lake, sql, LOG, wiki, last.lineage),
        sql.read_parquet(ACCOUNTS.schema, accounts),
        sql.read_parquet(REVISION_TAGS.schema, tags),
        sql.read_parquet(NAMESPACES.schema, lake.open(NAMESPACES).paths((wiki,))),
        lineage_rows(lake, sql, DELETED_REVISIONS, wiki, last.lineage),
        is_whole="complete" in scopes or scopes == {None},
        has_log_events=log.is_whole,
        has_accounts=bool(accounts),
        as_of=max([FIRST_WIKI_EDIT, *(dump.stated.first for dump in due.dumps)]),
        until=min(plausible_until(partition.snapshot) - _TIME_TO_DUMP, made) + _TIME_TO_DUMP,
    )
    query, arguments = history_query(sql, partition, inputs)
    folder, slices = sql.new_folder(lake), in_slices(sql, arguments)
    draft.replace_all(path for part in slices for path in _write(lake, sql, query, folder, part))

    history = sql.read_parquet(HISTORY.schema, draft.paths)
    first_edit, last_edit, _ = edit_span(sql, history, partition.snapshot)
    input_rows, last_item = sql.row(
        """SELECT
            (SELECT count(*) FROM $revisions AS revisions) + count(*)
                + (SELECT count(*) FROM $log_events AS inferred
                    WHERE log_id IS NULL OR (event_entity = 'page' AND event_type = 'create')),
            max(log_dt)
        FROM $log AS log WHERE event_entity IS NOT NULL AND log_dt < $until AND $has_log_events""",
        **arguments,
    )
    ends = [dump.made.first for dump in sources.kept("log") if dump.prefix in log.dumps]
    draft.checkpoint = HistoryCheckpoint(
        source="xml",
        is_whole=inputs.is_whole,
        has_groups=inputs.has_groups,
        has_tags=bool(tags),
        has_log_events=inputs.has_log_events,
        has_deleted_pages=False,
        first_edit=first_edit,
        last_edit=last_edit,
        complete_until=last_edit and max(last_edit, inputs.as_of) if due.dumps else last_item,
        log_until=max(filter(None, [*ends, log.read_until]), default=None),
        lineage=last.lineage,
        origin=last.origin,
        input_rows=input_rows,
    ).model_dump_json(exclude_defaults=True)
    return draft


def _revisions(
    lake: Lakehouse, sql: AnySession, wiki: str, sources: Sources, dumps: list[Source]
) -> Relation:
    """A page is gone if a later dump lacks it, though that dump had every page still stored."""
    staged = staged_rows(lake, sql, wiki, sources, dumps)
    last = max((n for n, dump in enumerate(dumps) if dump.has_every_page), default=0)
    if not last:
        return staged.rows
    query = "FROM $rows SEMI JOIN $living AS living USING (page_id)"
    return sql.relation(query, rows=staged.rows, living=staged.of_last(sql, dumps[last:]))


def _write(
    lake: Lakehouse, sql: AnySession, query: str, folder: str, arguments: Mapping[str, object]
) -> list[str]:
    if not isinstance(sql, Session):
        return sql.write(HISTORY, query, folder, **arguments)
    # DuckDB's own writer gives no bloom filter to a column of many values.
    pieces = sql.pieces(HISTORY, query, **arguments)
    return write_rows(pieces, lake.storage, f"{folder}/{uuid4().hex}", HISTORY)
