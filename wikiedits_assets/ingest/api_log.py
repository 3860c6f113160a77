"""Takes a wiki's log and accounts from its API into the lake."""

import time
from collections.abc import Iterator
from datetime import datetime

import pyarrow as pa

from resources.action_api import IDS_PER_REQUEST, ActionApi
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.api_tables import ACCOUNTS
from wikiedits_assets.inputs.log_table import LOG, LogCheckpoint, add_items, log_checkpoint
from wikiedits_assets.inputs.upserts import spooled, upsert
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.schema import BIGINT
from wikiedits_assets.mediawiki import api_log
from wikiedits_assets.mediawiki.log_changes import rehidden_items
from wikiedits_assets.mediawiki.log_items import LOG_ITEMS, LogItem, as_arrow
from wikiedits_assets.mediawiki.site_info import SiteInfo
from wikiedits_assets.notices import notices
from wikiedits_assets.redaction.stores import redact_dump
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.discovery import declarations
from wikiedits_assets.tables.history.moves import move_revisions

SECONDS_PER_COMMIT = 60
_MOVES = pa.struct({"log_id": BIGINT, "move_id": BIGINT})
_FEW_ACCOUNTS, _MANY_ACCOUNTS = 1000, 100_000
"""A few are all read each time. Very many are a wiki farm's, of whom most were never here."""


def read_whole_log(pipeline: Pipeline, api: ActionApi, wiki: str, begun: datetime) -> None:
    """For the pass that began at `begun`, unless that has read it already."""
    while (checkpoint := log_checkpoint(pipeline.lake, wiki)).last_pass != begun:
        paths = spooled(pipeline.lake, _stretch(api, checkpoint))
        if checkpoint.resume:
            notices.info(f"{wiki}: still reading its log.")
        else:
            checkpoint.generation += not checkpoint.last_pass
            checkpoint.is_whole, checkpoint.last_pass = True, begun
        _store(pipeline, wiki, paths, checkpoint)


def read_recent_log(api: ActionApi, since: datetime, last_id: int) -> list[LogItem]:
    """Oldest first, from before `since`, and from any item that one after `last_id` has hidden."""
    items, rehidden = list[LogItem](), set[int]()
    for more, _ in api_log.newest_log_items(api):
        items += more
        rehidden |= rehidden_items(item for item in more if item.id > last_id)
        rehidden -= {item.id for item in more}
        if items and items[-1].time < since and not rehidden:
            break
    return items[::-1]


def store_items(pipeline: Pipeline, wiki: str, items: list[LogItem]) -> None:
    paths = spooled(pipeline.lake, [as_arrow(items)])
    _store(pipeline, wiki, paths, log_checkpoint(pipeline.lake, wiki))


def read_accounts(
    pipeline: Pipeline, api: ActionApi, wiki: str, site: SiteInfo, changed: set[str] | None
) -> None:
    """Those that the lake lacks, and those with these names. None asks for all."""
    lake, sql = pipeline.lake, pipeline.duckdb
    stored, content, log = (
        sql.read_parquet(table.schema, lake.open(table).paths((wiki,)))
        for table in (ACCOUNTS, CONTENT_HISTORY, LOG)
    )
    found = sql.rows(
        f"""SELECT DISTINCT user_id FROM (
            SELECT user_id FROM $content UNION ALL SELECT actor_id FROM $log
        ) {"" if changed is None else "ANTI JOIN $stored USING (user_id)"} WHERE user_id > 0""",
        stored=stored,
        content=content,
        log=log,
    )
    ids, names = {user_id for (user_id,) in found}, changed or set()
    is_cheaper = site.accounts / api_log.ITEMS_PER_REQUEST < len(ids | names) / IDS_PER_REQUEST
    takes_all = is_cheaper or site.accounts <= (
        _MANY_ACCOUNTS if changed is None else _FEW_ACCOUNTS
    )
    pieces = api_log.all_accounts(api) if takes_all else api_log.some_accounts(api, ids, names)
    rows = sql.read_parquet(api_log.ACCOUNT_ROWS, spooled(lake, pieces))

    def prepare() -> Draft:
        draft = Draft(lake.open(ACCOUNTS), (wiki,))
        upsert(sql, draft, rows, outdated=str(takes_all or changed is None))
        return draft

    pipeline.publish("accounts", prepare, sql)


def _stretch(api: ActionApi, checkpoint: LogCheckpoint) -> Iterator[pa.Table]:
    deadline = time.monotonic() + SECONDS_PER_COMMIT
    for items, resume in api_log.newest_log_items(api, **checkpoint.resume):
        checkpoint.resume = resume
        yield as_arrow(items)
        if time.monotonic() > deadline:
            return


def _store(pipeline: Pipeline, wiki: str, paths: list[str], checkpoint: LogCheckpoint) -> None:
    lake, sql = pipeline.lake, pipeline.duckdb
    items = sql.read_parquet(LOG_ITEMS, paths)
    content = sql.read_parquet(CONTENT_HISTORY.schema, lake.open(CONTENT_HISTORY).paths((wiki,)))
    # The API does not say which revision an item repeats, and redaction must know.
    moves = [(n, saved.revision_id) for n, saved in move_revisions(sql, items, content).items()]
    items = sql.relation(
        """SELECT items.* REPLACE (coalesce(first_id, move_id) AS revision_id) FROM $items AS items
        LEFT JOIN (
            SELECT page_id, revision_dt, min(revision_id) AS first_id FROM $content GROUP BY ALL
        ) AS created ON subject_id = created.page_id AND log_dt = revision_dt
            AND event_entity = 'page' AND event_type = 'create'
        LEFT JOIN $moves AS moves USING (log_id)""",
        items=items,
        content=content,
        moves=sql.from_arrow(pa.table(pa.array(moves, _MOVES))),
    )

    def prepare() -> Draft:
        draft = Draft(lake.open(LOG), (wiki,))
        add_items(sql, draft, checkpoint, items)
        redact_dump(lake, sql, declarations()["log_items"], draft)
        return draft

    pipeline.publish("log_items", prepare, sql)
