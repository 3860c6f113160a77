"""Applies edit_events to content_history.

Events only say what to look at. The wiki says how it is now, so their order doesn't matter.
"""

import time
from collections.abc import Iterator
from datetime import timedelta
from functools import partial

import pyarrow as pa

from resources.action_api import MAX_LAG_SECONDS, ActionApi
from wikiedits_assets.ingest.crawl.wiki_sample import judge_wiki
from wikiedits_assets.ingest.fetched import Answers, merge_from_api, page_relation, spool_revisions
from wikiedits_assets.ingest.lineage import noting_refusal
from wikiedits_assets.ingest.live.fetch_plan import FetchPlan, next_fetch_plan
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.apis import api_of
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import STRING
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.mediawiki.api.revisions import Fetcher
from wikiedits_assets.tables.content_history.checkpoint import ContentCheckpoint, content_checkpoint
from wikiedits_assets.tables.edit_events.following import events_checkpoint
from wikiedits_assets.times import utc_now

RETRIED_FOR = timedelta(days=7)


def apply_events(pipeline: Pipeline, wiki: str) -> None:
    """Applies the wiki's new events, with a commit for each stretch, so a failure loses little."""
    lake = pipeline.lake
    progress = events_checkpoint(lake).wikis.get(wiki)
    last_batch = progress.batch if progress else 0
    with api_of(lake, wiki) as api:
        checkpoint = content_checkpoint(lake, wiki)
        if wiki in lake.settings.apis and checkpoint and checkpoint.events_applied < last_batch:
            with noting_refusal(lake, wiki, is_build=True):
                judge_wiki(lake, pipeline.duckdb, api, wiki)
        ask = partial(_ask, lake, pipeline.duckdb, api, wiki, last_batch)
        while (after := merge_from_api(pipeline, wiki, ask)) and after.events_applied < last_batch:
            pass


def _ask(
    lake: Lakehouse,
    sql: Session,
    api: ActionApi,
    wiki: str,
    last_batch: int,
    stored: Relation,
    checkpoint: ContentCheckpoint,
) -> Answers:
    plan = next_fetch_plan(lake, sql, wiki, stored, checkpoint, last_batch)
    # A lagging copy of the wiki's database would still show what was just hidden or deleted.
    if wiki not in lake.settings.apis:
        age = max(0, (utc_now() - plan.newest).total_seconds())
        time.sleep(max(0, MAX_LAG_SECONDS - age))

    now, fetcher, whole = utc_now(), Fetcher(api), set[int]()
    paths = spool_revisions(lake, _fetch(sql, stored, fetcher, plan, whole))
    pages = page_relation(sql, fetcher.page_rows())
    checkpoint.events_applied = plan.last_batch
    checkpoint.wanted = {
        revision_id: (page_id, since)
        for revision_id, (page_id, since) in plan.revisions.items()
        if revision_id not in fetcher.fetched
        and page_id not in fetcher.missing_pages
        and now - since < RETRIED_FOR
    }
    return Answers(paths, pages, fetcher.missing_pages | whole, checkpoint)


def _fetch(
    sql: Session, stored: Relation, fetcher: Fetcher, plan: FetchPlan, whole: set[int]
) -> Iterator[pa.Table]:
    """Adds to `whole` the pages of which every revision was fetched."""
    yield from fetcher.revisions(plan.revisions)
    yield from fetcher.latest((), plan.titles)
    # Any other stored page under one of these titles has moved or is gone.
    titles = plan.titles | {page["title"].replace(" ", "_") for page in fetcher.pages.values()}
    rivals = sql.rows(
        "SELECT DISTINCT page_id FROM $stored SEMI JOIN $titles USING (page_title)",
        stored=stored,
        titles=sql.from_arrow(pa.table({"page_title": pa.array(list(titles), STRING)})),
    )
    # A page too new for a lagging database looks deleted, so only an event's word makes it so.
    doubtful = plan.pages | {page_id for (page_id,) in rivals}
    yield from fetcher.latest(doubtful - fetcher.pages.keys())
    fetcher.keeps_stubs = True  # A revision that a whole page comes without is deleted.
    for page_id, page in list(fetcher.pages.items()):
        if {page_id, page["title"].replace(" ", "_")} & plan.rewritten:
            yield from fetcher.whole_page(page_id)
            whole.add(page_id)
