"""Keeps the edits of pages that have gone, and finds out which were publicly deleted."""

from collections.abc import Callable
from datetime import datetime

from wikiedits_assets.inputs.sources.table import sources_of
from wikiedits_assets.inputs.staged.log import LOG
from wikiedits_assets.inputs.staged.upserts import lineage_draft, lineage_rows, remove_rows, upsert
from wikiedits_assets.lakehouse.audit import write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.logs.items import LOG_DELAY
from wikiedits_assets.mediawiki.namespaces import NAME_IN_TITLE
from wikiedits_assets.tables.deleted_revisions.table import (
    COPIED,
    DELETED_REVISIONS,
    DeletedCheckpoint,
)
from wikiedits_assets.tables.edit_events.following import events_of


def fates(
    lake: Lakehouse, sql: Session, wiki: str, revisions: Relation, *logs: Relation
) -> Relation:
    """Returns the rows of fates.sql for these revisions' pages. `logs` add to the stored log."""
    stored = lineage_rows(lake, sql, LOG, wiki, sources_of(lake, wiki).lineage)
    log = sql.union(sql.relation("SELECT * EXCLUDE (wiki_db) FROM $log", log=stored), *logs)
    return sql.materialize(
        sql_beside(__file__, "fates.sql"),
        revisions=revisions,
        log=log,
        events=events_of(lake, sql, wiki),
        name=Relation(NAME_IN_TITLE),
        delay=LOG_DELAY.seconds,
    )


def gone_revisions(lake: Lakehouse, sql: Session, wiki: str) -> Relation:
    return lineage_rows(lake, sql, DELETED_REVISIONS, wiki, sources_of(lake, wiki).lineage)


def keep_gone(
    lake: Lakehouse, sql: Session, wiki: str, revisions: Relation, seen: datetime | None
) -> None:
    """Stores the staged rows of pages that have gone since `seen`."""
    rows = sql.materialize(
        f"""SELECT DISTINCT ON (revision_id) {", ".join(COPIED)},
            $seen::TIMESTAMP AS seen_dt, NULL::TIMESTAMP AS deleted_dt, NULL::BIGINT AS log_id
        FROM $revisions""",
        revisions=revisions,
        seen=seen,
    )
    if sql.value("SELECT count(*) FROM $rows", rows=rows):
        _change(lake, wiki, lambda draft: upsert(sql, draft, rows), is_news=False)


def note_deletions(lake: Lakehouse, sql: Session, wiki: str) -> None:
    """Dates the pages that the log or an event shows to be deleted, and only those."""
    if not lake.open(DELETED_REVISIONS).paths((wiki,)):
        return
    doubtful = sql.materialize(
        "FROM $rows ANTI JOIN $log USING (log_id) WHERE deleted_dt IS NULL OR log_id IS NOT NULL",
        rows=gone_revisions(lake, sql, wiki),
        log=lineage_rows(lake, sql, LOG, wiki, sources_of(lake, wiki).lineage),
    )
    if not sql.value("SELECT count(*) FROM $doubtful", doubtful=doubtful):
        return
    changed = sql.materialize(
        """SELECT old.* REPLACE (fates.deleted_dt AS deleted_dt, fates.log_id AS log_id)
        FROM $doubtful AS old LEFT JOIN $fates AS fates USING (page_id)
        WHERE coalesce(fates.deleted_dt, old.deleted_dt) IS NOT NULL""",
        doubtful=doubtful,
        fates=fates(lake, sql, wiki, doubtful),
    )
    if sql.value("SELECT count(*) FROM $changed", changed=changed):
        _change(lake, wiki, lambda draft: upsert(sql, draft, changed), is_news=True)


def forget_gone(lake: Lakehouse, sql: Session, wiki: str, revisions: Relation) -> None:
    """Removes the rows with these `revision_id`s."""
    _change(lake, wiki, lambda draft: remove_rows(sql, draft, revisions), is_news=True)


def forget_unexplained(lake: Lakehouse, sql: Session, wiki: str, before: datetime) -> None:
    """Removes the pages that went before this with no public deletion. They may be suppressed."""
    note_deletions(lake, sql, wiki)
    old = sql.materialize(
        """SELECT revision_id FROM $rows
        WHERE deleted_dt IS NULL AND coalesce(seen_dt, revision_dt) < $before""",
        rows=gone_revisions(lake, sql, wiki),
        before=before,
    )
    _change(lake, wiki, lambda draft: remove_rows(sql, draft, old), is_news=False)


def _change(lake: Lakehouse, wiki: str, change: Callable[[Draft], None], is_news: bool) -> None:
    """A change that `is_news` outdates the newest snapshot's history, and no earlier one's."""
    sources = sources_of(lake, wiki)
    newest = sources.latest_snapshot or ""

    def prepare() -> Draft | None:
        change(draft := lineage_draft(lake, DELETED_REVISIONS, wiki, sources.lineage))
        checkpoint = DeletedCheckpoint.of(draft)
        checkpoint.changes[newest] = checkpoint.changes.get(newest, 0) + is_news
        checkpoint.save_in(draft)
        return draft if draft.changes_rows else None

    write_audit_publish(prepare, lambda _: ())
