"""Merges what a wiki's API says into content_history: for a crawl, for events and for gaps."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass

import pyarrow as pa

from resources.action_api import Json
from resources.errors import UserError
from wikiedits_assets.ingest.lineage import as_staged
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.staged.upserts import spooled
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.parquet import LARGE_ROW_GROUP_BYTES
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.mediawiki.xml.reader import REVISIONS
from wikiedits_assets.tables.content_history.checkpoint import ContentCheckpoint
from wikiedits_assets.tables.content_history.merge import Merge, merge_fetched
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.deleted_revisions.store import keep_gone
from wikiedits_assets.tables.history.xml.draft import has_tsv

_PAGE = pa.schema(
    map(REVISIONS.field, ("page_id", "page_namespace_id", "page_title", "page_redirect_target"))
)


@dataclass(frozen=True)
class Answers:
    paths: list[str]
    """Files of revisions."""
    pages: Relation
    cleared: Collection[int]
    """The pages that keep only the revisions in `paths`."""
    checkpoint: ContentCheckpoint


@dataclass
class Interruption:
    """Holds back the error that ends a reading, so that what came before it can be committed."""

    error: UserError | None = None

    def cut_short(self, pieces: Iterable[pa.Table]) -> Iterator[pa.Table]:
        """Yields the pieces until one fails. If the first does, there is nothing to save."""
        has_any, self.error = False, None
        try:
            for piece in pieces:
                has_any = True
                yield piece
        except UserError as error:
            if not has_any:
                raise
            self.error = error

    def raise_if_any(self) -> None:
        if self.error:
            raise self.error


def merge_from_api(
    pipeline: Pipeline,
    wiki: str,
    ask: Callable[[Relation, ContentCheckpoint], Answers],
    first: ContentCheckpoint | None = None,
) -> ContentCheckpoint | None:
    """Commits what `ask` fetches, given the stored rows and checkpoint, and returns the new one.

    `first` is given by a crawl, which can fill an empty table and replace a damaged file.
    """
    lake, sql = pipeline.lake, pipeline.duckdb

    def prepare() -> Merge | None:
        merge = Merge(lake.open(CONTENT_HISTORY), (wiki,))
        if not (checkpoint := ContentCheckpoint.of(merge) or (first and first.model_copy())):
            return None
        merge.removed.update(merge.stored.damaged(merge.partition) if first else ())
        before, seen = merge.paths, checkpoint.as_of
        answers = ask(sql.read_parquet(CONTENT_HISTORY.schema, before), checkpoint)
        merge_fetched(sql, merge, answers.paths, answers.pages, answers.cleared)
        if merge.report["deletes"] and (wiki in lake.settings.apis or not has_tsv(lake, wiki)):
            gone = sql.relation(
                """FROM $before SEMI JOIN $cleared USING (page_id)
                ANTI JOIN $after USING (page_id) ANTI JOIN $after USING (revision_id)""",
                before=as_staged(sql, before),
                cleared=sql.ids("page_id", answers.cleared),
                after=as_staged(sql, merge.paths),
            )
            keep_gone(lake, sql, wiki, gone, seen=seen)  # For history, which keeps deleted edits.
        answers.checkpoint.save_in(merge)
        return merge

    draft = pipeline.publish("content_history", prepare, sql)
    return ContentCheckpoint.of(draft) if draft else None


def spool_revisions(lake: Lakehouse, pieces: Iterable[pa.Table]) -> list[str]:
    return spooled(lake, pieces, LARGE_ROW_GROUP_BYTES)


def page_relation(sql: Session, pages: list[Json]) -> Relation:
    return sql.from_arrow(pa.Table.from_pylist(pages, _PAGE))
