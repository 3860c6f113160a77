"""What Dagster's open-source storage cannot delete by itself, done in its tables."""

from collections.abc import Collection
from typing import cast

import dagster as dg
from dagster._core.storage.event_log import SqlEventLogStorage, schema
from sqlalchemy import select

ASSETS, CHECKS = schema.AssetKeyTable, schema.AssetCheckExecutionsTable
EVENTS, TAGS = schema.SqlEventLogStorageTable, schema.AssetEventTagsTable


def wipe_partitions(
    instance: dg.DagsterInstance, asset: dg.AssetKey, keys: Collection[str]
) -> None:
    """Deletes partitions' events and check results. `wipe_asset_partitions` is only in Dagster+."""
    if not keys:
        return
    storage, name = cast(SqlEventLogStorage, instance.event_log_storage), asset.to_string()
    events = EVENTS.c.asset_key == name, EVENTS.c.partition.in_(keys)
    with storage.index_connection() as connection:
        connection.execute(
            TAGS.delete().where(TAGS.c.event_id.in_(select(EVENTS.c.id).where(*events)))
        )
        connection.execute(EVENTS.delete().where(*events))
        connection.execute(
            CHECKS.delete().where(CHECKS.c.asset_key == name, CHECKS.c.partition.in_(keys))
        )
    # The asset's page starts from a copy of its latest materialization.
    latest = next(iter(instance.fetch_materializations(asset, limit=1).records), None)
    with storage.index_connection() as connection:
        connection.execute(
            ASSETS.update()
            .where(ASSETS.c.asset_key == name)
            .values(
                last_materialization=latest and dg.serialize_value(latest),
                last_run_id=latest and latest.run_id,
                cached_status_data=None,
            )
        )


def delete_run(instance: dg.DagsterInstance, run_id: str) -> None:
    """Deletes a run with the results of its checks, which come to a thousand a day."""
    with cast(SqlEventLogStorage, instance.event_log_storage).index_connection() as connection:
        connection.execute(CHECKS.delete().where(CHECKS.c.run_id == run_id))
    instance.delete_run(run_id)
