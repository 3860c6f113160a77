"""The resources as Dagster sees them. Only the lake's folder is configuration."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg
import duckdb
from dagster_duckdb import DuckDBResource

from resources.duck import Session, connect, duckdb_config
from resources.dump_site import DumpSite
from resources.event_stream import EventStream
from resources.lakehouse import Lakehouse
from resources.pageviews import Pageviews
from resources.scratch import scratch_folder
from resources.settings import load_settings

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
            connect(duckdb_config(settings) | self.connection_config, scratch) as connection,
        ):
            yield connection

    @contextmanager
    def session(self) -> Iterator[Session]:
        with self.get_connection() as connection:
            yield Session(connection)


def resources_for(home: Path) -> dict[str, object]:
    return {
        "lake": LakehouseResource(home=str(home)),
        "engine": Engine(home=str(home)),
        "dump_site": DumpSiteResource(home=str(home)),
        "event_stream": EventStreamResource(home=str(home)),
        "pageviews": PageviewsResource(home=str(home)),
    }
