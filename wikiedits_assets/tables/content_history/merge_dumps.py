"""Drafts of content_history from staged dumps."""

from dataclasses import replace

import pyarrow as pa

from wikiedits_assets.inputs.manifest import StagedDump
from wikiedits_assets.inputs.xml_revisions import staged_dumps_of_wiki, staged_paths
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import BIGINT
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.xml_reader import REVISIONS
from wikiedits_assets.notices import counted, notices
from wikiedits_assets.tables.content_history.against_history import (
    known_revisions,
    spared_revisions,
)
from wikiedits_assets.tables.content_history.checkpoint import ContentCheckpoint, content_checkpoint
from wikiedits_assets.tables.content_history.fills import emptied_texts, find_fills
from wikiedits_assets.tables.content_history.merge import Merge, Source, merge_source
from wikiedits_assets.tables.content_history.merge_policy import age_of
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.edit_events.table import EDIT_EVENTS


def unmerged_dumps(lake: Lakehouse, wiki: str) -> list[StagedDump]:
    checkpoint = content_checkpoint(lake, wiki)
    considered = checkpoint.considered if checkpoint else ()
    return [dump for dump in staged_dumps_of_wiki(lake, wiki) if dump.accepted not in considered]


def last_merged_dump(lake: Lakehouse, wiki: str) -> StagedDump | None:
    checkpoint, dumps = content_checkpoint(lake, wiki), staged_dumps_of_wiki(lake, wiki)
    return next((d for d in dumps if checkpoint and d.accepted == checkpoint.merged_at), None)


def draft_merge(lake: Lakehouse, sql: AnySession, wiki: str, dump: StagedDump) -> Merge:
    """Merging the last dump again repairs all but the text, which is no longer staged."""
    merge = Merge(lake.open(CONTENT_HISTORY), (wiki,))
    paths, before = staged_paths(lake, wiki, [dump]), ContentCheckpoint.of(merge)
    rows = sql.read_parquet(REVISIONS, paths, addressed=True)
    stored = sql.read_parquet(CONTENT_HISTORY.schema, merge.paths)
    if before and _corrects_date(lake, wiki, dump, before):
        notices.info(f"Corrected the date of {dump}. Load any newer dump of {wiki} again.")
        before = before.back_to_newest(staged_dumps_of_wiki(lake, wiki))
    is_repeat = before is not None and dump.accepted == before.merged_at
    if before and not is_repeat and age_of(sql, dump, rows, stored, before) != "newest":
        notices.info(
            f"{dump} is older than the content of {wiki}, which is as of "
            f"{before.date_for(dump):%Y-%m-%d %H:%M} UTC and stays as it is."
        )
        before.considered.append(dump.accepted)
        before.save_in(merge)
        return merge
    if merge.paths and dump.scope is None and not dump.is_current_only and not is_repeat:
        _mention_kept_revisions(sql, dump, rows, stored)
    after = ContentCheckpoint.after(dump, before)
    pages = existing_pages(lake, sql, wiki, rows, stored, after)
    if dump.scope != "complete":
        cleared = "WHERE false"
    else:
        cleared = "ANTI JOIN $pages USING (page_id)" if dump.is_current_only else ""
    query = f"SELECT DISTINCT page_id FROM $stored {cleared}"
    cleared_pages = sql.relation(query, stored=stored, pages=pages)
    source = Source(paths, pages, cleared_pages, after.as_of, after.live_wins_after)
    source = _around_holes(lake, sql, merge, dump, source, is_repeat)
    # Loading a file again is how its text is repaired.
    is_reloaded = before is not None and dump.fingerprint in before.merged and dump.holds_text
    merge_source(sql, merge, source, deep=is_reloaded)
    after.save_in(merge)
    return merge


def _corrects_date(lake: Lakehouse, wiki: str, dump: StagedDump, before: ContentCheckpoint) -> bool:
    """Whether the dump that dated the content has taken its own place, with an earlier date."""
    is_same = [dump.fingerprint] == before.merged[-1:] and not before.crawl
    return is_same and dump.as_of < before.as_of and not last_merged_dump(lake, wiki)


def _around_holes(
    lake: Lakehouse,
    sql: AnySession,
    merge: Merge,
    dump: StagedDump,
    source: Source,
    is_repeat: bool,
) -> Source:
    """Keeps the live pages that an export lacks, and fills the texts that any dump has emptied."""
    rows = sql.read_parquet(REVISIONS, source.paths)
    stored = sql.read_parquet(CONTENT_HISTORY.schema, merge.paths)
    emptied = emptied_texts(sql, rows, stored)
    if not (emptied or dump.may_have_holes):
        return source
    known = known_revisions(lake, sql, merge.partition[0], dump)
    staying = "SELECT page_id FROM $stored ANTI JOIN $cleared USING (page_id)"
    relations = {"stored": stored, "cleared": source.cleared_pages, "pages": source.pages}
    if dump.may_have_holes and merge.paths:
        at_risk = sql.relation("FROM $stored SEMI JOIN $cleared USING (page_id)", **relations)
        # The history that spared them at first may have been dropped since.
        is_settled = is_repeat and not known.is_recent
        spared = at_risk if is_settled else spared_revisions(sql, known, at_risk, rows)
        if not is_repeat:
            _mention_lacking_pages(sql, dump, at_risk, rows, spared, known.is_recent)
        source = replace(
            source,
            pages=in_stored_spelling(sql, source.pages, stored),
            spared=sql.relation("SELECT DISTINCT revision_id FROM $spared", spared=spared),
        )
        staying += " UNION ALL SELECT page_id FROM $spared"
        relations["spared"] = spared
    if not emptied:
        return source
    pages = sql.relation(f"SELECT page_id FROM $pages UNION ALL {staying}", **relations)
    return replace(source, fills=find_fills(sql, merge, source.paths, emptied, known.rows, pages))


def in_stored_spelling(sql: AnySession, pages: Relation, stored: Relation) -> Relation:
    return sql.materialize(sql_beside(__file__, "stored_spellings.sql"), pages=pages, stored=stored)


def existing_pages(
    lake: Lakehouse,
    sql: AnySession,
    wiki: str,
    dump: Relation,
    stored: Relation,
    checkpoint: ContentCheckpoint,
) -> Relation:
    since = checkpoint.live_wins_after
    deleted = pa.table({"page_id": pa.array(checkpoint.deleted_pages, BIGINT)})
    events = lake.open(EDIT_EVENTS).paths_during("event_dt", since, since.max)
    return sql.materialize(
        sql_beside(__file__, "dump_pages.sql"),
        deleted_pages=sql.from_arrow(deleted),
        dump=dump,
        stored=stored,
        later_events=sql.read_parquet(EDIT_EVENTS.schema, events),
        wiki=wiki,
        live_wins_after=since,
    )


def _mention_lacking_pages(
    sql: AnySession,
    dump: StagedDump,
    at_risk: Relation,
    rows: Relation,
    spared: Relation,
    has_history: bool,
) -> None:
    query = "SELECT count(DISTINCT page_id) FROM $lacking ANTI JOIN $rows USING (page_id)"
    if not (count := sql.value(query, lacking=spared if has_history else at_risk, rows=rows)):
        return
    pages = counted(count, "page")
    if has_history:
        notices.info(f"Kept {pages} that {dump} lacks, and history shows to be alive.")
    else:
        notices.warning(
            f"Removed {pages} that {dump} lacks. Wikimedia's export can lack live pages, and the "
            "lake has no history of its month to tell them by. With one, `build` fetches them."
        )


def _mention_kept_revisions(
    sql: AnySession, dump: StagedDump, rows: Relation, stored: Relation
) -> None:
    query = "SELECT count(*) FROM $stored ANTI JOIN $rows USING (revision_id)"
    if kept := sql.value(query, stored=stored, rows=rows):
        notices.warning(
            f"Kept {counted(kept, 'stored revision')} that {dump} lacks. If it is the wiki's "
            "whole history, load it with --complete to remove them."
        )
