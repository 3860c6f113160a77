"""Merges staged dumps into content_history."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial

from wikiedits_assets.inputs.accepted import staged_dumps_of_wiki
from wikiedits_assets.inputs.manifest import StagedDump
from wikiedits_assets.inputs.xml_staging import staged_paths
from wikiedits_assets.lakehouse.audit import (
    UNIQUE_KEY,
    Check,
    Finding,
    Outcome,
    repeated_keys,
    write_audit_publish,
)
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import AnySession
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.xml_reader import REVISIONS
from wikiedits_assets.notices import counted, notices
from wikiedits_assets.tables.content_history.merge import Merge
from wikiedits_assets.tables.content_history.merge_policy import ContentCheckpoint, age_of
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY, SLOTS_COLUMN
from wikiedits_assets.tables.edit_events.table import EDIT_EVENTS

ALL_REVISIONS = Check(
    "all_revisions_present",
    "Every revision of the source's existing pages is stored.",
    blocking=True,
)
CHECKS = (UNIQUE_KEY, ALL_REVISIONS)
PAGE_COLUMNS = ("page_id", "page_namespace_id", "page_title", "page_redirect_target")


def merge_staged(
    lake: Lakehouse, sql: AnySession, wiki: str, deep: bool = False, repair: bool = True
) -> Iterator[Outcome]:
    """Merges the dumps that wait or, to repair any damage, the last one again. A commit each."""
    dumps = staged_dumps_of_wiki(lake, wiki)
    if checkpoint := ContentCheckpoint.stored_in(lake.open(CONTENT_HISTORY)).get(wiki):
        last = [dump for dump in dumps if repair and dump.accepted == checkpoint.merged_at]
        dumps = [dump for dump in dumps if dump.accepted not in checkpoint.considered] or last
    for dump in dumps:
        prepare = partial(draft_merge, lake, sql, wiki, dump, deep)
        if outcome := write_audit_publish(prepare, partial(audit_content_history, sql)):
            yield outcome
            if outcome.blockers:
                return


def draft_merge(lake: Lakehouse, sql: AnySession, wiki: str, dump: StagedDump, deep: bool) -> Merge:
    merge = Merge(lake.open(CONTENT_HISTORY), (wiki,))
    stored, staged = merge.paths, staged_paths(lake, sql, [dump])
    name_sides(sql, stored, staged, deep)
    before = ContentCheckpoint.of(merge)
    if before and dump.accepted != before.merged_at and age_of(sql, dump, before) != "newest":
        notices.info(
            f"{dump} is older than the content of {wiki}, which is as of "
            f"{before.date_for(dump):%Y-%m-%d %H:%M} UTC and stays as it is."
        )
        before.considered.append(dump.accepted)
        merge.checkpoint = before.model_dump_json()
        return merge

    checkpoint = ContentCheckpoint.after(dump, before)
    _name_dumps_pages(lake, sql, wiki, dump, checkpoint.live_wins_after)
    merge_rows(lake, sql, merge, stored, staged, checkpoint.as_of, checkpoint.live_wins_after)
    merge.checkpoint = checkpoint.model_dump_json()
    if stored and dump.scope is None and not dump.is_current_only:
        _mention_kept_revisions(sql, dump)
    return merge


def name_sides(
    sql: AnySession, stored: list[str], staged: list[str], deep: bool, only_named: bool = False
) -> None:
    """Names `stored` and `dump`. `only_named` leaves out rows that the source cannot change."""
    text_hash = f"hash({SLOTS_COLUMN})" if deep else "NULL::BIGINT"
    sql.register_parquet("stored_files", CONTENT_HISTORY.schema, stored, addressed=True)
    sql.register_parquet("dump_files", REVISIONS, staged, addressed=True)
    named = """WHERE revision_id IN (SELECT revision_id FROM dump_files)
        OR page_id IN (SELECT page_id FROM source_pages UNION ALL FROM cleared_pages)"""
    sql.view("stored", f"SELECT *, {text_hash} AS text_hash FROM stored_files {named * only_named}")
    # Numbered after the stored files, since a row's slots may come from either.
    renumbered = f"{', '.join(REVISIONS.names)}, _file + {len(stored)} AS _file, _pos"
    sql.view("dump", f"SELECT {renumbered}, {text_hash} AS text_hash FROM dump_files")
    slots = f"SELECT _file, _pos, {SLOTS_COLUMN} FROM"
    sql.view("slots", f"{slots} stored UNION ALL {slots} dump")


def merge_rows(
    lake: Lakehouse,
    sql: AnySession,
    merge: Merge,
    stored: list[str],
    staged: list[str],
    as_of: datetime,
    live_wins_after: datetime = datetime.max,
) -> None:
    """The relations that history_changes.sql reads must be named."""
    query = sql_beside(__file__, "history_changes.sql")
    sql.materialize_as(
        "changes", query, wiki=merge.partition[0], as_of=as_of, live_wins_after=live_wins_after
    )
    narrow = [name for name in CONTENT_HISTORY.schema.names if name != SLOTS_COLUMN]
    merge.apply(lake, sql, "slots", stored + staged, narrow)
    merge.sources = staged


def _name_dumps_pages(
    lake: Lakehouse, sql: AnySession, wiki: str, dump: StagedDump, live_wins_after: datetime
) -> None:
    events = lake.open(EDIT_EVENTS).paths_during("event_dt", live_wins_after, datetime.max)
    sql.register_parquet("later_events", EDIT_EVENTS.schema, events)
    query = sql_beside(__file__, "dump_pages.sql")
    sql.materialize_as("source_pages", query, wiki=wiki, live_wins_after=live_wins_after)
    if dump.scope != "complete":
        cleared = "WHERE false"
    else:
        cleared = "ANTI JOIN source_pages USING (page_id)" if dump.is_current_only else ""
    sql.view("cleared_pages", f"SELECT DISTINCT page_id FROM stored {cleared}")


def _mention_kept_revisions(sql: AnySession, dump: StagedDump) -> None:
    if kept := sql.value("SELECT count(*) FROM stored ANTI JOIN dump USING (revision_id)"):
        notices.warning(
            f"Kept {counted(kept, 'stored revision')} that {dump} lacks. If it is the wiki's "
            "whole history, load it with --complete to remove them."
        )


def audit_content_history(sql: AnySession, draft: Draft) -> Iterator[Finding]:
    sql.register_parquet("merged", CONTENT_HISTORY.schema, draft.paths)
    yield repeated_keys(sql, CONTENT_HISTORY, "merged")
    missing = 0
    if draft.sources:
        missing = sql.value(
            "SELECT count(DISTINCT revision_id) FROM dump SEMI JOIN source_pages USING (page_id) "
            "ANTI JOIN merged USING (revision_id)"
        )
    yield ALL_REVISIONS.counted(missing, "Revisions of the dump that would be missing")
