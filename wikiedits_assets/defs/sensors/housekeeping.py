"""The sensors that keep Dagster's picture true: of the lake's partitions, and of its runs."""

import time

import dagster as dg

from wikiedits_assets.defs.assets.dumps import inputs_report
from wikiedits_assets.defs.assets.results import metadata_of
from wikiedits_assets.defs.partitions import (
    DUMP_FILES,
    partition_of,
    sort_keys,
    sync_partitions,
    unreported,
)
from wikiedits_assets.defs.resources import Lake
from wikiedits_assets.defs.runs import busy_wikis, fail_dead_runs
from wikiedits_assets.ingest.pipeline import Result
from wikiedits_assets.ingest.plan import lake_state
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.migrations import needs_migration

_SECONDS_PER_TICK = 40  # Dagster cuts a sensor off at 60.


@dg.sensor(minimum_interval_seconds=10, default_status=dg.DefaultSensorStatus.RUNNING)
def show_the_lake(context: dg.SensorEvaluationContext, lake: Lake) -> dg.SensorResult:
    """Gives Dagster the lake's partitions, whoever built or dropped them."""
    if (state := lake_state(lake)) == context.cursor or needs_migration(lake):
        return dg.SensorResult(skip_reason="No table has changed.")
    sync_partitions(context.instance, lake)
    if busy_wikis(context.instance, lake.home):
        return dg.SensorResult(skip_reason="A run is still reporting its partitions.")
    sort_keys(context.instance)
    deadline, count = time.monotonic() + _SECONDS_PER_TICK, 0
    for asset, key in unreported(context.instance, lake):
        if time.monotonic() > deadline:
            return dg.SensorResult(skip_reason=f"Partitions found so far: {count:,}.")
        partition = partition_of(key)
        if asset == DUMP_FILES:
            metadata = inputs_report(lake, Partition(*partition))
        else:
            metadata = metadata_of(lake, [Result(asset, partition)])
        found = dg.AssetMaterialization(asset, "Found in the lake.", metadata, key)
        context.instance.report_runless_asset_event(found)
        count += 1
    return dg.SensorResult(skip_reason=f"Partitions found: {count:,}.", cursor=state)


@dg.sensor(minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING)
def dead_runs(context: dg.SensorEvaluationContext, lake: Lake) -> dg.SkipReason:
    """Marks runs whose process has died as failed, which frees their place in the queue."""
    return dg.SkipReason(f"Dead runs: {fail_dead_runs(context.instance, lake.home)}.")
