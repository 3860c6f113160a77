"""What a transform needs of an engine. Its SQL is DuckDB's, whichever engine runs it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa

from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import BIGINT, Table
from wikiedits_assets.lakehouse.storage import AnyPath

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Relation:
    """Rows that a query takes as an argument: `sql.rows("FROM $edits", edits=relation)`."""

    text: str
    inputs: tuple["Relation", ...] = ()
    """Held here, since an engine frees a relation once nothing refers to it."""


def bind(query: str, arguments: Mapping[str, object]) -> tuple[str, dict[str, object]]:
    """The query with its relations in place, and the values that it uses as parameters."""
    values = {}

    def in_place(match: re.Match[str]) -> str:
        name = match[1]
        if isinstance(argument := arguments.get(name), Relation):
            return argument.text
        if name in arguments:
            values[name] = argument
        return match[0]

    return re.sub(r"--.*|'[^']*'|\$(\w+)", in_place, query), values


class AnySession(ABC):
    """Relations go in, and small results or Parquet files come out."""

    is_distributed: bool

    @abstractmethod
    def read_parquet(
        self, schema: pa.Schema, paths: Sequence[AnyPath], addressed: bool = False
    ) -> Relation:
        """Addressed rows also have `_file`, an index of `paths`, and `_pos`."""

    @abstractmethod
    def from_arrow(self, rows: pa.Table) -> Relation: ...

    def ids(self, column: str, ids: Iterable[int]) -> Relation:
        return self.from_arrow(pa.table({column: pa.array(list(ids), BIGINT)}))

    def relation(self, query: str, **inputs: Relation) -> Relation:
        """Worked out anew by each query that reads it."""
        return Relation(f"({bind(query, inputs)[0]}\n)", tuple(inputs.values()))

    def union(self, *parts: Relation) -> Relation:
        return Relation(f"({' UNION ALL '.join(f'FROM {part.text}' for part in parts)})", parts)

    @abstractmethod
    def materialize(self, query: str, **arguments: object) -> Relation:
        """Worked out once."""

    @abstractmethod
    def rows(self, query: str, **arguments: object) -> list[tuple[Any, ...]]: ...

    @abstractmethod
    def write(self, table: Table, query: str, folder: str | Path, **arguments: object) -> list[str]:
        """Stages a query's rows, in order, as the table's columns. Those it lacks are null."""

    @abstractmethod
    def new_folder(self, lake: Lakehouse) -> str:
        """A place to stage files that all of the engine's workers can reach."""

    @abstractmethod
    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Runs Python on the engine's workers. Results must be small."""

    def apply_changes(
        self,
        draft: Draft,
        changes: Relation,
        sources: Sequence[AnyPath],
        columns: Sequence[str] = (),
    ) -> None:
        """Applies inserts, updates and deletes to a draft.

        `changes` has `change`, and the table's key and sort columns. `old_file` and `old_pos` give
        the old row's address in the draft, and `_file` and `_pos` the new row's in `sources`.
        `_bytes` is about its size. A new row takes `columns` from `changes`.
        """
        query = "SELECT change, count(*) FROM $changes GROUP BY change"
        counts = dict(self.rows(query, changes=changes))
        draft.report = {f"{kind}s": counts.get(kind, 0) for kind in ("insert", "update", "delete")}
        draft.incoming = []
        if counts:
            self._merge(draft, changes, sources, columns)

    @abstractmethod
    def _merge(
        self, draft: Draft, changes: Relation, sources: Sequence[AnyPath], columns: Sequence[str]
    ) -> None: ...

    def row(self, query: str, **arguments: object) -> tuple[Any, ...]:
        (row,) = self.rows(query, **arguments)
        return row

    def value(self, query: str, **arguments: object) -> Any:
        return self.row(query, **arguments)[0]

    @abstractmethod
    def create_view(self, name: str, relation: Relation) -> None:
        """Gives rows the name that a user's own SQL knows them by."""
