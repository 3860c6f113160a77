"""The assets content_history and content_current, and their schedules."""

from collections import Counter
from functools import partial

import dagster as dg
from pydantic import Field

from wikiedits_assets.defs.partitions import WIKIS
from wikiedits_assets.defs.resources import Compute, Engine, Lake
from wikiedits_assets.defs.table_assets import (
    Results,
    audit_and_publish,
    audit_published,
    report,
    table_asset,
)
from wikiedits_assets.ingest.live_content import apply_events
from wikiedits_assets.tables.content_current import current
from wikiedits_assets.tables.content_history import merge_dumps
from wikiedits_assets.tables.content_history.table import CONTENT_CURRENT, CONTENT_HISTORY


class Depth(dg.Config):
    deep: bool = Field(
        default=False, description="Also compare text, by hash. This reads all of it."
    )


class Sources(Depth):
    live: bool = Field(default=False, description="Also apply edit_events, asking the wiki's API.")


class Route(Depth):
    by_changelog: bool = Field(
        default=False, description="Compare only the pages in Iceberg's changelog. Needs Spark."
    )


@table_asset(
    "content_history",
    CONTENT_HISTORY,
    group="content",
    partitions=WIKIS,
    deps=["edit_events", "xml_revisions"],
    checks=merge_dumps.CHECKS,
    # Most snapshots of a wiki never have XML, so missing ones must not hold it back.
    automation=dg.AutomationCondition.eager()
    .without(~dg.AutomationCondition.any_deps_missing())
    .ignore(dg.AssetSelection.assets("edit_events")),
)
def content_history(
    context: dg.AssetExecutionContext, config: Sources, lake: Lake, compute: Compute, engine: Engine
) -> Results:
    wiki = context.partition_key
    with compute.session() as sql:
        audit = partial(merge_dumps.audit_content_history, sql)
        if not context.selected_asset_keys:
            yield from audit_published(context, lake.open(CONTENT_HISTORY), (wiki,), audit)
            return
        outcomes = list(
            merge_dumps.merge_staged(lake, sql, wiki, config.deep, repair=not config.live)
        )
    if config.live and not any(outcome.blockers for outcome in outcomes):
        with engine.session() as light:
            outcomes += apply_events(lake, light, wiki)
    if outcomes:
        changes: Counter[str] = Counter()
        for outcome in outcomes:
            changes.update(outcome.draft.report)
        outcomes[-1].draft.report = dict(changes)
        yield from report(context, outcomes[-1])


@table_asset(
    "content_current",
    CONTENT_CURRENT,
    group="content",
    partitions=WIKIS,
    deps=["content_history"],
    checks=current.CHECKS,
    automation=dg.AutomationCondition.eager(),
)
def content_current(
    context: dg.AssetExecutionContext, config: Route, lake: Lake, compute: Compute
) -> Results:
    wiki = context.partition_key
    with compute.session() as sql:
        prepare = partial(current.draft_current, lake, sql, wiki, config.deep, config.by_changelog)
        audit = partial(current.audit_current, lake, sql, config.deep)
        yield from audit_and_publish(context, lake.open(CONTENT_CURRENT), (wiki,), prepare, audit)


content_job = dg.define_asset_job(
    "content",
    [content_history, content_current],
    description="Merges a wiki's staged dumps into both content tables, and repairs them.",
)

changelog_job = dg.define_asset_job(
    "content_changelog",
    [content_current],
    description="Refreshes content_current from content_history's changelog, on Spark.",
    config=dg.RunConfig({"content_current": Route(by_changelog=True)}),
)


@dg.schedule(
    job=content_job,
    cron_schedule="0 4 * * *",
    execution_timezone="UTC",
    default_status=dg.DefaultScheduleStatus.RUNNING,
)
def daily_content(context: dg.ScheduleEvaluationContext, lake: Lake) -> list[dg.RunRequest]:
    """Repairs every wiki's content tables. Sunday's run is deep."""
    depth = Depth(deep=context.scheduled_execution_time.isoweekday() == 7)
    run_config = dg.RunConfig({"content_history": depth, "content_current": depth})
    return [
        dg.RunRequest(run_key=wiki, partition_key=wiki, run_config=run_config)
        for (wiki,) in lake.open(CONTENT_HISTORY).checkpoints()
    ]
