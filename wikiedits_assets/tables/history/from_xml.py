"""History from staged revisions and the wiki's log, for a wiki that has no TSV."""

from datetime import datetime, timedelta

from wikiedits_assets.inputs.api_tables import ACCOUNTS, REVISION_TAGS
from wikiedits_assets.inputs.log_table import LOG, log_checkpoint, log_checkpoints
from wikiedits_assets.inputs.manifest import StagedDump
from wikiedits_assets.inputs.wiki_options import wiki_options
from wikiedits_assets.inputs.xml_revisions import (
    paths_of,
    staged_by_partition,
    staged_dumps,
    staged_paths,
)
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.lakehouse.stored_table import digest
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.mediawiki.xml_reader import REVISIONS
from wikiedits_assets.tables.history.checkpoint import HistoryCheckpoint, history_checkpoints
from wikiedits_assets.tables.history.events import Sources, history_query
from wikiedits_assets.tables.history.summary import edit_span
from wikiedits_assets.tables.history.table import HISTORY
from wikiedits_assets.tables.namespaces.table import NAMESPACES
from wikiedits_assets.times import FIRST_WIKI_EDIT, plausible_until

_TIME_TO_DUMP = timedelta(days=7)
"""A wiki's log may be dumped this much later than its pages."""


def has_tsv(lake: Lakehouse, wiki: str) -> bool:
    """Nothing else displaces Wikimedia's own history."""
    return any(held.source == "tsv" for held in history_checkpoints(lake, wiki).values())


def history_dumps(lake: Lakehouse, partition: Partition) -> list[StagedDump]:
    """The staged dumps that the partition is made from."""
    if has_tsv(lake, partition.wiki):
        return []
    dumps = [dump for dump in staged_dumps(lake, partition) if not dump.is_current_only]
    # A whole dump replaces what came before it.
    return dumps[max((n for n, dump in enumerate(dumps) if dump.scope == "complete"), default=0) :]


def due_versions(lake: Lakehouse, *wiki: str) -> dict[Partition, str]:
    """Each partition that is made here, with a version that changes as its sources do."""
    logs = log_checkpoints(lake, *wiki)
    of_logs = {
        Partition(name, snapshot)
        for name, log in logs.items()
        for snapshot in log.own_snapshots
        if snapshot not in wiki_options(lake, name).dropped and not has_tsv(lake, name)
    }
    return {
        partition: digest(
            [dump.prefix for dump in dumps],
            logs[partition.wiki].generation if partition.wiki in logs else 0,
            HISTORY.schema.names,
        )
        for partition in sorted({*staged_by_partition(lake, *wiki), *of_logs})
        if (dumps := history_dumps(lake, partition)) or partition in of_logs
    }


def draft_from_xml(lake: Lakehouse, sql: AnySession, partition: Partition) -> Draft | None:
    draft = Draft(lake.open(HISTORY), partition)
    if not (version := due_versions(lake, partition.wiki).get(partition)):
        return None
    dumps = history_dumps(lake, partition)
    sources = _sources(lake, sql, partition, dumps)
    query, arguments = history_query(sql, partition, sources)
    draft.replace_all(sql.write(HISTORY, query, sql.new_folder(lake), **arguments))
    history = sql.read_parquet(HISTORY.schema, draft.paths)
    first_edit, last_edit, _ = edit_span(sql, history, partition.snapshot)
    input_rows, last_item = sql.row(
        """SELECT
            (SELECT count(*) FROM $revisions AS revisions) + count(*)
                + (SELECT count(*) FROM $log_events AS inferred WHERE log_id IS NULL),
            max(log_dt)
        FROM $log AS log WHERE event_entity IS NOT NULL AND log_dt < $until AND $has_log_events""",
        **arguments,
    )
    draft.source_version = version
    draft.checkpoint = HistoryCheckpoint(
        source="xml",
        is_whole=sources.is_whole,
        has_groups=sources.has_groups,
        has_tags=lake.open(REVISION_TAGS).checkpoint((partition.wiki,)) is not None,
        has_log_events=sources.has_log_events,
        has_deleted_pages=False,
        first_edit=first_edit,
        last_edit=last_edit,
        complete_until=last_edit and max(last_edit, sources.as_of) if dumps else last_item,
        origin=dumps[-1].files[0].origin if dumps else log_checkpoint(lake, partition.wiki).origin,
        input_rows=input_rows,
    ).model_dump_json(exclude_defaults=True)
    return draft


def _sources(
    lake: Lakehouse, sql: AnySession, partition: Partition, dumps: list[StagedDump]
) -> Sources:
    wiki, scopes = partition.wiki, {dump.scope for dump in dumps}
    log, accounts, tags, namespaces = (
        sql.read_parquet(table.schema, lake.open(table).paths((wiki,)))
        for table in (LOG, ACCOUNTS, REVISION_TAGS, NAMESPACES)
    )
    made = max((dump.made.last for dump in dumps), default=datetime.max)
    return Sources(
        _revisions(lake, sql, partition, dumps),
        log,
        accounts,
        tags,
        namespaces,
        is_whole="complete" in scopes or scopes == {None},
        has_log_events=log_checkpoint(lake, wiki).is_whole,
        has_accounts=lake.open(ACCOUNTS).checkpoint((wiki,)) is not None,
        as_of=max([FIRST_WIKI_EDIT, *(dump.made.first for dump in dumps)]),
        until=min(plausible_until(partition.snapshot) - _TIME_TO_DUMP, made) + _TIME_TO_DUMP,
    )


def _revisions(
    lake: Lakehouse, sql: AnySession, partition: Partition, dumps: list[StagedDump]
) -> Relation:
    """A page is gone if a later dump lacks it, though that dump had every page still stored."""
    paths = staged_paths(lake, partition.wiki, dumps)
    rows = sql.read_parquet(REVISIONS, paths, addressed=True)
    last = max((n for n, dump in enumerate(dumps) if dump.has_every_page), default=0)
    if not (first_file := len(paths_of(dumps[:last], paths))):
        return rows
    living = f"SELECT page_id FROM $rows WHERE _file >= {first_file}"
    return sql.relation(f"FROM $rows SEMI JOIN ({living}) AS living USING (page_id)", rows=rows)
