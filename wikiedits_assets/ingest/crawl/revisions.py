"""Takes a wiki's revisions and their tags from its API into content_history."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial

import pyarrow as pa

from resources.action_api import ActionApi, Json
from wikiedits_assets.ingest.crawl.comparison import Comparison
from wikiedits_assets.ingest.fetched import (
    Answers,
    Interruption,
    merge_from_api,
    page_relation,
    spool_revisions,
)
from wikiedits_assets.ingest.lineage import revision_overlap
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.staged.api_tables import REVISION_TAGS
from wikiedits_assets.inputs.staged.upserts import lineage_draft, upsert
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.schema import STRINGS
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.mediawiki.api.revisions import Fetcher
from wikiedits_assets.mediawiki.api.site_info import SiteInfo
from wikiedits_assets.mediawiki.logs.changes import LoggedChanges
from wikiedits_assets.notices import count_progress, counted, notices
from wikiedits_assets.tables.content_history.checkpoint import ContentCheckpoint, Crawl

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
    lineage: int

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
        first = ContentCheckpoint(as_of=crawl.begun, lineage=self.lineage)
        ask = partial(self._ask, crawl, fetch, interruption := Interruption())
        after = merge_from_api(self.pipeline, self.wiki, ask, first)
        interruption.raise_if_any()
        assert after
        assert after.crawl
        return after.crawl

    def _ask(
        self,
        start: Crawl,
        fetch: Fetch,
        interruption: Interruption,
        stored: Relation,
        checkpoint: ContentCheckpoint,
    ) -> Answers:
        lake, sql, crawl = self.pipeline.lake, self.pipeline.duckdb, start.model_copy()
        comparison = Comparison(sql, stored, fetcher := Fetcher(self.api, keeps_stubs=True))
        pages: list[Json] = []

        def pieces() -> Iterator[pa.Table]:
            yield from fetch(comparison, crawl)
            pages.extend(comparison.page_rows())

        paths = spool_revisions(lake, interruption.cut_short(pieces()))
        if revision_overlap(sql, sql.from_arrow(fetcher.seen(fetcher.tags)), stored).contradicted:
            checkpoint = note_restored(self.wiki, self.site, checkpoint)
        # First, as the checkpoint vouches for them.
        self.pipeline.publish("revision_tags", partial(self._draft_tags, fetcher), sql)
        if interruption.error:
            # The rows are kept, but the comparison is unfinished and may delete nothing.
            checkpoint.crawl = start.model_copy()
            if comparison.safe:
                checkpoint.crawl.reached, checkpoint.crawl.resume = comparison.safe
                checkpoint.crawl.listed = crawl.listed
            return Answers(paths, page_relation(sql, fetcher.described_pages()), (), checkpoint)
        crawl.last_revision_id = max([crawl.last_revision_id, *fetcher.tags])
        checkpoint.crawl, cleared = crawl, fetcher.missing_pages | comparison.whole
        return Answers(paths, page_relation(sql, pages), cleared, checkpoint)

    def _draft_tags(self, fetcher: Fetcher) -> Draft:
        lake, sql = self.pipeline.lake, self.pipeline.duckdb
        tags = pa.array(map(sorted, fetcher.tags.values()), STRINGS)
        rows = fetcher.seen(fetcher.tags).append_column("revision_tags", tags)
        draft = lineage_draft(lake, REVISION_TAGS, self.wiki, self.lineage)
        upsert(sql, draft, sql.from_arrow(rows))
        return draft


def note_restored(wiki: str, site: SiteInfo, checkpoint: ContentCheckpoint) -> ContentCheckpoint:
    if checkpoint.restored <= checkpoint.as_of:
        notices.warning(
            f"{wiki} has lost edits or log items, or has others under their ids, as after a "
            "restore from a backup. The lake takes the wiki's word, and earlier snapshots stay."
        )
    return checkpoint.restored_at(site.now)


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
