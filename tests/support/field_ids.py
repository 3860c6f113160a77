"""Compares the field ids in data files with those of their tables."""

import pyarrow as pa
from pyiceberg.io.pyarrow import pyarrow_to_schema
from pyiceberg.schema import index_by_name


def ids_in(columns):
    """PyIceberg refuses a schema in which any field lacks an id."""
    return index_by_name(pyarrow_to_schema(pa.schema(columns)))


def assert_field_ids(house, *tables):
    for stored in map(house.open, tables):
        assert stored.paths(), stored.table.name
        for path in stored.paths():
            found = ids_in(house.storage.footer(path).schema.to_arrow_schema())
            assert found.items() <= index_by_name(stored.iceberg.schema()).items(), path
