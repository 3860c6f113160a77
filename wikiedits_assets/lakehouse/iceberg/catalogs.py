"""Opens the Iceberg catalog that the settings name: SQLite, PostgreSQL or REST."""

from functools import cached_property
from typing import cast

from pyiceberg.catalog import Catalog
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.exceptions import CommitFailedException, NoSuchTableError, RESTError
from pyiceberg.table import CommitTableResponse, Table
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.table.update import (
    RemoveSnapshotsUpdate,
    TableRequirement,
    TableUpdate,
    ValidatableTableRequirement,
)
from pyiceberg.typedef import Identifier
from sqlalchemy import URL, make_url, text
from sqlalchemy.exc import ArgumentError, DatabaseError

from resources.errors import UserError, cause_of, first_line
from resources.settings import Settings
from wikiedits_assets.lakehouse.iceberg.snapshots import held
from wikiedits_assets.lakehouse.storage import Storage

CATALOG_NAME = "wikiedits"
FILE_IO = {"py-io-impl": "wikiedits_assets.lakehouse.iceberg.durable_io.DurableFileIO"}
_METADATA_LOCATION = text(
    "SELECT metadata_location FROM iceberg_tables "
    "WHERE catalog_name = :catalog AND table_namespace = :namespace AND table_name = :name"
)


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


class _AssertNoNewRef(ValidatableTableRequirement):
    """Removing a snapshot also removes any tag or branch that it has been given meanwhile."""

    type: str = "assert-no-new-ref"
    removed: set[int]

    def validate(self, base_metadata: TableMetadata | None) -> None:  # type: ignore[override]
        if base_metadata and self.removed & held(base_metadata):
            raise CommitFailedException("A branch or tag now holds an expiring snapshot.")


class _SqlCatalog(SqlCatalog):
    """A metadata file never changes, and in a large lake takes long to parse."""

    @cached_property
    def _loaded(self) -> dict[Identifier, Table]:
        return {}

    def load_table(self, identifier: str | Identifier) -> Table:
        key = self.identifier_to_tuple(identifier)
        namespace, name = ".".join(key[:-1]), key[-1]
        with self.engine.connect() as connection:
            given = {"catalog": self.name, "namespace": namespace, "name": name}
            location = connection.scalar(_METADATA_LOCATION, given)
        if location is None:
            raise NoSuchTableError(f"Table does not exist: {namespace}.{name}")
        if not (known := self._loaded.get(key)) or known.metadata_location != location:
            known = self._loaded[key] = super().load_table(identifier)
        return Table(key, known.metadata, known.metadata_location, known.io, self)

    def commit_table(
        self,
        table: Table,
        requirements: tuple[TableRequirement, ...],
        updates: tuple[TableUpdate, ...],
    ) -> CommitTableResponse:
        for update in updates:
            if isinstance(update, RemoveSnapshotsUpdate):
                guard = _AssertNoNewRef(removed=set(update.snapshot_ids))
                requirements += (cast(TableRequirement, guard),)
        done, key = super().commit_table(table, requirements, updates), table.name()
        self._loaded[key] = Table(key, done.metadata, done.metadata_location, table.io, self)
        return done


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
