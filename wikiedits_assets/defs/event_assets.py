"""The assets edit_events and trending_snapshot, which one run keeps up together."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

import dagster as dg
from filelock import Timeout
from pydantic import Field

from resources.errors import UserError
from resources.event_stream import EventStream, RefusedError
from resources.settings import load_settings
from wikiedits_assets.defs.resources import Engine, Lake, Stream, Views
from wikiedits_assets.defs.table_assets import Results, check_results, check_specs, table_spec
from wikiedits_assets.ingest.follower import followed_batches
from wikiedits_assets.ingest.recordings import recorded_batches
from wikiedits_assets.ingest.sources import sources_for
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.notices import counted, notices
from wikiedits_assets.tables.edit_events.batch import EventBatch
from wikiedits_assets.tables.edit_events.following import followed
from wikiedits_assets.tables.edit_events.store import store
from wikiedits_assets.tables.edit_events.table import EDIT_EVENTS
from wikiedits_assets.tables.trending_snapshot.page_views import ViewCache
from wikiedits_assets.tables.trending_snapshot.snapshot import (
    RANKS,
    SECONDS_BETWEEN_SNAPSHOTS,
    take_snapshot,
)
from wikiedits_assets.tables.trending_snapshot.table import TRENDING_SNAPSHOT

REFUSED_TAG = "wikiedits/refused"


class EventSource(dg.Config):
    recordings: list[str] = Field(default=[], description="Files to replay. Empty: follow live.")


@dg.multi_asset(
    specs=[
        table_spec("edit_events", EDIT_EVENTS, group="live"),
        table_spec("trending_snapshot", TRENDING_SNAPSHOT, group="live", deps=["edit_events"]),
    ],
    check_specs=check_specs("trending_snapshot", [RANKS]),
)
def events(
    context: dg.AssetExecutionContext,
    config: EventSource,
    lake: Lake,
    engine: Engine,
    event_stream: Stream,
    pageviews: Views,
) -> Results:
    totals: Counter[str] = Counter()
    last_snapshot = float("-inf")
    with ExitStack() as stack:
        sql = stack.enter_context(engine.session())
        if config.recordings:
            paths = map(Path, config.recordings)
            batches: Iterator[EventBatch] = chain.from_iterable(map(recorded_batches, paths))
            views = None
        else:
            batches = _live_batches(context, lake, event_stream)
            views = stack.enter_context(ViewCache(pageviews))
        for batch in batches:
            new = store(lake, sql, batch)
            totals += batch.skipped + Counter(
                {"new": new, "already stored": len(batch.rows()) - new}
            )
            is_due = time.monotonic() - last_snapshot >= SECONDS_BETWEEN_SNAPSHOTS - 1
            if is_due and not config.recordings:
                last_snapshot = time.monotonic()
                ranks = take_snapshot(lake, sql, views)
                # A step can yield each result only once.
                for key in context.selected_asset_keys if not ranks.problem else ():
                    context.log_event(dg.AssetMaterialization(key))
        ranks = take_snapshot(lake, sql, views)
    others = "".join(f", {count:,} {kind}" for kind, count in totals.items() if kind != "new")
    notices.info(f"Stored {counted(totals['new'], 'new event')}{others}.")
    rows = {
        t: {"dagster/row_count": lake.open(t).row_count()} for t in (EDIT_EVENTS, TRENDING_SNAPSHOT)
    }
    yield dg.MaterializeResult(asset_key="edit_events", metadata={**totals, **rows[EDIT_EVENTS]})
    if not ranks.problem:
        yield dg.MaterializeResult(asset_key="trending_snapshot", metadata=rows[TRENDING_SNAPSHOT])
    yield from check_results(context, [ranks])
    if ranks.problem:
        raise dg.Failure(f"{TRENDING_SNAPSHOT.name} was left as it was. {ranks.problem}.")


def _live_batches(
    context: dg.AssetExecutionContext, lake: Lakehouse, stream: EventStream
) -> Iterator[EventBatch]:
    if not followed(lake.settings):
        raise UserError("No wiki is followed. Add one with wikiedits follow.")
    try:
        with lake.lock("follower").acquire(timeout=0):
            sources = sources_for(lake, stream)
            yield from followed_batches(sources, lambda: load_settings(lake.home) != lake.settings)
    except Timeout:
        raise UserError("Another run is already following the stream.") from None
    except RefusedError:
        context.instance.add_run_tags(context.run.run_id, {REFUSED_TAG: "true"})
        raise
