"""Opens the Iceberg catalog that the settings name: SQLite, PostgreSQL or REST."""

from functools import cached_property

from pyiceberg.catalog import Catalog
from pyiceberg.catalog.sql import IcebergTables, SqlCatalog
from pyiceberg.exceptions import RESTError
from pyiceberg.table import Table
from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError, DatabaseError

from resources.errors import UserError, cause_of, first_line
from resources.settings import Settings
from wikiedits_assets.lakehouse.storage import Storage

CATALOG_NAME = "wikiedits"
FILE_IO = {"py-io-impl": "wikiedits_assets.lakehouse.durable_io.DurableFileIO"}


def catalog_url(settings: Settings) -> URL:
    """It prints without its password."""
    if not (given := settings.catalog_uri.get_secret_value()):
        return URL.create("sqlite", database=str(settings.home / "catalog.db"))
    try:
        url = make_url(given)
    except (ArgumentError, ValueError):
        url = URL.create("")
    if url.drivername not in ("postgresql", "http", "https"):
        raise UserError(
            "WIKIEDITS_CATALOG_URI must be a URL that starts postgresql://, https:// or http://."
        )
    return url


def catalog_address(settings: Settings) -> str:
    """For messages, so without a password."""
    url = catalog_url(settings)
    return str(url.database if url.drivername == "sqlite" else url.set(query={}))


class _SqlCatalog(SqlCatalog):
    """A metadata file never changes, and in a large lake takes long to parse."""

    @cached_property
    def _loaded(self) -> dict[tuple[str, str], Table]:
        return {}

    def _convert_orm_to_iceberg(self, orm_table: IcebergTables) -> Table:
        name = orm_table.table_namespace, orm_table.table_name
        known = self._loaded.get(name)
        if not known or known.metadata_location != orm_table.metadata_location:
            known = self._loaded[name] = super()._convert_orm_to_iceberg(orm_table)
        return Table(name, known.metadata, known.metadata_location, known.io, self)


def open_catalog(settings: Settings) -> Catalog:
    url, storage = catalog_url(settings), Storage(settings)
    storage.refuse_if_unreachable()
    options = {
        "warehouse": storage.warehouse,
        **FILE_IO,
        "s3.endpoint": str(settings.s3_endpoint or "").rstrip("/"),
        "s3.region": settings.s3_region,
        "s3.access-key-id": settings.s3_access_key_id.get_secret_value(),
        "s3.secret-access-key": settings.s3_secret_access_key.get_secret_value(),
    }
    options = {name: value for name, value in options.items() if value}
    shown = catalog_address(settings)
    try:
        if url.drivername.startswith("http"):
            return _rest_catalog(settings, options)
        if url.drivername == "sqlite":
            url = url.update_query_dict({"timeout": "60"})
        else:
            url = url.set(
                drivername="postgresql+psycopg2", query={"connect_timeout": "10", **url.query}
            )
        uri = url.render_as_string(hide_password=False)
        return _SqlCatalog(CATALOG_NAME, uri=uri, pool_pre_ping="true", **options)
    except ModuleNotFoundError:
        raise UserError("A PostgreSQL catalog needs the extra: pip install '.[postgres]'") from None
    except DatabaseError as error:
        raise UserError(f"Cannot open the catalog {shown}: {first_line(error.orig)}.") from None
    except (RESTError, OSError) as error:
        raise UserError(f"Cannot open the catalog {shown}: {cause_of(error)}.") from None


def _rest_catalog(settings: Settings, options: dict[str, str]) -> Catalog:
    from pyiceberg.catalog.rest import RestCatalog  # Slow to import.

    return RestCatalog(CATALOG_NAME, **options | rest_options(settings))


def rest_options(settings: Settings) -> dict[str, str]:
    """Both engines' clients take the same names."""
    secrets = {
        name: value.get_secret_value() for name, value in settings.catalog_properties.items()
    }
    return {"uri": settings.catalog_uri.get_secret_value(), **secrets}
