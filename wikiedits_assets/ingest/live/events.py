"""Stores events, live or recorded, and the trending lists that are made from them."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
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
from wikiedits_assets.ingest.live.trending import LiveTrending, after_replay, from_stored_events
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.lakehouse.audit import Finding
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.storage import refuse_damaged
from wikiedits_assets.lakehouse.streaming import compacted
from wikiedits_assets.notices import counted, notices
from wikiedits_assets.redaction.stores import redact_events
from wikiedits_assets.tables.edit_events.batch import EventBatch
from wikiedits_assets.tables.edit_events.following import followed
from wikiedits_assets.tables.edit_events.store import oldest_kept, store
from wikiedits_assets.tables.edit_events.table import EDIT_EVENTS
from wikiedits_assets.tables.trending_pages.lookups import Fetcher
from wikiedits_assets.tables.trending_snapshot.page_views import ViewCache
from wikiedits_assets.tables.trending_snapshot.snapshot import SECONDS_BETWEEN_SNAPSHOTS
from wikiedits_assets.tables.trending_snapshot.table import TRENDING_SNAPSHOT


@dataclass
class Progress:
    """What a run has stored so far, and the check on the lists that it made last."""

    totals: Counter[str] = field(default_factory=Counter)
    ranks: Finding | None = None


def replay(pipeline: Pipeline, paths: Sequence[Path], progress: Progress) -> None:
    """Stores recorded events, and makes the lists. The events before a bad file count.

    The lists are made after a refusal too, so that it fails the run and neither table.
    """
    refusal = None
    try:
        if absent := [path for path in paths if not path.is_file()]:
            raise UserError(f"{absent[0]} is not a file.")
        for batch in chain.from_iterable(map(recorded_batches, paths)):
            _store(pipeline, batch, progress)
    except UserError as error:
        refusal = f"{error}{' No later file was read.' * (len(paths) > 1 and not absent)}"
    if progress.totals["new"] or not refusal:
        _say_totals(progress)
        _note_ranks(progress, after_replay(pipeline.lake, pipeline.duckdb))
    else:
        make_lists(pipeline, progress)
    if refusal:
        raise UserError(refusal)


def follow(
    pipeline: Pipeline,
    stream: EventStream,
    views: ViewCache,
    progress: Progress,
    after_lists: Callable[[], None] = lambda: None,
) -> None:
    """Stores live events and makes lists, until the server's cut or a change of settings."""
    due = float("-inf")
    with Fetcher(pipeline.lake) as fetcher:
        trending = LiveTrending(pipeline.lake, pipeline.duckdb, views, fetcher)
        for batch in _live_batches(pipeline.lake, stream):
            _store(pipeline, batch, progress)
            if time.monotonic() >= due:
                due = time.monotonic() + SECONDS_BETWEEN_SNAPSHOTS - 1
                _note_ranks(progress, trending.update())
                after_lists()
        _say_totals(progress)
        _note_ranks(progress, trending.update())


def make_lists(pipeline: Pipeline, progress: Progress) -> None:
    """Makes the lists from the stored events, and asks no server."""
    pipeline.lake.open_for_writing(TRENDING_SNAPSHOT)
    _note_ranks(progress, from_stored_events(pipeline.lake, pipeline.duckdb))


def compact_events(pipeline: Pipeline) -> None:
    """Joins the small files of edit_events, and drops the events past their retention."""
    lake, sql = pipeline.lake, pipeline.duckdb
    refuse_damaged(lake.open_for_writing(EDIT_EVENTS).damaged(()))
    pipeline.publish("edit_events", lambda: compacted(lake, sql, EDIT_EVENTS, oldest_kept(lake)))


def store_events(lake: Lakehouse, sql: Session, batch: EventBatch) -> int:
    """Stores events, less what their wikis have hidden, and returns how many were new."""
    return store(lake, sql, batch, partial(redact_events, lake, sql))


def _store(pipeline: Pipeline, batch: EventBatch, progress: Progress) -> None:
    new = store_events(pipeline.lake, pipeline.duckdb, batch)
    counts = Counter({"new": new, "already stored": len(batch.rows()) - new})
    progress.totals += batch.skipped + counts


def _note_ranks(progress: Progress, ranks: Finding) -> None:
    progress.ranks = ranks
    if ranks.problem:
        raise UserError(f"{TRENDING_SNAPSHOT.name} was left as it was. {ranks.problem}.")


def _say_totals(progress: Progress) -> None:
    others = "".join(f", {n:,} {kind}" for kind, n in progress.totals.items() if kind != "new")
    notices.info(f"Stored {counted(progress.totals['new'], 'new event')}{others}.")


def _live_batches(lake: Lakehouse, stream: EventStream) -> Iterator[EventBatch]:
    if not followed(lake.settings):
        raise UserError("No wiki is followed. Add one with wikiedits follow.")
    try:
        with lake.lock("follower").acquire(timeout=0):
            sources = sources_for(lake, stream)
            yield from followed_batches(sources, lambda: load_settings(lake.home) != lake.settings)
    except Timeout:
        raise UserError("Another run is already following the stream.") from None
