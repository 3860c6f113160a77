"""The resources as Dagster sees them."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Protocol

import dagster as dg
from dagster_duckdb import DuckDBResource

from resources.dump_site import DumpSite
from resources.errors import UserError
from resources.settings import Settings, load_settings
from wikiedits_assets.lakehouse.duckdb.session import Session, duckdb_config, for_the_lake
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.scratch import scratch_folder
from wikiedits_assets.lakehouse.session import AnySession
from wikiedits_assets.migrations import AnyFormatLake

LAKE_TAG = "wikiedits/lake"
"""Tells this lake's runs from others in a shared Dagster."""


class LakehouseResource(dg.ConfigurableResource[Lakehouse]):
    """The Iceberg catalog, with a scratch folder that lasts as long as the run."""

    home: str

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Lakehouse]:
        settings, run = load_settings(Path(self.home)), context.run
        if run and context.instance and LAKE_TAG not in run.tags:
            context.instance.add_run_tags(run.run_id, {LAKE_TAG: str(settings.home)})
        with scratch_folder(settings.home, run.run_id if run else None) as scratch:
            yield AnyFormatLake(settings, scratch)


class DumpSiteResource(dg.ConfigurableResource[DumpSite]):
    """Wikimedia's dump site, or the mirror that the settings name."""

    home: str

    def create_resource(self, context: dg.InitResourceContext) -> DumpSite:
        return DumpSite(load_settings(Path(self.home)))


class DuckDB(DuckDBResource):
    """DuckDB, as `database` and `connection_config` set it up."""

    @contextmanager
    def session(self, lake: Lakehouse) -> Iterator[Session]:
        with (
            self.get_connection() as connection,
            closing(connection),  # The library leaves it open after an error.
            for_the_lake(connection, lake.storage, lake.scratch),
        ):
            yield Session(connection)


class AnyEngine(Protocol):
    def session(self, lake: Lakehouse) -> AbstractContextManager[AnySession]: ...


Lake = dg.ResourceParam[Lakehouse]
Site = dg.ResourceParam[DumpSite]
Engine = dg.ResourceParam[AnyEngine]
"""Builds the tables that grow with history. The others always use DuckDB."""


def resources_for(settings: Settings) -> dict[str, object]:
    duckdb = DuckDB(database=":memory:", connection_config=duckdb_config(settings))
    return {
        "io_manager": dg.mem_io_manager,  # Data goes through tables, never between steps.
        "lake": LakehouseResource(home=str(settings.home)),
        "duckdb": duckdb,
        "engine": _spark(settings) if settings.engine == "spark" else duckdb,
        "dump_site": DumpSiteResource(home=str(settings.home)),
    }


def _spark(settings: Settings) -> AnyEngine:
    try:
        from wikiedits_assets.defs.spark import Spark
    except ModuleNotFoundError:
        raise UserError(
            "WIKIEDITS_ENGINE is spark, which needs the extra: pip install '.[spark]'"
        ) from None
    return Spark.configured(settings)
