"""Applies edit_events to content_history.

Events only say what to look at. The wiki says how it is now, so their order doesn't matter.
"""

import time
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from uuid import uuid4

import pyarrow as pa

from resources.action_api import MAX_LAG_SECONDS, ActionApi
from wikiedits_assets.ingest.fetch_plan import FetchPlan, next_fetch_plan
from wikiedits_assets.inputs.apis import api_of
from wikiedits_assets.lakehouse.audit import Outcome, write_audit_publish
from wikiedits_assets.lakehouse.duckdb_session import Session
from wikiedits_assets.lakehouse.expiry import expire, replaced_before
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.parquet import write_parquet
from wikiedits_assets.lakehouse.schema import BIGINT, STRING
from wikiedits_assets.mediawiki.api_revisions import Fetcher
from wikiedits_assets.mediawiki.xml_reader import REVISIONS, TEXT_ROW_GROUP_BYTES
from wikiedits_assets.tables.content_history.merge import Merge
from wikiedits_assets.tables.content_history.merge_dumps import (
    PAGE_COLUMNS,
    audit_content_history,
    merge_rows,
    name_sides,
)
from wikiedits_assets.tables.content_history.merge_policy import ContentCheckpoint
from wikiedits_assets.tables.content_history.table import CONTENT_CURRENT, CONTENT_HISTORY
from wikiedits_assets.tables.edit_events.following import events_checkpoint
from wikiedits_assets.times import FIRST_WIKI_EDIT, utc_now

RETRIED_FOR = timedelta(days=7)
REPLACED_FILES_KEPT = timedelta(hours=3)
"""An hour's edits touch most files, so maintenance's week would keep 168 copies of a wiki."""


def apply_events(lake: Lakehouse, sql: Session, wiki: str) -> Iterator[Outcome]:
    """A commit for each stretch of events, so that a failure loses little."""
    for table in (CONTENT_HISTORY, CONTENT_CURRENT):
        expire(lake, table, replaced_before(utc_now() - REPLACED_FILES_KEPT), FIRST_WIKI_EDIT)
    progress = events_checkpoint(lake).wikis.get(wiki)
    last_batch = progress.batch if progress else 0
    with api_of(lake, wiki) as api:
        prepare = partial(_draft, lake, sql, api, wiki, last_batch)
        audit = partial(audit_content_history, sql)
        while outcome := write_audit_publish(prepare, audit):
            yield outcome
            checkpoint = ContentCheckpoint.of(outcome.draft)
            if outcome.blockers or not checkpoint or checkpoint.events_applied >= last_batch:
                return


def _draft(
    lake: Lakehouse, sql: Session, api: ActionApi, wiki: str, last_batch: int
) -> Merge | None:
    merge = Merge(lake.open(CONTENT_HISTORY), (wiki,))
    if (checkpoint := ContentCheckpoint.of(merge)) is None:
        return None
    stored = merge.paths
    sql.register_parquet("all_stored", CONTENT_HISTORY.schema, stored)
    plan = next_fetch_plan(lake, sql, wiki, checkpoint, last_batch)
    # A lagging copy of the wiki's database would still show what was just hidden or deleted.
    if wiki not in lake.settings.apis:
        age = max(0, (utc_now() - plan.newest).total_seconds())
        time.sleep(max(0, MAX_LAG_SECONDS - age))

    now, fetcher, whole = utc_now(), Fetcher(api), set[int]()
    staged = write_parquet(
        _fetch(sql, fetcher, plan, whole),
        lake.storage,
        f"{sql.new_folder(lake)}/{uuid4().hex}",
        row_group_bytes=TEXT_ROW_GROUP_BYTES,
        row_groups_per_file=8,
        repetitive=(),
        with_bounds=(),
    )
    page_schema = pa.schema([REVISIONS.field(name) for name in PAGE_COLUMNS])
    sql.register_arrow("source_pages", pa.Table.from_pylist(fetcher.page_rows(), page_schema))
    sql.register_arrow("cleared_pages", _ids(fetcher.missing_pages | whole))
    name_sides(sql, stored, staged, deep=False, only_named=True)
    merge_rows(lake, sql, merge, stored, staged, as_of=now)

    checkpoint.events_applied = plan.last_batch
    checkpoint.wanted = {
        revision_id: (page_id, since)
        for revision_id, (page_id, since) in plan.revisions.items()
        if revision_id not in fetcher.fetched
        and page_id not in fetcher.missing_pages
        and now - since < RETRIED_FOR
    }
    merge.checkpoint = checkpoint.model_dump_json()
    return merge


def _ids(page_ids: set[int]) -> pa.Table:
    return pa.table({"page_id": pa.array(list(page_ids), BIGINT)})


def _fetch(sql: Session, fetcher: Fetcher, plan: FetchPlan, whole: set[int]) -> Iterator[pa.Table]:
    """Adds to `whole` the pages of which every revision was fetched."""
    yield from fetcher.revisions(plan.revisions)
    yield from fetcher.latest((), plan.titles)
    # Any other stored page under one of these titles has moved or is gone.
    titles = plan.titles | {page["title"].replace(" ", "_") for page in fetcher.pages.values()}
    sql.register_arrow("titles", pa.table({"page_title": pa.array(list(titles), STRING)}))
    rivals = sql.rows("SELECT DISTINCT page_id FROM all_stored SEMI JOIN titles USING (page_title)")
    # A page too new for a lagging database looks deleted, so only an event's word makes it so.
    doubtful = plan.pages | {page_id for (page_id,) in rivals}
    yield from fetcher.latest(doubtful - fetcher.pages.keys())
    for page_id, page in list(fetcher.pages.items()):
        if {page_id, page["title"].replace(" ", "_")} & plan.rewritten:
            yield from fetcher.whole_page(page_id)
            whole.add(page_id)
