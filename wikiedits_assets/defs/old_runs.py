"""Purges Dagster's old runs and ticks."""

from datetime import UTC, timedelta
from functools import partial
from typing import cast

import dagster as dg
from dagster._core.storage.event_log import SqlEventLogStorage
from dagster._core.storage.event_log.schema import AssetCheckExecutionsTable

from wikiedits_assets.defs.partitions import stored_keys
from wikiedits_assets.defs.resources import LAKE_TAG
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.maintenance.context import MaintenanceContext, StepReport
from wikiedits_assets.times import utc_now

RUNS_KEPT = timedelta(days=14)


def purge_runs(context: MaintenanceContext, instance: dg.DagsterInstance) -> StepReport:
    """A stored partition's latest run stays, since the UI shows its state from that."""
    home = str(context.lake.home)
    cutoff = (utc_now() - RUNS_KEPT).replace(tzinfo=UTC)
    old, count, freed = instance.get_runs(dg.RunsFilter(updated_before=cutoff)), 0, 0
    shown = _latest_runs(instance, context.lake) if old else set()
    for run in old:
        if run.is_finished and run.run_id not in shown and run.tags.get(LAKE_TAG, home) == home:
            context.unless_dry(partial(_delete, instance, run.run_id))
            # Dagster empties the run's own SQLite file, but leaves it.
            logs = (context.lake.home / "dagster/history/runs").glob(f"{run.run_id}.db*")
            freed += context.delete("", {str(log): log.stat().st_size for log in logs}).freed_bytes
            count += 1
    for state in instance.all_instigator_state() if instance.schedule_storage else ():
        origin_id, selector_id = state.instigator_origin_id, state.selector_id
        context.unless_dry(
            partial(instance.purge_ticks, origin_id, selector_id, cutoff.timestamp())
        )
    return StepReport("Dagster runs purged", count, freed)


def _latest_runs(instance: dg.DagsterInstance, lake: Lakehouse) -> set[str]:
    runs = set()
    for asset, keys in stored_keys(lake).items():
        kind = dg.DagsterEventType.ASSET_MATERIALIZATION
        ids = instance.get_latest_storage_id_by_partition(dg.AssetKey(asset), kind, keys).values()
        wanted = dg.AssetRecordsFilter(dg.AssetKey(asset), storage_ids=list(ids))
        records = instance.fetch_materializations(wanted, len(ids)).records if ids else ()
        runs |= {record.run_id for record in records}
    return runs


def _delete(instance: dg.DagsterInstance, run_id: str) -> None:
    """Dagster leaves the results of a run's checks, which come to a thousand a day."""
    checks = AssetCheckExecutionsTable
    with cast(SqlEventLogStorage, instance.event_log_storage).index_connection() as connection:
        connection.execute(checks.delete().where(checks.c.run_id == run_id))
    instance.delete_run(run_id)
