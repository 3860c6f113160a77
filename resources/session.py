"""What a transform needs of an engine. Its SQL is DuckDB's, whichever engine runs it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa

from resources.lakehouse import Lakehouse
from resources.tables import Table

Item = TypeVar("Item")
Result = TypeVar("Result")


class AnySession(ABC):
    """Named relations go in, and small results or Parquet files come out."""

    is_distributed: bool

    @abstractmethod
    def files(
        self, name: str, schema: pa.Schema, paths: Sequence[str], addressed: bool = False
    ) -> None:
        """Names Parquet files. Addressed rows also have `_file`, an index of paths, and `_pos`."""

    @abstractmethod
    def view(self, name: str, query: str) -> None: ...

    @abstractmethod
    def keep(self, name: str, query: str, **parameters: object) -> None:
        """Like a view, but worked out once."""

    @abstractmethod
    def rows(self, query: str, **parameters: object) -> list[tuple[Any, ...]]: ...

    @abstractmethod
    def write(
        self, table: Table, query: str, folder: str | Path, **parameters: object
    ) -> list[str]:
        """Stages a query's rows, in order, as the table's columns. Those it lacks are null."""

    @abstractmethod
    def new_folder(self, lake: Lakehouse) -> str:
        """A place to stage files that all of the engine's workers can reach."""

    @abstractmethod
    def spread(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Runs Python on the engine's workers. Results must be small."""

    def row(self, query: str, **parameters: object) -> tuple[Any, ...]:
        (row,) = self.rows(query, **parameters)
        return row

    def value(self, query: str, **parameters: object) -> Any:
        return self.row(query, **parameters)[0]
