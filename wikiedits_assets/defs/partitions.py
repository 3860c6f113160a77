"""Dagster's partitions. Both dimensions are dynamic, so only what exists appears."""

import dagster as dg

from wikiedits_assets.mediawiki.snapshots import Partition

WIKIS = dg.DynamicPartitionsDefinition(name="wiki")
SNAPSHOTS = dg.DynamicPartitionsDefinition(name="snapshot")
SNAPSHOT_BY_WIKI = dg.MultiPartitionsDefinition({"snapshot": SNAPSHOTS, "wiki": WIKIS})


def key_of(partition: Partition) -> dg.MultiPartitionKey:
    return dg.MultiPartitionKey(partition._asdict())


def partition_of(context: dg.AssetExecutionContext) -> Partition:
    key = SNAPSHOT_BY_WIKI.get_partition_key_from_str(context.partition_key)
    return Partition(**key.keys_by_dimension)


def register(instance: dg.DagsterInstance, partition: Partition) -> None:
    for dimension, value in partition._asdict().items():
        instance.add_dynamic_partitions(dimension, [value])
