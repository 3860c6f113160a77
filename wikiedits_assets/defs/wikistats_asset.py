"""The asset wikistats_monthly."""

from functools import partial

import dagster as dg

from wikiedits_assets.defs.partitions import SNAPSHOT_BY_WIKI, partition_of
from wikiedits_assets.defs.resources import Engine, Lake
from wikiedits_assets.defs.table_assets import Results, audit_and_publish, table_asset
from wikiedits_assets.tables.wikistats_monthly.checks import CHECKS, audit_wikistats
from wikiedits_assets.tables.wikistats_monthly.metrics import draft_wikistats
from wikiedits_assets.tables.wikistats_monthly.table import WIKISTATS_MONTHLY


@table_asset(
    "wikistats_monthly",
    WIKISTATS_MONTHLY,
    group="edits",
    partitions=SNAPSHOT_BY_WIKI,
    deps=["edit_hourly", "history"],  # Made from history. Only a check reads edit_hourly.
    checks=CHECKS,
    automation=dg.AutomationCondition.eager(),
)
def wikistats_monthly(context: dg.AssetExecutionContext, lake: Lake, engine: Engine) -> Results:
    partition, stored = partition_of(context), lake.open(WIKISTATS_MONTHLY)
    with engine.session() as sql:
        prepare = partial(draft_wikistats, lake, sql, partition)
        audit = partial(audit_wikistats, lake, sql)
        yield from audit_and_publish(context, stored, partition, prepare, audit)
