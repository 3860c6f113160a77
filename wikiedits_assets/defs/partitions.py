"""Dagster's partitions: only those that the lake holds, or can build."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import dropwhile

import dagster as dg
from dagster._core.execution.backfill import BulkActionsFilter, BulkActionStatus
from sqlalchemy.exc import IntegrityError
from tenacity import retry, retry_if_exception_type, stop_after_attempt

from wikiedits_assets.defs.event_log import wipe_partitions
from wikiedits_assets.defs.runs import busy_wikis
from wikiedits_assets.ingest.dumps.build import buildable_snapshots
from wikiedits_assets.ingest.plan import stale_partitions
from wikiedits_assets.inputs.wiki_options import wikis_with_options
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import PartitionValues
from wikiedits_assets.tables.discovery import declarations

DUMP_FILES = "dump_files"
"""The one asset that is no table. It has history's partitions."""
_MAX_KEYS_MOVED = 1000


def partition_set(asset: str) -> str | None:
    """Returns Dagster's name for the asset's partitions, which no other project would choose."""
    declared = declarations().get("history" if asset == DUMP_FILES else asset)
    return f"wikiedits_{declared.partition_set}" if declared and declared.partition_set else None


def partitions_def(asset: str) -> dg.DynamicPartitionsDefinition | None:
    name = partition_set(asset)
    return dg.DynamicPartitionsDefinition(name=name) if name else None


def key_of(partition: PartitionValues) -> str:
    """Returns a partition's key, such as `2026-07|nnwiki` or `nnwiki`."""
    return "|".join(reversed(partition))


def partition_of(key: str) -> PartitionValues:
    return tuple(reversed(key.split("|")))


def stored_keys(lake: Lakehouse) -> dict[str, set[str]]:
    """Maps each partitioned asset to the keys that the lake holds."""
    stored = {
        name: set(map(key_of, lake.open(declared.table).partitions()))
        for name, declared in declarations().items()
        if declared.partition_set
    }
    return {DUMP_FILES: stored["history"], **stored}


@retry(retry=retry_if_exception_type(IntegrityError), stop=stop_after_attempt(10), reraise=True)
def add_keys(instance: dg.DagsterInstance, name: str, keys: list[str]) -> None:
    """Adds keys to a set. Dagster looks and then inserts, and another process may come between."""
    instance.add_dynamic_partitions(name, keys)


def sync_partitions(
    instance: dg.DagsterInstance, lake: Lakehouse, run: dg.DagsterRun | None = None
) -> None:
    """Gives Dagster just the lake's keys, and wipes what it knows of partitions that are gone.

    The keys of a wiki that any but this `run` is busy with stay, since its steps need them.
    """
    sets = {
        asset: name for asset in [DUMP_FILES, *declarations()] if (name := partition_set(asset))
    }
    # In this order, so that what a running build adds is in the lake by the time it is missed.
    known = {name: set(instance.get_dynamic_partitions(name)) for name in set(sets.values())}
    shown = {asset: instance.get_materialized_partitions(dg.AssetKey(asset)) for asset in sets}
    wanted: dict[str | None, set[str]] = defaultdict(set)
    busy = busy_wikis(instance, lake.home, but=run)
    for name, keys in known.items():
        wanted[name] = {key for key in keys if partition_of(key)[0] in busy}
    for stale in stale_partitions(lake):
        wanted[partition_set(stale.asset)].add(key_of(stale.partition))
    for asset, keys in (stored := stored_keys(lake)).items():
        wanted[sets[asset]] |= keys
    for wiki in wikis_with_options(lake):
        wanted[sets["history"]] |= set(map(key_of, buildable_snapshots(lake, wiki)))
    for asset, name in sets.items():
        # Files may be downloaded for a snapshot that has no history yet.
        ghosts = set() if asset == DUMP_FILES else (shown[asset] & wanted[name]) - stored[asset]
        wipe_partitions(instance, dg.AssetKey(asset), (known[name] - wanted[name]) | ghosts)
    for name, keys in known.items():
        for key in keys - wanted[name]:
            instance.delete_dynamic_partition(name, key)
        add_keys(instance, name, sorted(wanted[name] - keys))


def sort_keys(instance: dg.DagsterInstance) -> None:
    """Adds again the keys that are out of place, since the UI lists them in the order of adding.

    They are gone for a moment, in which no run for them can start.
    """
    if instance.get_backfills(BulkActionsFilter(statuses=[BulkActionStatus.REQUESTED]), limit=1):
        return
    for name in set(filter(None, map(partition_set, declarations()))):
        remaining = iter(keys := list(instance.get_dynamic_partitions(name)))
        moved = list(dropwhile(lambda key: key in remaining, sorted(keys)))  # noqa: B023
        if 0 < len(moved) <= _MAX_KEYS_MOVED:
            for key in moved:
                instance.delete_dynamic_partition(name, key)
            add_keys(instance, name, moved)


def unreported(instance: dg.DagsterInstance, lake: Lakehouse) -> Iterator[tuple[str, str]]:
    """Yields the assets and keys that the lake holds, and that Dagster has never seen built."""
    for asset, keys in stored_keys(lake).items():
        for key in sorted(keys - instance.get_materialized_partitions(dg.AssetKey(asset))):
            yield asset, key
