"""What comes from outside: a snapshot's files, and the tables in which dumps are staged."""

from typing import Any

import dagster as dg

from wikiedits_assets.defs.assets.specs import asset_spec
from wikiedits_assets.defs.partitions import DUMP_FILES, partition_of, partitions_def
from wikiedits_assets.defs.resources import DuckDB, Lake, Site
from wikiedits_assets.defs.runs import REASON_TAG, own_tag
from wikiedits_assets.defs.steps import explained, pipeline_for
from wikiedits_assets.ingest.building.history import fetch_inputs
from wikiedits_assets.inputs.sources.table import sources_of
from wikiedits_assets.lakehouse.audit import UNIQUE_KEY
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.migrations import migrate
from wikiedits_assets.tables.discovery import declarations
from wikiedits_assets.tables.namespaces.table import NAMESPACES

xml_revisions = asset_spec(declarations()["xml_revisions"])
namespaces = asset_spec(declarations()["namespaces"])


@dg.asset(
    name=DUMP_FILES, partitions_def=partitions_def(DUMP_FILES), group_name="dumps", kinds={"file"}
)
def dump_files(
    context: dg.AssetExecutionContext, lake: Lake, dump_site: Site
) -> dg.MaterializeResult[None]:
    """A snapshot's input files: the user's own, or downloaded if history still needs them."""
    partition = Partition(*partition_of(context.partition_key))
    with explained(context):
        migrate(lake)
        if not own_tag(context.run, REASON_TAG):  # What the plan builds is staged already.
            fetch_inputs(lake, dump_site, partition)
    return dg.MaterializeResult(metadata=inputs_report(lake, partition))


@dg.asset_check(asset=namespaces.key, name=UNIQUE_KEY.name, description=UNIQUE_KEY.description)
def unique_namespaces(
    context: dg.AssetCheckExecutionContext, lake: Lake, duckdb: DuckDB
) -> dg.AssetCheckResult:
    with pipeline_for(context.op_execution_context, lake, duckdb) as pipeline:
        problems = [
            f"{key[0]}: {finding.problem}"
            for key in lake.open(NAMESPACES).partitions()
            for finding in pipeline.audit_stored("namespaces", key).findings
            if finding.problem
        ]
    return dg.AssetCheckResult(passed=not problems, description="; ".join(problems) or None)


def inputs_report(lake: Lakehouse, partition: Partition) -> dict[str, Any]:
    sources = sources_of(lake, partition.wiki).kept()
    paths = [str(f.path) for s in sources if s.snapshot == partition.snapshot for f in s.files]
    return {"files": len(paths), "paths": paths}
