"""The tables `my.NAME` that the lake holds. Their columns are known only from the catalog."""

import pyarrow as pa
from pyiceberg.io.pyarrow import schema_to_pyarrow

from resources.errors import UserError
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import BIGINT, INT, STRING, TIMESTAMP, Column, Table

NAMESPACE = "my"


def user_table(name: str, schema: pa.Schema | None = None) -> Table:
    columns = tuple(Column(field.name, _stored_type(field.type), "") for field in schema or ())
    return Table(f"{NAMESPACE}.{name}", f"The query in tables/{name}.sql.", columns, None)


def stored_user_table(lake: Lakehouse, name: str) -> Table | None:
    """Returns None if the lake lacks the table, or if it is another program's."""
    iceberg = lake.open(table := user_table(name)).iceberg
    is_ours = iceberg.properties.get("comment") == table.description
    return user_table(name, schema_to_pyarrow(iceberg.schema())) if is_ours else None


def stored_user_tables(lake: Lakehouse) -> dict[str, Table]:
    """Returns the user's tables by name."""
    listed = lake.catalog.list_tables(NAMESPACE) if lake.catalog.namespace_exists(NAMESPACE) else ()
    return {name: table for _, name in listed if (table := stored_user_table(lake, name))}


def _stored_type(given: pa.DataType) -> pa.DataType:
    """Returns the nearest of the types that Iceberg has, and that our other tables use."""
    if pa.types.is_interval(given) or pa.types.is_union(given):
        raise UserError("Iceberg has no type for intervals or unions. Cast the column to another.")
    if given == pa.uint64():
        return pa.decimal128(20, 0)
    if pa.types.is_map(given):
        return pa.map_(_stored_type(given.key_type), _stored_type(given.item_type))
    if pa.types.is_struct(given):
        return pa.struct({field.name: _stored_type(field.type) for field in given})
    if pa.types.is_nested(given):
        return pa.list_(_stored_type(given.value_type))
    if pa.types.is_integer(given):
        return INT if given == INT or given.bit_width < INT.bit_width else BIGINT
    if pa.types.is_timestamp(given):
        return TIMESTAMP
    if pa.types.is_dictionary(given) or given in (pa.large_string(), pa.null()):
        return STRING
    # DuckDB sums whole numbers into 38 digits.
    return {pa.decimal128(38, 0): BIGINT, pa.large_binary(): pa.binary()}.get(given, given)
