"""Takes a wiki's log and accounts from its API into the lake."""

import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from sys import maxsize

import pyarrow as pa

from resources.action_api import IDS_PER_REQUEST, ActionApi
from wikiedits_assets.ingest.fetched import Interruption
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.sources.table import sources_of
from wikiedits_assets.inputs.staged.api_tables import ACCOUNTS
from wikiedits_assets.inputs.staged.log import LOG, LogCheckpoint, log_checkpoint
from wikiedits_assets.inputs.staged.upserts import (
    lineage_draft,
    lineage_rows,
    once_each,
    spooled,
    upsert,
)
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.schema import BIGINT
from wikiedits_assets.mediawiki.api import log as api_log
from wikiedits_assets.mediawiki.api.site_info import SiteInfo
from wikiedits_assets.mediawiki.identity import SAME_LOG_ITEM
from wikiedits_assets.mediawiki.logs.changes import rehidden_items
from wikiedits_assets.mediawiki.logs.items import LOG_ITEMS, LogItem, as_arrow
from wikiedits_assets.notices import notices
from wikiedits_assets.redaction.ledger import Arrival, gather_hidden
from wikiedits_assets.redaction.stores import redact_draft
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.history.xml.moves import move_candidates, move_revisions

SECONDS_PER_COMMIT = 60
LATE_ARRIVALS = timedelta(minutes=10)
_MOVES = pa.struct({"log_id": BIGINT, "move_id": BIGINT})
_FEW_ACCOUNTS, _MANY_ACCOUNTS = 1000, 100_000
"""A few are all read each time. Very many are a wiki farm's, of whom most were never here."""


def has_log(api: ActionApi) -> bool:
    return api.offers(
        "logevents", "History gets no moves, deletions or user events, and each build is a pass."
    )


def read_whole_log(pipeline: Pipeline, api: ActionApi, wiki: str, begun: datetime) -> None:
    """For the pass that began at `begun`, unless that has read it already."""
    while (checkpoint := _checkpoint(pipeline, wiki)).last_pass != begun:
        interruption = Interruption()
        paths = spooled(pipeline.lake, interruption.cut_short(_stretch(api, checkpoint)))
        if checkpoint.resume:
            notices.info(f"{wiki}: still reading its log.")
        else:
            checkpoint.last_pass = begun
        _store(pipeline, wiki, paths, checkpoint)
        interruption.raise_if_any()


def read_recent_log(api: ActionApi, since: datetime, last_id: int = maxsize) -> list[LogItem]:
    """Oldest first, from before `since`, and from any item that one after `last_id` has hidden."""
    items, rehidden = list[LogItem](), set[int]()
    for more, _ in api_log.newest_log_items(api) if has_log(api) else ():
        items += more
        rehidden |= rehidden_items(item for item in more if item.id > last_id)
        rehidden -= {item.id for item in more}
        # A reply can be shorter, and has_lost_items would take it for the whole log.
        if len(items) >= api_log.ITEMS_PER_REQUEST and items[-1].time < since and not rehidden:
            break
    return items[::-1]


def store_items(
    pipeline: Pipeline, wiki: str, items: list[LogItem], until: datetime | None = None
) -> None:
    """With `until`, they are all that the stored log lacks before that time."""
    checkpoint = _checkpoint(pipeline, wiki)
    checkpoint.read_until = until or checkpoint.read_until
    _store(pipeline, wiki, spooled(pipeline.lake, [as_arrow(items)]), checkpoint)


def has_lost_items(pipeline: Pipeline, wiki: str, newest: list[LogItem]) -> bool:
    """Whether the wiki's `newest` items lack any that the lake has of their time."""
    lake, sql = pipeline.lake, pipeline.duckdb
    is_all = len(newest) < api_log.ITEMS_PER_REQUEST
    lost = sql.value(
        f"""SELECT count(*) FROM $stored AS old
        ANTI JOIN $items AS new ON {SAME_LOG_ITEM}
        WHERE event_entity IS NOT NULL AND log_dt > $since""",
        stored=lineage_rows(lake, sql, LOG, wiki, sources_of(lake, wiki).lineage),
        items=sql.from_arrow(as_arrow(newest)),
        since=datetime.min if is_all else newest[0].time,
    )
    return bool(lost)


def read_accounts(
    pipeline: Pipeline,
    api: ActionApi,
    wiki: str,
    site: SiteInfo,
    changed: set[str] | None,
    is_restored: bool,
) -> None:
    """Those that the lake lacks, and those with these names. None asks for all."""
    lake, sql = pipeline.lake, pipeline.duckdb
    lineage = sources_of(lake, wiki).lineage
    stored, log = (lineage_rows(lake, sql, table, wiki, lineage) for table in (ACCOUNTS, LOG))
    content = sql.read_parquet(CONTENT_HISTORY.schema, lake.open(CONTENT_HISTORY).paths((wiki,)))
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
    takes_all = takes_all and api.offers("allusers", "Accounts that never acted are unknown.")
    if not (takes_all or api.offers("users", "Groups and registration dates are only as logged.")):
        return
    pieces = api_log.all_accounts(api) if takes_all else api_log.some_accounts(api, ids, names)
    rows = once_each(sql, api_log.ACCOUNT_ROWS, spooled(lake, pieces), "user_id")
    # No wiki deletes an account, so one that has left the list is hidden, or lost with a backup.
    query = """SELECT 'user' AS entity, 'user' AS part, user_id
        FROM $stored ANTI JOIN $rows USING (user_id)"""
    hidings = (
        sql.relation(query, stored=stored, rows=rows) if takes_all and not is_restored else None
    )
    gather_hidden(lake, sql, wiki, Arrival.now({"accounts": rows}, hidings))

    def prepare() -> Draft:
        draft = lineage_draft(lake, ACCOUNTS, wiki, lineage)
        upsert(sql, draft, rows, outdated=str(takes_all or changed is None))
        return draft

    pipeline.publish("accounts", prepare, sql)


def _checkpoint(pipeline: Pipeline, wiki: str) -> LogCheckpoint:
    return log_checkpoint(pipeline.lake, wiki, sources_of(pipeline.lake, wiki).lineage)


def _stretch(api: ActionApi, checkpoint: LogCheckpoint) -> Iterator[pa.Table]:
    deadline = time.monotonic() + SECONDS_PER_COMMIT
    for items, resume in api_log.newest_log_items(api, **checkpoint.resume):
        checkpoint.resume = resume
        yield as_arrow(items)
        if time.monotonic() > deadline:
            return


def _store(pipeline: Pipeline, wiki: str, paths: list[str], checkpoint: LogCheckpoint) -> None:
    lake, sql = pipeline.lake, pipeline.duckdb
    items = once_each(sql, LOG_ITEMS, paths, "log_id")
    hidden = gather_hidden(lake, sql, wiki, Arrival.now({"log": items}))
    content = sql.read_parquet(CONTENT_HISTORY.schema, lake.open(CONTENT_HISTORY).paths((wiki,)))
    # Before 1.43 the API does not say which revision an item repeats, and redaction must know.
    saved_by = move_revisions(sql, move_candidates(sql, items, content), items)
    moves = [(log_id, saved.revision_id) for log_id, saved in saved_by.items()]
    items = sql.relation(
        """SELECT items.* REPLACE (coalesce(revision_id, first_id, move_id) AS revision_id)
        FROM $items AS items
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
        stored = LogCheckpoint.of(draft := lineage_draft(lake, LOG, wiki, checkpoint.lineage))
        if not (stored.is_whole or stored.resume):
            draft.clear()
        upsert(sql, draft, items)
        redact_draft(sql, "log_items", draft, hidden)
        checkpoint.save_in(draft)
        return draft

    pipeline.publish("log_items", prepare, sql)
