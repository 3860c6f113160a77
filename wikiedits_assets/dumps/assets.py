"""The assets dump_files and xml_revisions."""

from collections.abc import Iterator

import dagster as dg
from pydantic import Field

from resources.errors import UserError
from resources.for_dagster import Compute, Lake, Site
from resources.tables import type_name
from wikiedits_assets.content.admission import refuse_on_doubt
from wikiedits_assets.core.notices import notices
from wikiedits_assets.core.partitions import SNAPSHOT_BY_WIKI, partition_of
from wikiedits_assets.core.table_assets import HEAVY_POOL
from wikiedits_assets.dumps.accepted import accept, staged_dumps
from wikiedits_assets.dumps.deliveries import download, redeliver, refuse_another_site
from wikiedits_assets.dumps.records import BuildOptions, Delivery
from wikiedits_assets.dumps.xml_reader import REVISIONS
from wikiedits_assets.dumps.xml_staging import examine


class DumpRequest(dg.Config):
    """Leave this empty to rebuild a partition from the files and options that it recorded."""

    build: str | None = Field(
        default=None, description="Set by add_wiki: download with these options."
    )
    delivery: str | None = Field(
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
    delivery: Delivery | None
    if config.delivery:
        delivery = Delivery.model_validate_json(config.delivery)
    elif config.build:
        delivery = download(
            lake, dump_site, partition, BuildOptions.model_validate_json(config.build)
        )
    elif (delivery := redeliver(lake, dump_site, partition)) is None:
        return
    for file in delivery.files:
        file.verify()
    refuse_another_site(lake, partition.wiki, delivery)
    yield dg.MaterializeResult(
        metadata={
            "files": len(delivery.files),
            "bytes": sum(file.path.stat().st_size for file in delivery.files),
            "delivery": dg.MetadataValue.json(delivery.model_dump(mode="json")),
        }
    )


def delivery_for(context: dg.AssetExecutionContext) -> Delivery:
    """This run's own dump_files, so that two loads into one partition each read their files."""
    records = context.instance.fetch_materializations(
        dg.AssetRecordsFilter(dump_files.key, asset_partitions=[context.partition_key]), limit=100
    ).records
    own = [record for record in records if record.run_id == context.run.run_id]
    if not records or not (materialization := (own or records)[0].asset_materialization):
        raise UserError(f"Materialize dump_files for {partition_of(context)} first.")
    delivery = Delivery.model_validate(materialization.metadata["delivery"].value)
    return delivery if own else delivery.model_copy(update={"is_rebuild": True})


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
    partition, delivery = partition_of(context), delivery_for(context)
    known = {dump.fingerprint for dump in staged_dumps(lake, partition)}
    with compute.session() as sql:
        new = [d for d in delivery.xml if not (delivery.is_rebuild and d.fingerprint in known)]
        dumps = [examine(lake, sql, dump) for dump in new]
        for dump in dumps:
            refuse_on_doubt(lake, sql, partition.wiki, dump)
        for dump in sorted(
            dumps, key=lambda dump: (dump.made.first, dump.last_edit or dump.accepted)
        ):
            accept(lake, sql, partition, dump)
            if dump.is_current_only and not delivery.build:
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
