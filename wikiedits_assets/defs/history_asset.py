"""The asset history."""

from functools import partial

import dagster as dg

from wikiedits_assets.defs.dump_assets import manifest_for
from wikiedits_assets.defs.partitions import SNAPSHOT_BY_WIKI, partition_of
from wikiedits_assets.defs.resources import Compute, Lake
from wikiedits_assets.defs.table_assets import Results, audit_and_publish, table_asset
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.tables.history.checks import CHECKS, audit_history
from wikiedits_assets.tables.history.from_tsv import draft_from_tsv
from wikiedits_assets.tables.history.from_xml import draft_from_xml
from wikiedits_assets.tables.history.table import HISTORY


@table_asset(
    "history",
    HISTORY,
    group="edits",
    partitions=SNAPSHOT_BY_WIKI,
    deps=["dump_files", "xml_revisions"],
    checks=CHECKS,
)
def history(context: dg.AssetExecutionContext, lake: Lake, compute: Compute) -> Results:
    partition = partition_of(context)

    def prepare() -> Draft | None:
        if (manifest := manifest_for(context)).tsv:
            return draft_from_tsv(lake, sql, partition, manifest)
        return draft_from_xml(lake, sql, partition)

    with compute.session() as sql:
        audit = partial(audit_history, sql)
        yield from audit_and_publish(context, lake.open(HISTORY), partition, prepare, audit)
