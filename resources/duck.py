"""DuckDB, set up to run offline, in UTC and within the memory limit."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

import duckdb
import pyarrow as pa

from resources.errors import UserError
from resources.settings import Settings
from resources.tables import Table

_BYTES_PER_THREAD = 256 * 2**20


def duckdb_config(settings: Settings) -> dict[str, Any]:
    affordable_threads = max(1, settings.memory_limit // _BYTES_PER_THREAD)
    return {
        "memory_limit": f"{int(settings.memory_limit)}B",
        "threads": min(os.cpu_count() or 1, affordable_threads),
        "autoinstall_known_extensions": False,
    }


@contextmanager
def connect(config: dict[str, Any], scratch: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    """A private database in memory, so that parallel runs share no file lock."""
    spill = {"temp_directory": str(scratch / f"spill-{uuid4().hex}")}
    with duckdb.connect(":memory:", config=config | spill) as connection:
        connection.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false")
        try:
            yield connection
        except duckdb.OutOfMemoryException as error:
            cause = str(error).partition("\n")[0]
            raise UserError(f"{cause}. Raise MEMORY_LIMIT, or free some disk.") from error
        except duckdb.IOException as error:
            raise UserError(str(error).partition("\n")[0]) from error


def literal(text: str) -> str:
    """For the places where DuckDB takes no parameter: views and COPY's target."""
    return "'" + text.replace("'", "''") + "'"


@dataclass
class Session:
    """What transforms need of an engine: named relations in, rows or Parquet files out."""

    connection: duckdb.DuckDBPyConnection

    def files(
        self, name: str, schema: pa.Schema, paths: Sequence[str], addressed: bool = False
    ) -> None:
        """Names Parquet files. Addressed rows also have `_file`, an index of paths, and `_pos`."""
        if paths:
            listed = ", ".join(literal(_without_wildcards(path)) for path in paths)
            address = ", file_index::INT AS _file, file_row_number AS _pos" if addressed else ""
            query = f"SELECT *{address} FROM read_parquet([{listed}], hive_partitioning = false)"
        else:
            address = ", NULL::INT AS _file, NULL::BIGINT AS _pos" if addressed else ""
            query = f"SELECT {self._casts(schema, ())}{address} WHERE false"
        self.view(name, query)

    def view(self, name: str, query: str) -> None:
        self.connection.execute(f"CREATE OR REPLACE VIEW {name} AS {query}")

    def given(self, name: str, rows: pa.Table) -> None:
        self.connection.register(name, rows)

    def keep(self, name: str, query: str, **parameters: object) -> None:
        self.connection.execute(f"CREATE OR REPLACE TEMP TABLE {name} AS {query}", parameters)

    def rows(self, query: str, **parameters: object) -> list[tuple[Any, ...]]:
        return self.connection.execute(query, parameters).fetchall()

    def row(self, query: str, **parameters: object) -> tuple[Any, ...]:
        (row,) = self.rows(query, **parameters)
        return row

    def value(self, query: str, **parameters: object) -> Any:
        return self.row(query, **parameters)[0]

    def arrow(self, query: str, **parameters: object) -> pa.Table:
        return self.connection.sql(query, params=parameters).to_arrow_table()

    def write(self, table: Table, query: str, folder: Path, **parameters: object) -> list[Path]:
        """Stages a query's rows, in order, as the table's columns. Those it lacks are null."""
        given = [column for column, *_ in self.rows(f"DESCRIBE {query}", **parameters)]
        path = folder / f"{uuid4().hex}.parquet"
        written = self.value(
            f"COPY (SELECT {self._casts(table.schema, given)} FROM ({query})) "
            f"TO {literal(str(path))} (COMPRESSION zstd, COMPRESSION_LEVEL 1)",
            **parameters,
        )
        return [path] if written else []

    def _casts(self, schema: pa.Schema, given: Sequence[str]) -> str:
        types = self.connection.from_arrow(schema.empty_table()).types
        return ", ".join(
            f'CAST({name if name in given else "NULL"} AS {sql_type}) AS "{name}"'
            for name, sql_type in zip(schema.names, types, strict=True)
        )


def _without_wildcards(path: str) -> str:
    return "".join(f"[{character}]" if character in "*?[" else character for character in path)
