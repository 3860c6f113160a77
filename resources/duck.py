"""DuckDB, set up to run offline, in UTC and within the memory limit."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

import duckdb
import pyarrow as pa

from resources.errors import UserError, first_line
from resources.lakehouse import Lakehouse
from resources.session import AnySession, Item, Result
from resources.settings import Settings
from resources.storage import Storage, name_of
from resources.tables import Table

_BYTES_PER_THREAD = 256 * 2**20


@contextmanager
def connect(settings: Settings, scratch: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    """A private database in memory, so that parallel runs share no file lock."""
    config: dict[str, Any] = {
        "memory_limit": f"{int(settings.memory_limit)}B",
        "threads": min(os.cpu_count() or 1, max(1, settings.memory_limit // _BYTES_PER_THREAD)),
        "temp_directory": str(scratch / f"spill-{uuid4().hex}"),
        "autoinstall_known_extensions": False,
    }
    with duckdb.connect(":memory:", config=config) as connection:
        connection.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false")
        if (storage := Storage(settings)).is_s3:
            from resources.duck_s3 import DuckS3  # Slow to import.

            # Reads call back into Python, which a background thread must not do as it exits.
            connection.execute("SET async_threads = 0")
            connection.register_filesystem(DuckS3(storage.s3))
        try:
            yield connection
        except duckdb.OutOfMemoryException as error:
            raise UserError(
                f"{first_line(error)}. Raise MEMORY_LIMIT, or free some disk."
            ) from error
        except duckdb.IOException as error:
            raise UserError(first_line(error)) from error


def literal(text: str) -> str:
    """For the places where DuckDB takes no parameter: views and COPY's target."""
    return "'" + text.replace("'", "''") + "'"


@dataclass
class Session(AnySession):
    connection: duckdb.DuckDBPyConnection
    is_distributed = False

    def files(
        self, name: str, schema: pa.Schema, paths: Sequence[str], addressed: bool = False
    ) -> None:
        address = ", _file, _pos" if addressed else ""
        if not paths:
            source = f"(SELECT {self._casts(schema, ())}, 0 AS _file, 0::BIGINT AS _pos LIMIT 0)"
        else:
            source = (
                f"(SELECT *, file_index::INT AS _file, file_row_number AS _pos FROM {_scan(paths)})"
            )
        if deletes := sorted({file for path in paths for file in getattr(path, "deletes", ())}):
            names = ", ".join(literal(name_of(path)) for path in paths)
            source += f""" ANTI JOIN (
                SELECT list_position([{names}], parse_filename(file_path)) - 1 AS _file, pos AS _pos
                FROM {_scan(deletes)}
            ) USING (_file, _pos)"""
        columns = ", ".join(f'"{column}"' for column in schema.names)
        self.view(name, f"SELECT {columns}{address} FROM {source}")

    def view(self, name: str, query: str) -> None:
        self.connection.execute(f"CREATE OR REPLACE VIEW {name} AS {query}")

    def given(self, name: str, rows: pa.Table) -> None:
        self.connection.register(name, rows)

    def keep(self, name: str, query: str, **parameters: object) -> None:
        self.connection.execute(f"CREATE OR REPLACE TEMP TABLE {name} AS {query}", parameters)

    def rows(self, query: str, **parameters: object) -> list[tuple[Any, ...]]:
        return self.connection.execute(query, parameters).fetchall()

    def each_row(self, query: str, **parameters: object) -> Iterator[tuple[Any, ...]]:
        """For many rows. No other query may run until the last is read."""
        result = self.connection.execute(query, parameters)
        while rows := result.fetchmany(2048):
            yield from rows

    def arrow(self, query: str, **parameters: object) -> pa.Table:
        return self.connection.sql(query, params=parameters).to_arrow_table()

    def write(
        self, table: Table, query: str, folder: str | Path, **parameters: object
    ) -> list[str]:
        given = [column for column, *_ in self.rows(f"DESCRIBE {query}", **parameters)]
        path = f"{folder}/{uuid4().hex}.parquet"
        written = self.value(
            f"COPY (SELECT {self._casts(table.schema, given)} FROM ({query})) "
            f"TO {literal(path)} (COMPRESSION zstd, COMPRESSION_LEVEL 1)",
            **parameters,
        )
        if not written:
            Path(path).unlink(missing_ok=True)
        return [path] if written else []

    def new_folder(self, lake: Lakehouse) -> str:
        return str(lake.new_folder())

    def spread(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        return list(map(work, items))

    def _casts(self, schema: pa.Schema, given: Sequence[str]) -> str:
        types = self.connection.from_arrow(schema.empty_table()).types
        return ", ".join(
            f'CAST({name if name in given else "NULL"} AS {sql_type}) AS "{name}"'
            for name, sql_type in zip(schema.names, types, strict=True)
        )


def _scan(paths: Sequence[str]) -> str:
    listed = ", ".join(literal(_without_wildcards(path)) for path in paths)
    return f"read_parquet([{listed}], hive_partitioning = false)"


def _without_wildcards(path: str) -> str:
    return "".join(f"[{character}]" if character in "*?[" else character for character in path)
