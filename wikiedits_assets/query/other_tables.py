"""Shows DuckDB the tables that other programs keep in the lake's catalog.

They may use any feature of Iceberg, so PyIceberg reads them, and not our own reader.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import duckdb
import pyarrow as pa
from pyiceberg.catalog import Catalog
from pyiceberg.exceptions import RESTError
from pyiceberg.io.pyarrow import ArrowScan
from pyiceberg.table import ALWAYS_TRUE, Table
from pyiceberg.typedef import Identifier

from resources.errors import cause_of, first_line
from wikiedits_assets.lakehouse.duckdb.session import Session, quoted
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.notices import notices
from wikiedits_assets.query.views import SEARCHED_SCHEMAS, views
from wikiedits_assets.tables.user_tables import NAMESPACE, stored_user_table

_INTERNAL = "wikiedits"


@dataclass
class _Rows:
    """An Iceberg table as an Arrow stream that each query reads anew, a file at a time."""

    table: Table

    def __arrow_c_schema__(self) -> object:
        return self.table.schema().as_arrow().__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        table, schema = self.table, self.table.schema().as_arrow()
        scan = ArrowScan(table.metadata, table.io, table.schema(), ALWAYS_TRUE)
        batches = (
            batch.cast(schema)
            for file in table.scan().plan_files()
            for batch in scan.to_record_batches([file])
        )
        return pa.RecordBatchReader.from_batches(schema, batches).__arrow_c_stream__()


def other_tables(lake: Lakehouse, words: Collection[str] | None = None) -> list[Identifier]:
    """Returns the tables that are not the product's. Given a query's words, those it may name."""

    def is_named(name: str) -> bool:
        return words is None or all(word in words for word in re.findall(r"\w+", name.lower()))

    def is_ours(space: str, name: str) -> bool:
        is_users = space == NAMESPACE and stored_user_table(lake, name) is not None
        return is_users or space == _INTERNAL or f"{space}.{name}".lower() in views()

    def within(parent: Identifier) -> Iterator[Identifier]:
        catalog: Catalog = lake.catalog
        for space in catalog.list_namespaces(parent):
            if len(space) > len(parent) and (space[0] in SEARCHED_SCHEMAS or is_named(space[-1])):
                yield from catalog.list_tables(space)
                yield from within(space)

    found = (name for name in within(()) if is_named(name[-1]))
    return [name for name in found if not is_ours(".".join(name[:-1]), name[-1])]


def create_other_views(lake: Lakehouse, sql: Session, words: Collection[str] | None = None) -> None:
    """Gives each a view, in a schema that is called after its namespace."""
    path = sql.value("SELECT current_setting('search_path')")
    for name in other_tables(lake, words):
        schema = f"memory.{quoted('.'.join(name[:-1]))}"
        try:
            rows = sql.connection.from_arrow(_Rows(lake.catalog.load_table(name)))
            sql.connection.execute(f"CREATE SCHEMA IF NOT EXISTS {schema}; USE {schema}")
            rows.create_view(name[-1])
        except (OSError, ValueError, RESTError, duckdb.Error) as error:  # The rest must still open.
            notices.warning(f"Cannot open {'.'.join(name)}: {first_line(cause_of(error))}.")
        sql.rows("SET search_path = $path", path=path)
