"""The assets content_history and content_current, and their schedules."""

from collections import Counter
from functools import partial

import dagster as dg
from pydantic import Field

from resources.for_dagster import Compute, Lake
from wikiedits_assets.content import current, merge_dumps
from wikiedits_assets.content.table import CONTENT_CURRENT, CONTENT_HISTORY
from wikiedits_assets.core.audit import Outcome, write_audit_publish
from wikiedits_assets.core.partitions import WIKIS
from wikiedits_assets.core.table_assets import (
    Results,
    audit_and_publish,
    audit_published,
    report,
    table_asset,
)


class Depth(dg.Config):
    deep: bool = Field(
        default=False, description="Also compare text, by hash. This reads all of it."
    )


class Route(Depth):
    by_changelog: bool = Field(
        default=False, description="Compare only the pages in Iceberg's changelog. Needs Spark."
    )


@table_asset(
    "content_history",
    CONTENT_HISTORY,
    group="content",
    partitions=WIKIS,
    deps=["xml_revisions"],
    checks=merge_dumps.CHECKS,
    # Most snapshots of a wiki never have XML, so missing ones must not hold it back.
    automation=dg.AutomationCondition.eager().without(~dg.AutomationCondition.any_deps_missing()),
)
def content_history(
    context: dg.AssetExecutionContext, config: Depth, lake: Lake, compute: Compute
) -> Results:
    wiki = context.partition_key
    outcome: Outcome | None = None
    changes: Counter[str] = Counter()
    with compute.session() as sql:
        audit = partial(merge_dumps.audit_content_history, sql)
        if not context.selected_asset_keys:
            yield from audit_published(context, lake.open(CONTENT_HISTORY), (wiki,), audit)
            return
        for dump in merge_dumps.dumps_to_merge(lake, wiki):
            prepare = partial(merge_dumps.draft_merge, lake, sql, wiki, dump, config.deep)
            if not (outcome := write_audit_publish(prepare, audit)) or outcome.blockers:
                break
            changes.update(outcome.draft.report)
    if outcome:
        outcome.draft.report = dict(changes)
        yield from report(context, outcome)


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
        for (wiki,) in lake.open(CONTENT_HISTORY).records()
    ]
