"""Merges staged dumps into content_history."""

from collections.abc import Iterator

from resources.draft import Draft
from resources.lakehouse import Lakehouse
from resources.session import AnySession
from wikiedits_assets.content.admission import ContentRecord, age_of
from wikiedits_assets.content.merge import Merge
from wikiedits_assets.content.table import CONTENT_HISTORY, SLOTS_COLUMN
from wikiedits_assets.core.audit import UNIQUE_KEY, Check, Finding, repeated_keys
from wikiedits_assets.core.notices import counted, notices
from wikiedits_assets.core.sql_files import sql_beside
from wikiedits_assets.dumps.records import StagedDump
from wikiedits_assets.dumps.xml_reader import REVISIONS
from wikiedits_assets.dumps.xml_staging import staged_dumps_of_wiki, staged_paths

ALL_REVISIONS = Check(
    "all_revisions_present", "Every revision of the dump is stored, on its page.", blocking=True
)
CHECKS = (UNIQUE_KEY, ALL_REVISIONS)


def dumps_to_merge(lake: Lakehouse, wiki: str) -> list[StagedDump]:
    """Those not yet considered or, with none, the one last merged, to repair any damage."""
    dumps = staged_dumps_of_wiki(lake, wiki)
    if (record := ContentRecord.of(Draft(lake.open(CONTENT_HISTORY), (wiki,)))) is None:
        return dumps
    waiting = [dump for dump in dumps if dump.accepted not in record.considered]
    return waiting or [dump for dump in dumps if dump.accepted == record.merged_at]


def draft_merge(lake: Lakehouse, sql: AnySession, wiki: str, dump: StagedDump, deep: bool) -> Merge:
    merge = Merge(lake.open(CONTENT_HISTORY), (wiki,))
    stored, staged = merge.paths, staged_paths(lake, sql, [dump])
    text_hash = f"hash({SLOTS_COLUMN})" if deep else "NULL::BIGINT"
    sql.files("stored_files", CONTENT_HISTORY.schema, stored, addressed=True)
    sql.files("dump_files", REVISIONS, staged, addressed=True)
    sql.view("stored", f"SELECT *, {text_hash} AS text_hash FROM stored_files")
    # Numbered after the stored files, since a row's slots may come from either.
    renumbered = f"{', '.join(REVISIONS.names)}, _file + {len(stored)} AS _file, _pos"
    sql.view("dump", f"SELECT {renumbered}, {text_hash} AS text_hash FROM dump_files")
    slots = f"SELECT _file, _pos, {SLOTS_COLUMN} FROM"
    sql.view("slots", f"{slots} stored UNION ALL {slots} dump")

    before = ContentRecord.of(merge)
    if before and dump.accepted != before.merged_at and age_of(sql, dump, before) != "newest":
        notices.info(
            f"{dump} is older than the content of {wiki}, which is as of "
            f"{before.date_for(dump):%Y-%m-%d %H:%M} UTC and stays as it is."
        )
        before.considered.append(dump.accepted)
        merge.record = before.model_dump_json()
        return merge

    record = ContentRecord.after(dump, before)
    sql.keep(
        "changes",
        sql_beside(__file__, "history_changes.sql"),
        wiki=wiki,
        as_of=record.as_of,
        removes_pages=dump.scope == "complete",
        removes_revisions=dump.scope == "complete" and not dump.is_current_only,
    )
    narrow = [name for name in CONTENT_HISTORY.schema.names if name != SLOTS_COLUMN]
    merge.apply(lake, sql, "slots", stored + staged, narrow)
    merge.record, merge.sources = record.model_dump_json(), staged
    if stored and dump.scope is None and not dump.is_current_only:
        _mention_kept_revisions(sql, dump)
    return merge


def _mention_kept_revisions(sql: AnySession, dump: StagedDump) -> None:
    if kept := sql.value("SELECT count(*) FROM stored ANTI JOIN dump USING (revision_id)"):
        notices.warning(
            f"Kept {counted(kept, 'stored revision')} that {dump} lacks. If it is the wiki's "
            "whole history, load it with --complete to remove them."
        )


def audit_content_history(sql: AnySession, draft: Draft) -> Iterator[Finding]:
    sql.files("merged", CONTENT_HISTORY.schema, draft.paths)
    yield repeated_keys(sql, CONTENT_HISTORY, "merged")
    sql.files("source", REVISIONS, draft.sources or ())
    missing = sql.value(
        "SELECT count(DISTINCT revision_id) FROM source ANTI JOIN "
        "(SELECT revision_id FROM merged SEMI JOIN source USING (page_id, revision_id)) AS present "
        "USING (revision_id)"
    )
    yield ALL_REVISIONS.counted(missing, "Revisions of the dump that would be missing")
