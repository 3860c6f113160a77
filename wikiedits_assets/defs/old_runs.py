"""Purges Dagster's old runs and ticks."""

from datetime import UTC, timedelta
from functools import partial
from typing import cast

import dagster as dg
from dagster._core.storage.event_log import SqlEventLogStorage
from dagster._core.storage.event_log.schema import AssetCheckExecutionsTable

from wikiedits_assets.maintenance.context import Done, MaintenanceContext
from wikiedits_assets.tables.history.checkpoint import history_checkpoints
from wikiedits_assets.times import utc_now

RUNS_KEPT = timedelta(days=14)


def purge_runs(context: MaintenanceContext, instance: dg.DagsterInstance) -> Done:
    """A monthly snapshot's runs stay as long as it does: the UI shows its state from them."""
    cutoff = (utc_now() - RUNS_KEPT).replace(tzinfo=UTC)
    stored, count, freed = history_checkpoints(context.lake), 0, 0
    for run in instance.get_runs(dg.RunsFilter(updated_before=cutoff)):
        partition = tuple(
            run.tags.get(f"dagster/partition/{name}") for name in ("wiki", "snapshot")
        )
        if run.is_finished and partition not in stored:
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
    return Done("Dagster runs purged", count, freed)


def _delete(instance: dg.DagsterInstance, run_id: str) -> None:
    """Dagster leaves the results of a run's checks, which come to a thousand a day."""
    checks = AssetCheckExecutionsTable
    with cast(SqlEventLogStorage, instance.event_log_storage).index_connection() as connection:
        connection.execute(checks.delete().where(checks.c.run_id == run_id))
    instance.delete_run(run_id)
