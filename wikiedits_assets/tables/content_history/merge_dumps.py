"""The draft that brings content_history into line with a wiki's list of sources."""

from collections.abc import Container
from dataclasses import replace
from datetime import datetime

from wikiedits_assets.inputs.sources.source import Sources
from wikiedits_assets.inputs.sources.table import sources_of
from wikiedits_assets.inputs.staged.revisions import (
    StagedRows,
    given_only_by,
    staged_of,
    staged_rows,
)
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.notices import counted, notices
from wikiedits_assets.tables.content_history.against_history import (
    known_revisions,
    spared_revisions,
)
from wikiedits_assets.tables.content_history.checkpoint import ContentCheckpoint
from wikiedits_assets.tables.content_history.fills import emptied_texts, find_fills, older_texts
from wikiedits_assets.tables.content_history.merge import Incoming, Merge, merge_rows
from wikiedits_assets.tables.content_history.merge_policy import MergePlan, plan_merge
from wikiedits_assets.tables.content_history.repair import refuse_loss
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.edit_events.table import EDIT_EVENTS

_UNTIL_HISTORY = "until a history of its month tells: Wikimedia's export can lack live pages."


def draft_merge(lake: Lakehouse, sql: AnySession, wiki: str, again: bool = False) -> Merge | None:
    """Merges the dumps that wait, and takes back the dropped ones. None if there is nothing to do.

    `again` also merges the last whole dump and those after it, which repairs all but the text.
    """
    merge, sources = Merge(lake.open(CONTENT_HISTORY), (wiki,)), sources_of(lake, wiki)
    before, dumps = ContentCheckpoint.of(merge) or ContentCheckpoint(), sources.dumps()
    waiting, has_dropped = before.waiting(sources), before.has_dropped(sources)
    again = again or before.has_news(sources)
    if not (dumps and (waiting or has_dropped or again)):
        return None
    after, staged = before.after(sources), staged_of(lake, wiki)
    merge.removed.update(damaged := merge.stored.damaged(merge.partition))
    if damaged or has_dropped:
        due = dumps
    else:
        wholes = [dump for dump in dumps if dump.scope == "complete"]
        due = waiting + (wholes[-1:] or dumps) * again
    plan = plan_merge(dumps, staged, due)
    stored = sql.read_parquet(CONTENT_HISTORY.schema, merge.paths)

    incoming = _incoming(lake, sql, merge, sources, plan, after)
    if after.lineage != before.lineage:
        incoming = _replacing_all(sql, incoming, stored)
        after.restored, after.wanted = after.as_of, {}
    else:
        incoming = _around_holes(lake, sql, merge, plan, incoming, is_news=bool(waiting))
    leaving = sql.ids("revision_id", {n for dump in waiting for n in dump.lost_revision_ids})
    if has_dropped:
        dropped = taken_back(lake, sql, merge, sources, before.merged)
        leaving = sql.relation("FROM $lost UNION FROM $dropped", lost=leaving, dropped=dropped)
    merge_rows(sql, merge, replace(incoming, taken_back=leaving), deep=before.is_reloading(sources))

    if waiting or has_dropped:
        after.crawl = None
    if damaged:
        after.events_applied = 0  # To fetch live edits again.
    after.save_in(merge)
    if damaged and after.lineage == before.lineage:
        known = [source for source in sources.all if source.number in before.merged]
        refuse_loss(lake, sql, merge, plan, stored, known)
    return merge


def _incoming(
    lake: Lakehouse,
    sql: AnySession,
    merge: Merge,
    sources: Sources,
    plan: MergePlan,
    checkpoint: ContentCheckpoint,
) -> Incoming:
    (wiki,), read = merge.partition, plan.lenders + plan.givers
    staged = staged_rows(lake, sql, wiki, sources, read)
    stored = sql.read_parquet(CONTENT_HISTORY.schema, merge.paths)

    since = min(map(sources.outdates_api_until, plan.listers), default=datetime.max)
    events = lake.open(EDIT_EVENTS).paths_during("event_dt", since, datetime.max)
    pages = sql.materialize(
        sql_beside(__file__, "dump_pages.sql"),
        deleted_pages=sql.ids("page_id", checkpoint.deleted_pages),
        dump=staged.of_last(sql, plan.listers),
        stored=stored,
        later_events=sql.read_parquet(EDIT_EVENTS.schema, events),
        wiki=wiki,
    )
    given = StagedRows(staged.paths, staged.of_last(sql, plan.givers))
    cleared = _cleared_pages(sql, sources, plan, stored, pages)
    fills = older_texts(sql, given.rows, staged.rows, len(merge.paths)) if read[1:] else None
    return Incoming(given, pages, cleared, checkpoint.as_of, sources, fills=fills)


def _cleared_pages(
    sql: AnySession, sources: Sources, plan: MergePlan, stored: Relation, pages: Relation
) -> Relation:
    """Returns the stored pages whose revisions go unless they are given."""
    reasons = [
        (plan.removes_pages, "ANTI JOIN $pages USING (page_id)"),
        (plan.removes_revisions, ""),
        *(
            (dump, f"WHERE page_id IN ({', '.join(map(str, dump.reused_page_ids))})")
            for dump in plan.givers
            if dump.reused_page_ids
        ),
    ]
    lists = [
        f"SELECT page_id, TIMESTAMP '{sources.outdates_api_until(dump)}' AS dt FROM $stored {which}"
        for dump, which in reasons
        if dump
    ] or ["SELECT page_id, revision_dt AS dt FROM $stored WHERE false"]
    query = f"""SELECT page_id, max(dt) AS outdates_until
        FROM ({" UNION ALL ".join(lists)}) AS reasons GROUP BY page_id"""
    return sql.relation(query, stored=stored, pages=pages)


def _replacing_all(sql: AnySession, incoming: Incoming, stored: Relation) -> Incoming:
    """What is stored is another wiki, so not even the API's rows stay."""
    always = f"TIMESTAMP '{datetime.max}' AS outdates_until"
    rows, pages = (
        sql.relation(f"SELECT * EXCLUDE (outdates_until), {always} FROM $rows", rows=rows)
        for rows in (incoming.given.rows, incoming.pages)
    )
    cleared = sql.relation(f"SELECT DISTINCT page_id, {always} FROM $stored", stored=stored)
    given = StagedRows(incoming.given.paths, rows)
    return replace(incoming, given=given, pages=pages, cleared_pages=cleared)


def taken_back(
    lake: Lakehouse, sql: AnySession, draft: Draft, sources: Sources, merged: Container[int]
) -> Relation:
    """Returns the ids of the stored revisions that only dropped dumps gave, and not the API."""
    query = f"FROM $stored WHERE {sources.from_api('row_content_update_dt')} IS NULL"
    dumped = sql.relation(query, stored=sql.read_parquet(CONTENT_HISTORY.schema, draft.paths))
    return given_only_by(lake, sql, draft.partition[0], sources, merged, dumped)


def _around_holes(
    lake: Lakehouse,
    sql: AnySession,
    merge: Merge,
    plan: MergePlan,
    incoming: Incoming,
    is_news: bool,
) -> Incoming:
    """Keeps the live pages that an export lacks, and fills the texts that any dump has emptied."""
    rows, stored = incoming.given.rows, sql.read_parquet(CONTENT_HISTORY.schema, merge.paths)
    exports = [dump for dump in plan.givers if dump.may_have_holes]
    if not ((emptied := emptied_texts(sql, rows, stored)) or exports):
        return incoming
    dump = (exports or plan.givers)[-1]
    known = known_revisions(lake, sql, merge.partition[0], dump)
    staying = "SELECT page_id FROM $stored ANTI JOIN $cleared USING (page_id)"
    relations = {"stored": stored, "cleared": incoming.cleared_pages, "pages": incoming.pages}
    if exports and merge.paths:
        incoming = replace(incoming, pages=in_stored_spelling(sql, incoming.pages, stored))
    if merge.paths and {plan.removes_pages, plan.removes_revisions} & {*exports}:
        at_risk = sql.relation("FROM $stored SEMI JOIN $cleared USING (page_id)", **relations)
        relations["spared"] = spared = spared_revisions(sql, known, at_risk, rows)
        staying += " UNION ALL SELECT page_id FROM $spared"
        ids = sql.relation("SELECT DISTINCT revision_id FROM $spared", spared=spared)
        incoming = replace(incoming, spared=ids)
        query = "SELECT count(DISTINCT page_id) FROM $spared ANTI JOIN $pages USING (page_id)"
        if is_news and (kept := sql.value(query, **relations)):
            notices.info(
                f"Kept {counted(kept, 'page')} that {dump} lacks, "
                + ("and history shows to be alive." if known.is_conclusive else _UNTIL_HISTORY)
            )
    if not emptied:
        return incoming
    pages = sql.relation(f"SELECT page_id FROM $pages UNION ALL {staying}", **relations)
    fills = find_fills(sql, merge, incoming.given.paths, emptied, known.rows, pages)
    return replace(incoming, fills=incoming.fills.before(sql, fills) if incoming.fills else fills)


def in_stored_spelling(sql: AnySession, pages: Relation, stored: Relation) -> Relation:
    return sql.materialize(sql_beside(__file__, "stored_spellings.sql"), pages=pages, stored=stored)
