"""Takes a wiki's revisions and their tags from its API into content_history."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial

import pyarrow as pa

from resources.action_api import ActionApi
from wikiedits_assets.ingest.comparison import Comparison
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.api_tables import REVISION_TAGS, tag_rows
from wikiedits_assets.inputs.upserts import spooled, upsert
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.schema import BIGINT
from wikiedits_assets.mediawiki.api_revisions import Fetcher
from wikiedits_assets.mediawiki.log_changes import LoggedChanges
from wikiedits_assets.mediawiki.origin import Span
from wikiedits_assets.mediawiki.site_info import SiteInfo
from wikiedits_assets.mediawiki.xml_reader import REVISIONS, TEXT_ROW_GROUP_BYTES
from wikiedits_assets.notices import count_progress, counted, notices
from wikiedits_assets.tables.content_history.checkpoint import ContentCheckpoint, Crawl
from wikiedits_assets.tables.content_history.merge import PAGE_COLUMNS, Merge, Source, merge_source
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.times import utc_now

SECONDS_PER_COMMIT = 60
REVISIONS_PER_COMMIT = 20_000

Fetch = Callable[[Comparison, Crawl], Iterator[pa.Table]]
"""Gives rows to merge, and moves the crawl on."""


@dataclass
class RevisionReader:
    pipeline: Pipeline
    api: ActionApi
    wiki: str
    site: SiteInfo

    def finish_pass(self, crawl: Crawl) -> Crawl:
        """A commit for each stretch, so that a kill loses little."""
        with count_progress(self.wiki, "revisions", self.site.edits, crawl.listed) as bar:
            while crawl.reached != Crawl.FIRST:
                crawl = self._merge(crawl, partial(_stretch, bar.update))
                if crawl.resume:
                    notices.info(
                        f"{self.wiki}: {counted(crawl.listed, 'revision')} of about "
                        f"{self.site.edits:,}, back to {crawl.reached[0]:%Y-%m-%d}."
                    )
        return crawl

    def read_changes(self, crawl: Crawl, since: datetime, logged: LoggedChanges) -> Crawl:
        def fetch(comparison: Comparison, crawl: Crawl) -> Iterator[pa.Table]:
            yield from comparison.changes(self.site, since, crawl.last_revision_id, logged)

        return self._merge(crawl, fetch)

    def _merge(self, crawl: Crawl, fetch: Fetch) -> Crawl:
        pipeline = self.pipeline
        prepare = partial(self._draft, crawl, fetch)
        draft = pipeline.publish("content_history", prepare, pipeline.duckdb)
        checkpoint = draft and ContentCheckpoint.of(draft)
        assert checkpoint
        assert checkpoint.crawl
        return checkpoint.crawl

    def _draft(self, crawl: Crawl, fetch: Fetch) -> Merge:
        lake, sql, crawl, now = (
            self.pipeline.lake,
            self.pipeline.duckdb,
            crawl.model_copy(),
            utc_now(),
        )
        merge = Merge(lake.open(CONTENT_HISTORY), (self.wiki,))
        merge.removed.update(merge.stored.damaged(merge.partition))
        fetcher = Fetcher(self.api, keeps_stubs=True)
        comparison = Comparison(sql, sql.read_parquet(CONTENT_HISTORY.schema, merge.paths), fetcher)
        paths = spooled(lake, fetch(comparison, crawl), TEXT_ROW_GROUP_BYTES)
        page_schema = pa.schema([REVISIONS.field(name) for name in PAGE_COLUMNS])
        pages = sql.from_arrow(pa.Table.from_pylist(comparison.page_rows(), page_schema))
        cleared = pa.table({"page_id": pa.array(fetcher.missing_pages | comparison.whole, BIGINT)})
        merge_source(sql, merge, Source(paths, pages, sql.from_arrow(cleared), now, is_small=True))
        # First, as the checkpoint below vouches for them.
        self.pipeline.publish("revision_tags", partial(self._draft_tags, fetcher.tags), sql)

        crawl.last_revision_id = max([crawl.last_revision_id, *fetcher.tags])
        checkpoint = ContentCheckpoint.of(merge) or ContentCheckpoint(
            as_of=crawl.begun, made=Span(), merged_at=now, merged=[], considered=[]
        )
        checkpoint.crawl = crawl
        checkpoint.save_in(merge)
        return merge

    def _draft_tags(self, tags: dict[int, list[str]]) -> Draft:
        draft, sql = (
            Draft(self.pipeline.lake.open(REVISION_TAGS), (self.wiki,)),
            self.pipeline.duckdb,
        )
        upsert(sql, draft, sql.from_arrow(tag_rows(tags)))
        return draft


def _stretch(
    show: Callable[[int], object], comparison: Comparison, crawl: Crawl
) -> Iterator[pa.Table]:
    deadline, seen = time.monotonic() + SECONDS_PER_COMMIT, comparison.fetcher.tags
    comparison.reached, comparison.resume, before = crawl.reached, crawl.resume, crawl.listed

    def is_enough() -> bool:
        return time.monotonic() > deadline or len(seen) >= REVISIONS_PER_COMMIT

    for rows in comparison.stretch(crawl.with_text, is_enough):
        show(before + len(seen) - crawl.listed)
        crawl.listed = before + len(seen)
        yield rows
    crawl.reached, crawl.resume = comparison.reached, comparison.resume
