"""Dagster's partitions: only those that the lake holds, or can build."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import dropwhile

import dagster as dg
from dagster._core.execution.backfill import BulkActionsFilter, BulkActionStatus
from sqlalchemy.exc import IntegrityError
from tenacity import retry, retry_if_exception_type, stop_after_attempt

from wikiedits_assets.ingest.dumps.build import buildable_snapshots
from wikiedits_assets.inputs.wiki_options import wikis_with_options
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import PartitionValues
from wikiedits_assets.tables.discovery import declarations

DUMP_FILES, DUMPS = "dump_files", "dumps"
"""The one asset that is no table, and its set of partitions."""
_MAX_KEYS_MOVED = 1000


def partition_set(asset: str) -> str | None:
    return DUMPS if asset == DUMP_FILES else declarations()[asset].partition_set


def partitions_def(asset: str) -> dg.DynamicPartitionsDefinition | None:
    name = partition_set(asset)
    return dg.DynamicPartitionsDefinition(name=name) if name else None


def key_of(partition: PartitionValues) -> str:
    """Such as `2026-07|nnwiki`, or `nnwiki`."""
    return "|".join(reversed(partition))


def partition_of(key: str) -> PartitionValues:
    return tuple(reversed(key.split("|")))


def stored_keys(lake: Lakehouse) -> dict[str, set[str]]:
    """By partitioned asset."""
    stored = {
        name: set(map(key_of, lake.open(declared.table).partitions()))
        for name, declared in declarations().items()
        if declared.group and declared.partition_set
    }
    return {DUMP_FILES: stored["history"] | stored["xml_revisions"], **stored}


@retry(retry=retry_if_exception_type(IntegrityError), stop=stop_after_attempt(10), reraise=True)
def add_keys(instance: dg.DagsterInstance, name: str, keys: list[str]) -> None:
    """Dagster looks for a key and then inserts it, and another process may come in between."""
    instance.add_dynamic_partitions(name, keys)


def sync_partitions(instance: dg.DagsterInstance, lake: Lakehouse) -> None:
    """Adds and removes keys until Dagster has just the lake's."""
    names = {name for asset in [DUMP_FILES, *declarations()] if (name := partition_set(asset))}
    # Read first, so that a key which a running load adds is in the lake by the time it is missed.
    known = {name: instance.get_dynamic_partitions(name) for name in names}
    wanted: dict[str | None, set[str]] = defaultdict(set)
    for asset, keys in stored_keys(lake).items():
        wanted[partition_set(asset)] |= keys
    for wiki in wikis_with_options(lake):
        for name in (DUMPS, partition_set("history")):
            wanted[name] |= set(map(key_of, buildable_snapshots(lake, wiki)))
    for name in names:
        for key in set(known[name]) - wanted[name]:
            instance.delete_dynamic_partition(name, key)
        add_keys(instance, name, sorted(wanted[name] - set(known[name])))
        _sort_keys(instance, name)


def _sort_keys(instance: dg.DagsterInstance, name: str) -> None:
    """The UI lists keys in the order of their adding, so those out of place are added again."""
    keys = list(instance.get_dynamic_partitions(name))
    remaining = iter(keys)
    moved = list(dropwhile(lambda key: key in remaining, sorted(keys)))
    running = BulkActionsFilter(statuses=[BulkActionStatus.REQUESTED])
    if 0 < len(moved) <= _MAX_KEYS_MOVED and not instance.get_backfills(running, limit=1):
        for key in moved:
            instance.delete_dynamic_partition(name, key)
        add_keys(instance, name, moved)


def unreported(instance: dg.DagsterInstance, lake: Lakehouse) -> Iterator[tuple[str, str]]:
    """The assets and keys that the lake holds, and of which Dagster knows no materialization."""
    for asset, keys in stored_keys(lake).items():
        for key in sorted(keys - instance.get_materialized_partitions(dg.AssetKey(asset))):
            yield asset, key
