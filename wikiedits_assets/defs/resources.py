"""The resources as Dagster sees them."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path
from typing import Protocol

import dagster as dg
from dagster_duckdb import DuckDBResource

from resources.dump_site import DumpSite
from resources.errors import UserError
from resources.settings import Settings, load_settings
from wikiedits_assets.defs.runs import LAKE_TAG, SETTINGS_TAG, own_tag
from wikiedits_assets.ingest.live.retries import settings_fingerprint
from wikiedits_assets.lakehouse.duckdb.session import Session, duckdb_config, for_the_lake
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.scratch import scratch_folder
from wikiedits_assets.lakehouse.session import AnySession
from wikiedits_assets.migrations import AnyFormatLake


def lake_tags(settings: Settings) -> dict[str, str]:
    return {LAKE_TAG: str(settings.home), SETTINGS_TAG: settings_fingerprint(settings)}


class LakehouseResource(dg.ConfigurableResource[Lakehouse]):
    """The Iceberg catalog, with a scratch folder that lasts as long as the run."""

    home: str

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Lakehouse]:
        settings, run = load_settings(Path(self.home)), context.run
        if run and context.instance and not own_tag(run, SETTINGS_TAG):
            context.instance.add_run_tags(run.run_id, lake_tags(settings))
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

    def kept_running(self) -> AbstractContextManager[None]:
        return nullcontext()


class AnyEngine(Protocol):
    def session(self, lake: Lakehouse) -> AbstractContextManager[AnySession]: ...

    def kept_running(self) -> AbstractContextManager[None]:
        """Lets the sessions within share whatever is slow to start."""


Lake = dg.ResourceParam[Lakehouse]
Site = dg.ResourceParam[DumpSite]
Engine = dg.ResourceParam[AnyEngine]
"""Builds the tables that grow with history. The others always use DuckDB."""


def resources_for(settings: Settings) -> dict[str, object]:
    return {
        "io_manager": dg.mem_io_manager,  # Data goes through tables, never between steps.
        "lake": LakehouseResource(home=str(settings.home)),
        "duckdb": _duckdb(settings),
        "engine": engine_for(settings),
        "dump_site": DumpSiteResource(home=str(settings.home)),
    }


def _duckdb(settings: Settings) -> DuckDB:
    return DuckDB(database=":memory:", connection_config=duckdb_config(settings))


def engine_for(settings: Settings) -> AnyEngine:
    if settings.engine == "duckdb":
        return _duckdb(settings)
    try:
        from wikiedits_assets.defs.spark import Spark
    except ModuleNotFoundError:
        raise UserError(
            "WIKIEDITS_ENGINE is spark, which needs the extra: pip install '.[spark]'"
        ) from None
    return Spark.configured(settings)
