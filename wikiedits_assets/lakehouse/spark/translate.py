"""DuckDB's SQL as Spark's."""

from collections.abc import Mapping
from datetime import datetime

import pyarrow as pa
import sqlglot
from sqlglot import exp

from wikiedits_assets.lakehouse.schema import type_name


def for_spark(query: str, parameters: Mapping[str, object]) -> str:
    def adapt(node: exp.Expr) -> exp.Expr:
        if isinstance(node, exp.Placeholder):
            value = parameters[node.name]
            is_time = isinstance(value, datetime)
            return (
                exp.cast(exp.convert(str(value)), "TIMESTAMPNTZ") if is_time else exp.convert(value)
            )
        return node

    tree = sqlglot.parse_one(query, read="duckdb").transform(adapt)
    for step in tree.find_all(exp.CTE):
        step.set("materialized", None)  # A hint that Spark lacks.
    for call in tree.find_all(exp.Anonymous):
        if call.name == "hash":
            # Spark's own has 32 bits and skips nulls, and no hash of it takes a map.
            as_text = exp.func(
                "to_json", exp.Anonymous(this="struct", expressions=call.expressions)
            )
            call.set("this", "xxhash64")
            call.set("expressions", [as_text])
    return tree.sql("spark", comments=False, unsupported_level=sqlglot.ErrorLevel.RAISE)


def spark_type(data_type: pa.DataType) -> str:
    return type_name(data_type).replace("timestamp", "timestamp_ntz")
