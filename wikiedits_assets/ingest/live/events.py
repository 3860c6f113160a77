"""Stores events, live or recorded, and the tables that are made from them."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

from filelock import Timeout

from resources.errors import UserError
from resources.event_stream import EventStream
from resources.settings import load_settings
from wikiedits_assets.ingest.live.follower import followed_batches
from wikiedits_assets.ingest.live.polling import sources_for
from wikiedits_assets.ingest.live.recordings import recorded_batches
from wikiedits_assets.ingest.live.trending import LiveTrending, after_replay
from wikiedits_assets.ingest.pipeline import Pipeline, Result
from wikiedits_assets.lakehouse.audit import Finding
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.streaming import expire_quickly
from wikiedits_assets.notices import counted, notices
from wikiedits_assets.redaction.stores import redact_events
from wikiedits_assets.tables.edit_events.batch import EventBatch
from wikiedits_assets.tables.edit_events.following import followed
from wikiedits_assets.tables.edit_events.store import store
from wikiedits_assets.tables.edit_hourly_live.counts import draft_live_counts
from wikiedits_assets.tables.edit_hourly_live.table import EDIT_HOURLY_LIVE
from wikiedits_assets.tables.trending_pages.lookups import Fetcher
from wikiedits_assets.tables.trending_snapshot.page_views import ViewCache
from wikiedits_assets.tables.trending_snapshot.snapshot import SECONDS_BETWEEN_SNAPSHOTS
from wikiedits_assets.tables.trending_snapshot.table import TRENDING_SNAPSHOT


def replay(pipeline: Pipeline, paths: Sequence[Path]) -> None:
    if absent := [path for path in paths if not path.is_file()]:
        raise UserError(f"{absent[0]} is not a file.")
    errors: list[UserError] = []
    batches = _until_refused(chain.from_iterable(map(recorded_batches, paths)), errors)
    totals = _store_all(pipeline, batches, lambda: None)
    if totals["new"] or not errors:
        _report(pipeline, totals, after_replay(pipeline.lake, pipeline.duckdb))
        refresh_live_counts(pipeline)
    if errors:
        raise UserError(f"{errors[0]}{' No later file was read.' * (len(paths) > 1)}")


def _until_refused(batches: Iterator[EventBatch], errors: list[UserError]) -> Iterator[EventBatch]:
    """So that the events before a bad file are reported and counted."""
    try:
        yield from batches
    except UserError as error:
        errors.append(error)


def follow(pipeline: Pipeline, stream: EventStream, views: ViewCache) -> None:
    """Until the server cuts the connection, or the settings change."""
    last_lists = float("-inf")

    def publish_when_due() -> None:
        nonlocal last_lists
        if time.monotonic() - last_lists >= SECONDS_BETWEEN_SNAPSHOTS - 1:
            last_lists = time.monotonic()
            _report(pipeline, Counter(), trending.update())

    with Fetcher(pipeline.lake) as fetcher:
        trending = LiveTrending(pipeline.lake, pipeline.duckdb, views, fetcher)
        totals = _store_all(pipeline, _live_batches(pipeline.lake, stream), publish_when_due)
        _report(pipeline, totals, trending.update())


def _report(pipeline: Pipeline, totals: Counter[str], ranks: Finding) -> None:
    pipeline.on_result(Result("edit_events", (), report=dict(totals)))
    pipeline.on_result(Result("trending_snapshot", (), [ranks], is_published=not ranks.problem))
    if ranks.problem:
        raise UserError(f"{TRENDING_SNAPSHOT.name} was left as it was. {ranks.problem}.")


def refresh_live_counts(pipeline: Pipeline) -> None:
    prepare = partial(draft_live_counts, pipeline.lake, pipeline.duckdb)
    pipeline.publish("edit_hourly_live", prepare, pipeline.duckdb)
    expire_quickly(pipeline.lake, EDIT_HOURLY_LIVE, snapshots_kept=4)


def store_events(lake: Lakehouse, sql: Session, batch: EventBatch) -> int:
    """Less what their wikis have hidden. Returns how many were new."""
    return store(lake, sql, batch, partial(redact_events, lake, sql))


def _store_all(
    pipeline: Pipeline, batches: Iterable[EventBatch], after_each: Callable[[], None]
) -> Counter[str]:
    lake, sql, totals = pipeline.lake, pipeline.duckdb, Counter[str]()
    for batch in batches:
        new = store_events(lake, sql, batch)
        totals += batch.skipped + Counter({"new": new, "already stored": len(batch.rows()) - new})
        after_each()
    others = "".join(f", {count:,} {kind}" for kind, count in totals.items() if kind != "new")
    notices.info(f"Stored {counted(totals['new'], 'new event')}{others}.")
    return totals


def _live_batches(lake: Lakehouse, stream: EventStream) -> Iterator[EventBatch]:
    if not followed(lake.settings):
        raise UserError("No wiki is followed. Add one with wikiedits follow.")
    try:
        with lake.lock("follower").acquire(timeout=0):
            sources = sources_for(lake, stream)
            yield from followed_batches(sources, lambda: load_settings(lake.home) != lake.settings)
    except Timeout:
        raise UserError("Another run is already following the stream.") from None
