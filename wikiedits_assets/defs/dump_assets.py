"""The assets dump_files and xml_revisions."""

from collections.abc import Iterator

import dagster as dg
from pydantic import Field

from resources.errors import UserError
from wikiedits_assets.defs.partitions import SNAPSHOT_BY_WIKI, partition_of
from wikiedits_assets.defs.resources import Compute, Lake, Site
from wikiedits_assets.defs.table_assets import HEAVY_POOL
from wikiedits_assets.inputs.accepted import accept, staged_dumps
from wikiedits_assets.inputs.from_site import download, redeliver, refuse_another_site
from wikiedits_assets.inputs.manifest import BuildOptions, InputManifest
from wikiedits_assets.inputs.xml_staging import profile_dump
from wikiedits_assets.lakehouse.schema import type_name
from wikiedits_assets.mediawiki.xml_reader import REVISIONS
from wikiedits_assets.notices import notices
from wikiedits_assets.tables.content_history.merge_policy import refuse_on_doubt


class DumpRequest(dg.Config):
    """Leave this empty to rebuild a partition from the files and options that it recorded."""

    build: str | None = Field(
        default=None, description="Set by add_wiki: download with these options."
    )
    manifest: str | None = Field(
        default=None, description="Set by load_files: the files that it found."
    )


@dg.asset(
    partitions_def=SNAPSHOT_BY_WIKI, group_name="dumps", kinds={"file"}, output_required=False
)
def dump_files(
    context: dg.AssetExecutionContext, config: DumpRequest, lake: Lake, dump_site: Site
) -> Iterator[dg.MaterializeResult[None]]:
    """A snapshot's input files, downloaded or the user's own, with their hashes and options."""
    partition = partition_of(context)
    manifest: InputManifest | None
    if config.manifest:
        manifest = InputManifest.model_validate_json(config.manifest)
    elif config.build:
        manifest = download(
            lake, dump_site, partition, BuildOptions.model_validate_json(config.build)
        )
    elif (manifest := redeliver(lake, dump_site, partition)) is None:
        return
    for file in manifest.files:
        file.verify()
    refuse_another_site(lake, partition.wiki, manifest)
    yield dg.MaterializeResult(
        metadata={
            "files": len(manifest.files),
            "bytes": sum(file.path.stat().st_size for file in manifest.files),
            "manifest": dg.MetadataValue.json(manifest.model_dump(mode="json")),
        }
    )


def manifest_for(context: dg.AssetExecutionContext) -> InputManifest:
    """This run's own dump_files, so that two loads into one partition each read their files."""
    records = context.instance.fetch_materializations(
        dg.AssetRecordsFilter(dump_files.key, asset_partitions=[context.partition_key]), limit=100
    ).records
    own = [checkpoint for checkpoint in records if checkpoint.run_id == context.run.run_id]
    if not records or not (materialization := (own or records)[0].asset_materialization):
        raise UserError(f"Materialize dump_files for {partition_of(context)} first.")
    manifest = InputManifest.model_validate(materialization.metadata["manifest"].value)
    return manifest if own else manifest.model_copy(update={"is_rebuild": True})


@dg.asset(
    partitions_def=SNAPSHOT_BY_WIKI,
    deps=[dump_files],
    group_name="dumps",
    kinds={"parquet"},
    pool=HEAVY_POOL,
    metadata={
        "dagster/column_schema": dg.TableSchema(
            [dg.TableColumn(field.name, type_name(field.type)) for field in REVISIONS]
        )
    },
)
def xml_revisions(
    context: dg.AssetExecutionContext, lake: Lake, compute: Compute
) -> dg.MaterializeResult[None]:
    """The snapshot's XML as staged Parquet, parsed once for history and the content tables."""
    partition, manifest = partition_of(context), manifest_for(context)
    known = {dump.fingerprint for dump in staged_dumps(lake, partition)}
    with compute.session() as sql:
        new = [d for d in manifest.xml if not (manifest.is_rebuild and d.fingerprint in known)]
        dumps = [profile_dump(lake, sql, dump) for dump in new]
        for dump in dumps:
            refuse_on_doubt(lake, sql, partition.wiki, dump)
        for dump in sorted(
            dumps, key=lambda dump: (dump.made.first, dump.last_edit or dump.accepted)
        ):
            accept(lake, sql, partition, dump)
            if dump.is_current_only and not manifest.build:
                notices.info(
                    f"{dump} has only each page's current revision. It feeds the content tables, "
                    "but not history or edit_hourly, where it would give wrong counts."
                )
    staged = staged_dumps(lake, partition)
    return dg.MaterializeResult(
        metadata={
            "dumps": len(staged),
            "dagster/partition_row_count": sum(dump.revisions for dump in staged),
        }
    )
