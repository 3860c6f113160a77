"""An asset for each file in the lake's folder tables/."""

from pathlib import Path

import dagster as dg

from wikiedits_assets.defs.assets.results import metadata_of
from wikiedits_assets.defs.assets.specs import column_schema
from wikiedits_assets.defs.resources import DuckDB, Lake
from wikiedits_assets.defs.steps import pipeline_for
from wikiedits_assets.ingest.building.user_tables import abandoned_tables, build_user_table
from wikiedits_assets.ingest.plan import table_of
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.notices import notices
from wikiedits_assets.query.user_queries import UserQuery, user_queries
from wikiedits_assets.tables.user_tables import NAMESPACE


def user_tables(home: Path) -> list[dg.AssetsDefinition]:
    return list(map(_asset_for, user_queries(home).values()))


def asset_key(asset: str) -> dg.AssetKey:
    """Returns Dagster's key for an asset, in which `my` is a prefix."""
    return dg.AssetKey(asset.split("."))


def remove_user_tables(context: dg.OpExecutionContext, lake: Lakehouse) -> None:
    """Removes the tables whose file has gone, from the lake and from Dagster's catalog."""
    for table in abandoned_tables(lake):
        lake.drop(table)
        context.instance.wipe_assets([asset_key(table.name)])
        notices.info(f"Removed {table.name}, as its file has gone.")


def _asset_for(query: UserQuery) -> dg.AssetsDefinition:
    @dg.asset(
        key=asset_key(query.asset),
        deps=list(map(asset_key, query.upstream)),
        description=f"The query in `tables/{query.path.name}`.\n\n````sql\n{query.text}\n````",
        group_name=NAMESPACE,
        kinds={"iceberg", "sql"},
        code_version=query.code_version,
        metadata={"dagster/table_name": query.asset},
    )
    def asset(
        context: dg.AssetExecutionContext, lake: Lake, duckdb: DuckDB
    ) -> dg.MaterializeResult[None]:
        with pipeline_for(context, lake, duckdb) as pipeline:
            build_user_table(pipeline, query.asset)
        columns = {"dagster/column_schema": column_schema(table_of(lake, query.asset).table)}
        return dg.MaterializeResult(metadata=metadata_of(lake, pipeline.results) | columns)

    return asset
