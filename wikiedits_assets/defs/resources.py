"""The resources as Dagster sees them. Only the lake's folder is configuration."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Protocol

import dagster as dg
import duckdb
from dagster_duckdb import DuckDBResource

from resources.dump_site import DumpSite
from resources.errors import UserError
from resources.event_stream import EventStream
from resources.pageviews import Pageviews
from resources.settings import load_settings
from wikiedits_assets.lakehouse.duckdb_session import Session, connect
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.scratch import scratch_folder
from wikiedits_assets.lakehouse.session import AnySession

Lake = dg.ResourceParam[Lakehouse]
Site = dg.ResourceParam[DumpSite]
Stream = dg.ResourceParam[EventStream]
Views = dg.ResourceParam[Pageviews]


class LakehouseResource(dg.ConfigurableResource[Lakehouse]):
    """The Iceberg catalog, with a scratch folder that lasts as long as the run."""

    home: str

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Lakehouse]:
        settings = load_settings(Path(self.home))
        with scratch_folder(settings.home, context.run.run_id if context.run else None) as scratch:
            yield Lakehouse(settings, scratch)


class DumpSiteResource(dg.ConfigurableResource[DumpSite]):
    """Wikimedia's dump site, or the mirror that the settings name."""

    home: str

    def create_resource(self, context: dg.InitResourceContext) -> DumpSite:
        return DumpSite(load_settings(Path(self.home)))


class EventStreamResource(dg.ConfigurableResource[EventStream]):
    """Wikimedia's EventStreams."""

    home: str

    def create_resource(self, context: dg.InitResourceContext) -> EventStream:
        return EventStream(load_settings(Path(self.home)))


class PageviewsResource(dg.ConfigurableResource[Pageviews]):
    """Wikimedia's Pageviews API."""

    home: str

    def create_resource(self, context: dg.InitResourceContext) -> Pageviews:
        return Pageviews(load_settings(Path(self.home)))


class Engine(DuckDBResource):
    """DuckDB in memory: offline, always closed, and spilling only into the lake's folder."""

    home: str
    database: str = ":memory:"

    @contextmanager
    def get_connection(self) -> Iterator[duckdb.DuckDBPyConnection]:
        settings = load_settings(Path(self.home))
        with (
            scratch_folder(settings.home) as scratch,
            connect(settings, scratch) as connection,
        ):
            yield connection

    @contextmanager
    def session(self) -> Iterator[Session]:
        with self.get_connection() as connection:
            yield Session(connection)

    def stop(self) -> None:
        """Nothing outlasts a session."""


class AnyEngine(Protocol):
    def session(self) -> AbstractContextManager[AnySession]: ...

    def stop(self) -> None: ...


Compute = dg.ResourceParam[AnyEngine]
"""Builds the tables that grow with history. The small ones always use DuckDB."""


def compute_for(home: Path) -> AnyEngine:
    if load_settings(home).engine == "duckdb":
        return Engine(home=str(home))
    try:
        from wikiedits_assets.defs.spark import SparkEngine
    except ModuleNotFoundError:
        raise UserError("ENGINE is spark, which needs the extra: pip install '.[spark]'") from None
    return SparkEngine(home=str(home))


def resources_for(home: Path, compute: AnyEngine | None = None) -> dict[str, object]:
    """An engine that is given outlasts each run, and its owner must stop it."""
    shared = compute and dg.ResourceDefinition.hardcoded_resource(compute)
    return {
        "io_manager": dg.mem_io_manager,  # Data goes through tables, never between steps.
        "compute": shared or compute_for(home),
        "lake": LakehouseResource(home=str(home)),
        "engine": Engine(home=str(home)),
        "dump_site": DumpSiteResource(home=str(home)),
        "event_stream": EventStreamResource(home=str(home)),
        "pageviews": PageviewsResource(home=str(home)),
    }
