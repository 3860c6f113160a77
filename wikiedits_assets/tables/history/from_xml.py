"""History from full-history XML, for a wiki that has no TSV."""

from wikiedits_assets.inputs.accepted import staged_dumps
from wikiedits_assets.inputs.facts import name_facts
from wikiedits_assets.inputs.xml_staging import staged_paths
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import AnySession
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.editors import BOT_NAME, TEMPORARY_NAME
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.mediawiki.xml_reader import REVISIONS
from wikiedits_assets.notices import notices
from wikiedits_assets.tables.history.checkpoint import HistoryCheckpoint
from wikiedits_assets.tables.history.summary import edit_span
from wikiedits_assets.tables.history.table import HISTORY


def draft_from_xml(lake: Lakehouse, sql: AnySession, partition: Partition) -> Draft | None:
    draft = Draft(lake.open(HISTORY), partition)
    dumps = [dump for dump in staged_dumps(lake, partition) if not dump.is_current_only]
    if not dumps:
        return None
    records = HistoryCheckpoint.stored_in(draft.stored).items()
    if any(
        key.wiki == partition.wiki and checkpoint.source == "tsv" for key, checkpoint in records
    ):
        notices.info(f"{partition.wiki} has Wikimedia's own history, which XML never displaces.")
        return None

    # A whole dump replaces what came before it.
    dumps = dumps[max((n for n, dump in enumerate(dumps) if dump.scope == "complete"), default=0) :]
    scopes = {dump.scope for dump in dumps}
    is_whole = "complete" in scopes or "partial" not in scopes
    sql.register_parquet("xml_revisions", REVISIONS, staged_paths(lake, sql, dumps), addressed=True)
    name_facts(lake, sql, partition.wiki)
    query = sql_beside(__file__, "from_xml.sql")
    given = {"bot_name": BOT_NAME, "temporary_name": TEMPORARY_NAME, **partition._asdict()}
    draft.replace_all(sql.write(HISTORY, query, sql.new_folder(lake), is_whole=is_whole, **given))

    sql.register_parquet("history", HISTORY.schema, draft.paths)
    first_edit, last_edit, _ = edit_span(sql, partition.snapshot)
    draft.checkpoint = HistoryCheckpoint(
        source="xml",
        is_whole=is_whole,
        first_edit=first_edit,
        last_edit=last_edit,
        complete_until=last_edit and max(last_edit, *(dump.made.first for dump in dumps)),
        origin=dumps[-1].files[0].origin,
        input_rows=sql.value("SELECT count(DISTINCT revision_id) FROM xml_revisions"),
    ).model_dump_json(exclude_defaults=True)
    return draft
