"""DuckDB, set up to run offline, in UTC and within the memory limit."""

import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

import duckdb
import pyarrow as pa

from resources.errors import UserError, first_line
from resources.settings import Settings
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb.merge import merge_by_address
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import Table, type_name
from wikiedits_assets.lakehouse.session import AnySession, Item, Relation, Result, bind
from wikiedits_assets.lakehouse.storage import (
    HOW_TO_REPAIR,
    AnyPath,
    DamagedDataFileError,
    Storage,
    data_path,
    name_of,
)

_BYTES_PER_THREAD = 256 * 2**20


def duckdb_config(settings: Settings) -> dict[str, Any]:
    return {
        "memory_limit": f"{int(settings.memory_limit)}B",
        "threads": min(settings.workers, max(1, settings.memory_limit // _BYTES_PER_THREAD)),
        "autoinstall_known_extensions": False,
        "scheduler_process_partial": True,  # Or Ctrl-C may wait for the query's end.
    }


@contextmanager
def connect(settings: Settings, scratch: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    """A private database in memory, so that parallel runs share no file lock."""
    with (
        duckdb.connect(":memory:", config=duckdb_config(settings)) as connection,
        for_the_lake(connection, Storage(settings), scratch),
    ):
        yield connection


@contextmanager
def for_the_lake(
    connection: duckdb.DuckDBPyConnection, storage: Storage, scratch: Path
) -> Iterator[None]:
    """Lets a connection reach the warehouse and spill into the lake, and words its faults."""
    connection.execute(
        f"SET temp_directory = {literal(str(scratch / f'spill-{uuid4().hex}'))}; "
        "SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false"
    )
    if storage.is_s3:
        from wikiedits_assets.lakehouse.duckdb.s3 import DuckS3  # Slow to import.

        # Reads call back into Python, which a background thread must not do as it exits.
        connection.execute("SET async_threads = 0")
        connection.register_filesystem(DuckS3(storage.s3))
    try:
        yield
    except duckdb.OutOfMemoryException as error:
        raise UserError(
            f"{first_line(error)}. Raise WIKIEDITS_MEMORY_LIMIT, or free some disk."
        ) from error
    except (duckdb.IOException, duckdb.InvalidInputException) as error:
        if storage.warehouse in (cause := first_line(error)):
            raise DamagedDataFileError(f"{cause}. {HOW_TO_REPAIR}") from error
        raise UserError(cause) from error


def literal(text: str) -> str:
    """For the places where DuckDB takes no parameter: views and COPY's target."""
    return "'" + text.replace("'", "''") + "'"


@dataclass
class Session(AnySession):
    connection: duckdb.DuckDBPyConnection
    is_distributed = False
    _views: dict[str, Relation] = field(default_factory=dict)
    _unused: list[str] = field(default_factory=list)
    """Statements that drop what no relation refers to any more."""

    def read_parquet(
        self, schema: pa.Schema, paths: Sequence[AnyPath], addressed: bool = False
    ) -> Relation:
        files = list(map(data_path, paths))
        address = ", _file, _pos" if addressed else ""
        if not paths:
            source = f"(SELECT {self._casts(schema, ())}, 0 AS _file, 0::BIGINT AS _pos LIMIT 0)"
        else:
            is_mixed = any(file.may_lack_columns for file in files)
            scan = _scan(
                [file.location for file in files], self._by_name(schema) if is_mixed else ""
            )
            source = f"(SELECT *, file_index::INT AS _file, file_row_number AS _pos FROM {scan})"
        if deletes := sorted({name for file in files for name in file.deletes}):
            names = ", ".join(literal(name_of(path)) for path in paths)
            source += f""" ANTI JOIN (
                SELECT list_position([{names}], parse_filename(file_path)) - 1 AS _file, pos AS _pos
                FROM {_scan(deletes)}
            ) USING (_file, _pos)"""
        columns = ", ".join(map(quoted, schema.names))
        return Relation(f"(SELECT {columns}{address} FROM {source})")

    def from_arrow(self, rows: pa.Table) -> Relation:
        relation = self._temporary("VIEW")
        self.connection.register(relation.text, rows)
        return relation

    def materialize(self, query: str, **arguments: object) -> Relation:
        relation = self._temporary("TABLE")
        self.connection.execute(*bind(f"CREATE TEMP TABLE {relation.text} AS {query}", arguments))
        return relation

    def create_view(self, name: str, relation: Relation) -> None:
        kind = f"MACRO {name} AS TABLE" if name.endswith(")") else f"VIEW {name} AS"
        self.connection.execute(f"CREATE OR REPLACE {kind} FROM {relation.text}")
        self._views[name] = relation

    def rows(self, query: str, **arguments: object) -> list[tuple[Any, ...]]:
        return self.connection.execute(*bind(query, arguments)).fetchall()

    def each_row(self, query: str, **arguments: object) -> Iterator[tuple[Any, ...]]:
        """For many rows. No other query may run until the last is read."""
        result = self.connection.execute(*bind(query, arguments))
        while rows := result.fetchmany(2048):
            yield from rows

    def arrow(self, query: str, **arguments: object) -> pa.Table:
        text, values = bind(query, arguments)
        return self.connection.sql(text, params=values).to_arrow_table()

    def result(self, query: str, **relations: Relation) -> duckdb.DuckDBPyRelation:
        """Rows to show or save. They can be read until the next result is asked for."""
        self._views[""] = relation = self.relation(query, **relations)
        return self.connection.sql(relation.text)

    def write(self, table: Table, query: str, folder: str | Path, **arguments: object) -> list[str]:
        path = f"{folder}/{uuid4().hex}.parquet"
        written = self.value(
            f"COPY ({self._as_rows_of(table, query, arguments)}) "
            f"TO {literal(path)} (COMPRESSION zstd, COMPRESSION_LEVEL 1)",
            **arguments,
        )
        if not written:
            Path(path).unlink(missing_ok=True)
        return [path] if written else []

    def pieces(self, table: Table, query: str, **arguments: object) -> Iterator[pa.Table]:
        """Yields the rows that `write` would write. No other query may run meanwhile."""
        text, values = bind(self._as_rows_of(table, query, arguments), arguments)
        for batch in self.connection.sql(text, params=values).to_arrow_reader(20_000):
            yield pa.table(batch).cast(table.schema)

    def _as_rows_of(self, table: Table, query: str, arguments: dict[str, object]) -> str:
        given = [column for column, *_ in self.rows(f"DESCRIBE {query}", **arguments)]
        return f"SELECT {self._casts(table.schema, given)} FROM ({query}\n)"

    def _temporary(self, kind: str) -> Relation:
        # Dropped here, as a finalizer may run in the middle of another query.
        while self._unused:
            self.connection.execute(self._unused.pop())
        relation = Relation(f"r_{uuid4().hex}")
        weakref.finalize(relation, self._unused.append, f"DROP {kind} IF EXISTS {relation.text}")
        return relation

    def new_folder(self, lake: Lakehouse) -> str:
        return str(lake.new_folder())

    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        return list(map(work, items))

    def _merge(
        self, draft: Draft, changes: Relation, sources: Sequence[AnyPath], columns: Sequence[str]
    ) -> None:
        merge_by_address(self, draft, changes, sources, columns)

    def _by_name(self, schema: pa.Schema) -> str:
        """Reads a column that a file lacks as null."""
        columns = ", ".join(
            f"'{name}': {{name: '{name}', type: {literal(sql_type)}, default_value: NULL}}"
            for name, sql_type in zip(schema.names, _sql_types(schema), strict=True)
        )
        return f", schema = MAP {{{columns}}}"

    def _casts(self, schema: pa.Schema, given: Sequence[str]) -> str:
        return ", ".join(
            f"CAST({quoted(name) if name in given else 'NULL'} AS {sql_type}) AS {quoted(name)}"
            for name, sql_type in zip(schema.names, _sql_types(schema), strict=True)
        )


def _sql_types(schema: pa.Schema) -> list[str]:
    return list(map(_sql_type, schema.types))


@cache
def _sql_type(data_type: pa.DataType) -> str:
    if pa.types.is_map(data_type):
        return f"MAP({_sql_type(data_type.key_type)}, {_sql_type(data_type.item_type)})"
    if pa.types.is_list(data_type):
        return f"{_sql_type(data_type.value_type)}[]"
    if pa.types.is_struct(data_type):
        return f"STRUCT({', '.join(f'{quoted(f.name)} {_sql_type(f.type)}' for f in data_type)})"
    return type_name(data_type)


def quoted(name: str) -> str:
    """Returns a name as an SQL identifier."""
    return '"' + name.replace('"', '""') + '"'


def _scan(paths: Sequence[str], options: str = "") -> str:
    listed = ", ".join(literal(_without_wildcards(path)) for path in paths)
    return f"read_parquet([{listed}], hive_partitioning = false{options})"


def _without_wildcards(path: str) -> str:
    return "".join(f"[{character}]" if character in "*?[" else character for character in path)
