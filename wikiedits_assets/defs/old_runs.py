"""Purges this lake's old runs from Dagster."""

from datetime import UTC, timedelta
from functools import partial

import dagster as dg

from wikiedits_assets.defs.event_log import delete_run
from wikiedits_assets.defs.partitions import stored_keys
from wikiedits_assets.defs.runs import is_ours
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.maintenance.context import MaintenanceContext, StepReport
from wikiedits_assets.times import utc_now

RUNS_KEPT = timedelta(days=14)


def purge_runs(context: MaintenanceContext, instance: dg.DagsterInstance) -> StepReport:
    """Deletes old runs, but not a stored partition's latest, from which the UI shows its state."""
    cutoff = (utc_now() - RUNS_KEPT).replace(tzinfo=UTC)
    old, count, freed = instance.get_runs(dg.RunsFilter(updated_before=cutoff)), 0, 0
    shown = _latest_runs(instance, context.lake) if old else set()
    for run in old:
        if run.is_finished and run.run_id not in shown and is_ours(run, context.lake.home):
            context.unless_dry(partial(delete_run, instance, run.run_id))
            # Dagster empties the run's own SQLite file, but leaves it.
            logs = (context.lake.home / "dagster/history/runs").glob(f"{run.run_id}.db*")
            freed += context.delete("", {str(log): log.stat().st_size for log in logs}).freed_bytes
            count += 1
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
