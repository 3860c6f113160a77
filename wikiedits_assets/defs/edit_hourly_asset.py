"""The asset edit_hourly."""

from functools import partial

import dagster as dg

from wikiedits_assets.defs.partitions import SNAPSHOT_BY_WIKI, partition_of
from wikiedits_assets.defs.resources import Compute, Lake
from wikiedits_assets.defs.table_assets import Results, audit_and_publish, table_asset
from wikiedits_assets.tables.edit_hourly.checks import CHECKS, audit_edit_hourly
from wikiedits_assets.tables.edit_hourly.cube import draft_edit_hourly
from wikiedits_assets.tables.edit_hourly.table import EDIT_HOURLY


@table_asset(
    "edit_hourly",
    EDIT_HOURLY,
    group="edits",
    partitions=SNAPSHOT_BY_WIKI,
    deps=["history"],
    checks=CHECKS,
    automation=dg.AutomationCondition.eager(),
)
def edit_hourly(context: dg.AssetExecutionContext, lake: Lake, compute: Compute) -> Results:
    partition = partition_of(context)
    with compute.session() as sql:
        prepare = partial(draft_edit_hourly, lake, sql, partition)
        audit = partial(audit_edit_hourly, lake, sql)
        yield from audit_and_publish(context, lake.open(EDIT_HOURLY), partition, prepare, audit)
