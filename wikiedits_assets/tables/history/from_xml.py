"""History from full-history XML, for a wiki that has no TSV."""

from wikiedits_assets.inputs.facts import read_facts
from wikiedits_assets.inputs.manifest import StagedDump
from wikiedits_assets.inputs.xml_revisions import paths_of, staged_dumps, staged_paths
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.lakehouse.stored_table import digest
from wikiedits_assets.mediawiki.editors import BOT_NAME, TEMPORARY_NAME
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.mediawiki.xml_reader import REVISIONS
from wikiedits_assets.tables.history.checkpoint import HistoryCheckpoint, history_checkpoints
from wikiedits_assets.tables.history.summary import edit_span
from wikiedits_assets.tables.history.table import HISTORY


def history_dumps(lake: Lakehouse, partition: Partition) -> list[StagedDump]:
    """The staged dumps that the partition is made from. XML never displaces Wikimedia's history."""
    if any(held.source == "tsv" for held in history_checkpoints(lake, partition.wiki).values()):
        return []
    dumps = [dump for dump in staged_dumps(lake, partition) if not dump.is_current_only]
    # A whole dump replaces what came before it.
    return dumps[max((n for n, dump in enumerate(dumps) if dump.scope == "complete"), default=0) :]


def version_of(dumps: list[StagedDump]) -> str:
    return digest([dump.prefix for dump in dumps], HISTORY.schema.names)


def draft_from_xml(lake: Lakehouse, sql: AnySession, partition: Partition) -> Draft | None:
    draft = Draft(lake.open(HISTORY), partition)
    if not (dumps := history_dumps(lake, partition)):
        return None
    scopes = {dump.scope for dump in dumps}
    is_whole = "complete" in scopes or "partial" not in scopes
    revisions, facts = (
        _revisions(lake, sql, partition, dumps),
        read_facts(lake, sql, partition.wiki),
    )
    draft.replace_all(
        sql.write(
            HISTORY,
            sql_beside(__file__, "from_xml.sql"),
            sql.new_folder(lake),
            xml_revisions=revisions,
            is_whole=is_whole,
            bot_name=BOT_NAME,
            temporary_name=TEMPORARY_NAME,
            **facts,
            **partition._asdict(),
        )
    )
    history = sql.read_parquet(HISTORY.schema, draft.paths)
    first_edit, last_edit, _ = edit_span(sql, history, partition.snapshot)
    has_api_facts = bool(sql.value("SELECT count(*) FROM $tagged", **facts))
    draft.source_version = version_of(dumps)
    draft.checkpoint = HistoryCheckpoint(
        source="xml",
        is_whole=is_whole,
        has_groups=has_api_facts,
        has_tags=has_api_facts,
        has_log_events=False,
        has_deleted_pages=False,
        first_edit=first_edit,
        last_edit=last_edit,
        complete_until=last_edit and max(last_edit, *(dump.made.first for dump in dumps)),
        origin=dumps[-1].files[0].origin,
        input_rows=sql.value("SELECT count(DISTINCT revision_id) FROM $rows", rows=revisions),
    ).model_dump_json(exclude_defaults=True)
    return draft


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
