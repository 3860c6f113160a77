"""Puts a table's field ids into Parquet files, as the Iceberg specification requires.

Only the stored table knows its ids, since they depend on the order in which it gained its columns.
So they are settled at the commit, whoever wrote the file, by changing the schema in its footer.
No Parquet library does that without rewriting the rows, and Spark writes no ids inside a list.
"""

from collections.abc import Iterator
from functools import cache
from io import BytesIO
from itertools import count

import pyarrow as pa

from wikiedits_assets.lakehouse.schema import Table
from wikiedits_assets.lakehouse.storage import Storage

_ID = b"PARQUET:field_id"
_SPARE_IDS = 1_000_000

# A footer is in Thrift's compact protocol. These are its types, and the fields of a SchemaElement.
_TRUE, _FALSE, _BYTE, _I32, _BINARY, _STRUCT = 1, 2, 3, 5, 8, 12
_NAME, _CHILD_COUNT, _FIELD_ID = 4, 5, 9

_Struct = dict[int, tuple[int, bytes]]
"""Maps each field's number to its type and its encoded value."""


@cache
def first_schema(table: Table) -> pa.Schema:
    """Returns the table's columns, with the ids that Iceberg gives them in a new lake."""
    ids = count(1)

    def numbered(kind: pa.DataType) -> pa.DataType:
        parts = [part.with_metadata({_ID: str(next(ids))}) for part in _parts(kind).values()]
        return _made_of(kind, [part.with_type(numbered(part.type)) for part in parts])

    return pa.schema(numbered(pa.struct(table.schema)))


def with_field_ids(columns: pa.Schema, schema: pa.Schema) -> pa.Schema:
    """Returns the columns with the schema's ids, for Arrow's Parquet writer.

    Columns that the schema lacks get ids that no table reaches, so readers pass over them.
    """
    others = (column for column in columns if column.name not in schema.names)
    spare = [column.with_metadata({_ID: str(n)}) for n, column in enumerate(others, _SPARE_IDS)]

    def numbered(kind: pa.DataType, model: pa.DataType) -> pa.DataType:
        known = _parts(model)
        parts = [
            part.with_type(numbered(part.type, known[name].type)).with_metadata(
                known[name].metadata
            )
            for name, part in _parts(kind).items()
        ]
        return _made_of(kind, parts)

    return pa.schema(numbered(pa.struct(columns), pa.struct([*schema, *spare])))


def set_field_ids(storage: Storage, schema: pa.Schema, path: str) -> None:
    """Gives an unpublished file the schema's ids. One that has them already is left as it is."""
    footer = storage.raw_footer(path)
    source = BytesIO(footer)
    source.read(1), _varint(source), source.read(1)  # The version, and the schema's field header.
    length = source.read(1)[0] >> 4
    length = _varint(source) if length == 15 else length
    start = source.tell()
    elements = [_read_struct(source) for _ in range(length)]
    nodes = iter(elements)
    _number_children(next(nodes), nodes, pa.struct(schema))
    numbered = footer[:start] + b"".join(map(_encoded, elements)) + source.read()
    if numbered != footer:
        storage.replace_footer(path, len(footer), numbered)


def _parts(kind: pa.DataType) -> dict[str, pa.Field]:
    """Returns the fields inside a type, by the names that Parquet has for them."""
    if pa.types.is_map(kind):
        return {"key": kind.key_field, "value": kind.item_field}
    if pa.types.is_struct(kind):
        return {part.name: part for part in kind}
    return {"element": kind.value_field} if pa.types.is_nested(kind) else {}


def _made_of(kind: pa.DataType, parts: list[pa.Field]) -> pa.DataType:
    if pa.types.is_map(kind):
        return pa.map_(*parts)
    if pa.types.is_struct(kind):
        return pa.struct(parts)
    return pa.list_(*parts) if parts else kind


def _number_children(parent: _Struct, nodes: Iterator[_Struct], kind: pa.DataType) -> None:
    """Takes the parent's descendants from `nodes`, which lists them depth first."""
    if (fields := _parts(kind)) and not pa.types.is_struct(kind):
        parent = next(nodes)  # The repeated group of a list or a map, which has no id.
    for _ in range(_varint(BytesIO(parent.get(_CHILD_COUNT, (_I32, b"\0"))[1])) // 2):
        node = next(nodes)
        name = BytesIO(node[_NAME][1])
        if field := fields.get(name.read(_varint(name)).decode()):
            node[_FIELD_ID] = _I32, _as_varint(2 * int(field.metadata[_ID]))
        _number_children(node, nodes, field.type if field else pa.null())


def _read_struct(source: BytesIO) -> _Struct:
    fields, number = _Struct(), 0
    while header := source.read(1)[0]:
        step, kind = divmod(header, 16)
        number = number + step if step else _varint(source) // 2
        if kind == _STRUCT:
            value = _encoded(_read_struct(source))
        elif kind == _BINARY:
            value = _as_varint(length := _varint(source)) + source.read(length)
        elif kind in (_TRUE, _FALSE, _BYTE):
            value = source.read(kind == _BYTE)
        else:
            value = _as_varint(_varint(source))
        fields[number] = kind, value
    return fields


def _encoded(fields: _Struct) -> bytes:
    encoded, last = b"", 0
    for number, (kind, value) in sorted(fields.items()):
        step, last = number - last, number
        header = bytes([16 * step + kind]) if step < 16 else bytes([kind]) + _as_varint(2 * number)
        encoded += header + value
    return encoded + b"\0"


def _varint(source: BytesIO) -> int:
    """Reads an unsigned number. Thrift stores a signed one that is not negative as its double."""
    byte = source.read(1)[0]
    return byte if byte < 128 else byte - 128 + 128 * _varint(source)


def _as_varint(number: int) -> bytes:
    return (
        bytes([number]) if number < 128 else bytes([128 + number % 128]) + _as_varint(number >> 7)
    )
