"""How a table is declared. Schemas, Dagster's metadata, checks and docs derive from this."""

from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

STRING = pa.string()
INT = pa.int32()
BIGINT = pa.int64()
DOUBLE = pa.float64()
DATE = pa.date32()
BOOLEAN = pa.bool_()
TIMESTAMP = pa.timestamp("us")  # Always UTC, and zoneless so that no reader shifts it.
STRINGS = pa.list_(STRING)

PartitionValues = tuple[str, ...]
"""The wiki and, where a table has them, the snapshot. A shorter tuple selects more."""


@dataclass(frozen=True)
class Column:
    name: str
    type: pa.DataType
    description: str
    labels: tuple[str, ...] = ()
    """The only values allowed, besides null."""
    made_from: str = ""
    """Columns of the upstream asset, separated by spaces."""


@dataclass(frozen=True)
class Table:
    name: str
    description: str
    columns: tuple[Column, ...]
    wiki_column: str | None
    """None for a streaming table, where one commit writes one file for all wikis."""
    has_snapshots: bool = False
    key: tuple[str, ...] = ()
    """Columns that tell the rows of one partition apart."""
    pruned_by: tuple[str, ...] = ()
    """Columns whose bounds Iceberg keeps. Others keep none, so no text leaks into metadata."""
    looked_up_by: tuple[str, ...] = ()
    """Columns with bloom filters, so that a search for one value skips most row groups."""
    sorted_by: tuple[str, ...] = ()
    """The order in which a merge writes rows."""
    large_column: str | None = None
    """One that may hold megabytes a row. It is streamed, and never joined or sorted."""
    row_bytes: str = "0"
    """SQL on the other columns, for about the size of that one."""
    varied: tuple[str, ...] = ()
    """Text columns whose values seldom repeat, so that a dictionary would only cost time."""
    origin: tuple[str, str] = ("revision_id", "revision_dt")
    """For a table that is merged, the id and time of the revision that a row was made from."""

    @property
    def partitioning(self) -> tuple[str, ...]:
        if self.wiki_column is None:
            return ()
        return (self.wiki_column, "snapshot") if self.has_snapshots else (self.wiki_column,)

    @property
    def is_streaming(self) -> bool:
        """Whether it takes a commit every few seconds, and its rows age by their time."""
        times = [column.name for column in self.columns if column.type == TIMESTAMP]
        return self.wiki_column is None and any(name in times for name in self.pruned_by[:1])

    @cached_property
    def schema(self) -> pa.Schema:
        return pa.schema(
            pa.field(column.name, column.type, metadata={"doc": column.description})
            for column in self.columns
        )


def type_name(data_type: pa.DataType) -> str:
    """The type as Hive and Spark spell it."""
    if pa.types.is_map(data_type):
        return f"map<{type_name(data_type.key_type)}, {type_name(data_type.item_type)}>"
    if pa.types.is_list(data_type):
        return f"array<{type_name(data_type.value_type)}>"
    if pa.types.is_struct(data_type):
        return f"struct<{', '.join(f'{f.name}: {type_name(f.type)}' for f in data_type)}>"
    if pa.types.is_decimal(data_type):
        return f"decimal({data_type.precision}, {data_type.scale})"
    if pa.types.is_time(data_type):
        return "time"
    names = {INT: "int", BIGINT: "bigint", BOOLEAN: "boolean", TIMESTAMP: "timestamp", DATE: "date"}
    return names.get(data_type, str(data_type))
