"""Frees the disk that staged dumps take, once nothing needs their text or their rows."""

from collections.abc import Sequence
from functools import partial

from wikiedits_assets.inputs.sources.items import forget_items, record_items
from wikiedits_assets.inputs.sources.source import Source
from wikiedits_assets.inputs.sources.table import sources_of
from wikiedits_assets.inputs.staged.revisions import (
    XML_REVISIONS,
    draft_without_text,
    list_staged,
    open_staged,
    staged_in,
    staged_of,
)
from wikiedits_assets.lakehouse.audit import write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.mediawiki.xml.reader import REVISIONS


def tidy_staged(lake: Lakehouse, sql: Session, wiki: str) -> None:
    """After a merge, removes the staged text, and the rows of sources that are no longer listed.

    Nothing but a merge reads that text, so its files go with no delay.
    """
    kept = sources_of(lake, wiki).kept()
    listed = {source.prefix for source in kept}
    for key, checkpoint in lake.open(XML_REVISIONS).checkpoints((wiki,)).items():
        staged = staged_in(checkpoint)
        if any(staged.values()) or not listed.issuperset(staged):
            prepare = partial(draft_without_text, lake, Partition(*key), kept)
            outcome = write_audit_publish(prepare, lambda _: ())
            for path in outcome.draft.removed if outcome and any(staged.values()) else ():
                lake.storage.delete(path.location)
    forget_items(lake, sql, wiki, kept)


def unstage_outdated(
    lake: Lakehouse, sql: Session, wiki: str, dumps: Sequence[Source], by: Sequence[Source]
) -> None:
    """Keeps only the ids of those of the merged dumps that a later one of `by` makes needless."""
    if not dumps:
        return
    order, staged = sources_of(lake, wiki).dumps(), staged_of(lake, wiki)

    def rows_of(dump: Source) -> Relation:
        return sql.read_parquet(REVISIONS, dump.own(open_staged(lake, wiki).paths((wiki,))))

    def outdates(new: Source, old: Source) -> bool:
        if new.prefix not in staged or new not in order[order.index(old) + 1 :]:
            return False
        if new.is_current_only > old.is_current_only:
            return False
        if "complete" in (old.scope, new.scope):
            return new.scope == "complete"
        key = "page_id" if old.is_current_only else "revision_id"
        query = f"SELECT count(*) FROM $old ANTI JOIN $new USING ({key})"
        return not sql.value(query, old=rows_of(old), new=rows_of(new))

    def without(dump: Source) -> Draft:
        draft = Draft(open_staged(lake, wiki), (wiki, dump.snapshot))
        list_staged(
            draft, {p: text for p, text in staged_in(draft.checkpoint).items() if p != dump.prefix}
        )
        return draft

    for old in dumps:
        is_merged = staged.get(old.prefix) is False and old in order
        if is_merged and any(outdates(new, old) for new in by):
            ids = "SELECT revision_id AS id, revision_dt AS dt FROM $rows"
            record_items(lake, sql, wiki, old, sql.relation(ids, rows=rows_of(old)))
            write_audit_publish(partial(without, old), lambda _: ())
