"""The streaming asset, which stores edit_events and makes trending_snapshot's lists from them."""

import dagster as dg
from pydantic import Field

from resources.event_stream import EventStream
from resources.pageviews import Pageviews
from resources.settings import load_settings
from wikiedits_assets.defs.assets.results import check_results, log_checks, metadata_of
from wikiedits_assets.defs.assets.specs import asset_spec, check_specs
from wikiedits_assets.defs.assets.table_asset import Results
from wikiedits_assets.defs.resources import DuckDB, Lake
from wikiedits_assets.defs.steps import absolute_paths, observe, pipeline_for
from wikiedits_assets.ingest.live import events as live
from wikiedits_assets.ingest.pipeline import Pipeline, Result
from wikiedits_assets.lakehouse.audit import Check, Finding
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.notices import in_words
from wikiedits_assets.tables.discovery import declarations
from wikiedits_assets.tables.edit_events.following import (
    events_checkpoint,
    is_stale,
    lags,
    problems,
)
from wikiedits_assets.tables.trending_snapshot.page_views import ViewCache

EVENTS, LISTS = "edit_events", "trending_snapshot"
STREAM_LAG = Check(
    "stream_lag", "Each followed wiki's last event is under five minutes old.", blocking=False
)


class EventSource(dg.Config):
    follow: bool = Field(default=False, description="Read the live stream for about 15 minutes.")
    recordings: list[str] | None = Field(
        default=None, description="Absolute paths of recorded events to store."
    )


@dg.multi_asset(
    specs=[asset_spec(declarations()[EVENTS]), asset_spec(declarations()[LISTS])],
    check_specs=check_specs(declarations()[LISTS], STREAM_LAG),
    can_subset=True,
)
def events(
    context: dg.AssetExecutionContext, config: EventSource, lake: Lake, duckdb: DuckDB
) -> Results:
    """Stores live or recorded events, and makes lists. With neither, it uses the stored events."""
    progress, selected = live.Progress(), {key.path[0] for key in context.selected_asset_keys}
    failure = None
    try:
        with pipeline_for(context, lake, duckdb) as pipeline:
            _run(context, config, pipeline, progress, selected)
    except dg.Failure as error:
        if not progress.ranks:
            raise
        failure = error  # What was stored before it is still reported.
    if EVENTS in selected:
        yield _materialized(lake, Result(EVENTS, (), report=dict(progress.totals)), [])
    checks = check_results(context, LISTS, _findings(lake, progress))
    if LISTS in selected and not (progress.ranks and progress.ranks.problem):
        yield _materialized(lake, Result(LISTS, ()), checks)
    else:
        yield from checks
    if failure:
        raise failure


def stream_lag(lake: Lakehouse) -> Finding:
    """Finds the followed wikis that are behind, and says why where that is known."""
    settings, checkpoint = load_settings(lake.home), events_checkpoint(lake)
    causes = problems(settings, checkpoint)
    behind = [
        f"{wiki}: {'no event yet' if lag is None else in_words(lag) + ' behind'}. "
        + causes.get(wiki, "")
        for wiki, lag in lags(settings, checkpoint).items()
        if is_stale(lag)
    ]
    return Finding(STREAM_LAG, " ".join(behind).strip() or None)


def _run(
    context: dg.AssetExecutionContext,
    config: EventSource,
    pipeline: Pipeline,
    progress: live.Progress,
    selected: set[str],
) -> None:
    lake = pipeline.lake

    def report() -> None:
        observe(context, lake, EVENTS, **progress.totals)
        observe(context, lake, LISTS)
        log_checks(context, Result(LISTS, (), _findings(lake, progress)))

    if config.follow:
        with ViewCache(Pageviews(lake.settings)) as views:
            live.follow(pipeline, EventStream(lake.settings), views, progress, report)
    elif config.recordings is not None:
        live.replay(pipeline, absolute_paths("recordings", config.recordings), progress)
    else:
        if EVENTS in selected:
            live.compact_events(pipeline)
        if LISTS in selected:
            live.make_lists(pipeline, progress)
        elif any(key.name != STREAM_LAG.name for key in context.selected_asset_check_keys):
            (progress.ranks,) = pipeline.audit_stored(LISTS, ()).findings


def _findings(lake: Lakehouse, progress: live.Progress) -> list[Finding]:
    return [*filter(None, [progress.ranks]), stream_lag(lake)]


def _materialized(
    lake: Lakehouse, result: Result, checks: list[dg.AssetCheckResult]
) -> dg.MaterializeResult[None]:
    metadata = metadata_of(lake, [result])
    return dg.MaterializeResult(asset_key=result.asset, metadata=metadata, check_results=checks)
