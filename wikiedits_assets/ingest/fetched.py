"""Merges what a wiki's API has said into content_history: for a crawl, for events and for gaps."""

from collections.abc import Collection, Iterable

import pyarrow as pa

from resources.action_api import Json
from wikiedits_assets.ingest.lineage import as_staged
from wikiedits_assets.inputs.staged.upserts import spooled
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.mediawiki.xml.reader import REVISIONS, TEXT_ROW_GROUP_BYTES
from wikiedits_assets.tables.content_history.checkpoint import ContentCheckpoint
from wikiedits_assets.tables.content_history.merge import Merge, merge_fetched
from wikiedits_assets.tables.deleted_revisions.store import keep_gone
from wikiedits_assets.tables.history.xml.draft import has_tsv

_PAGE = pa.schema(
    map(REVISIONS.field, ("page_id", "page_namespace_id", "page_title", "page_redirect_target"))
)


def spool_revisions(lake: Lakehouse, pieces: Iterable[pa.Table]) -> list[str]:
    return spooled(lake, pieces, TEXT_ROW_GROUP_BYTES)


def page_relation(sql: Session, pages: list[Json]) -> Relation:
    return sql.from_arrow(pa.Table.from_pylist(pages, _PAGE))


def merge_answers(
    sql: Session, merge: Merge, paths: list[str], pages: Relation, cleared: Collection[int]
) -> None:
    """The `cleared` pages keep only the revisions in `paths`. History keeps any that go."""
    lake, (wiki,), before = merge.stored.lake, merge.partition, merge.paths
    merge_fetched(sql, merge, paths, pages, cleared)
    checkpoint = ContentCheckpoint.of(merge)
    if (
        checkpoint
        and merge.report["deletes"]
        and (wiki in lake.settings.apis or not has_tsv(lake, wiki))
    ):
        gone = sql.relation(
            """FROM $before SEMI JOIN $cleared USING (page_id)
            ANTI JOIN $after USING (page_id) ANTI JOIN $after USING (revision_id)""",
            before=as_staged(sql, before),
            cleared=sql.ids("page_id", cleared),
            after=as_staged(sql, merge.paths),
        )
        keep_gone(lake, sql, wiki, gone, seen=checkpoint.as_of)
