"""Runs transforms on Spark."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as column

from resources.errors import UserError
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.iceberg.field_ids import first_schema, set_field_ids
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import Table
from wikiedits_assets.lakehouse.session import AnySession, Item, Relation, Result, bind
from wikiedits_assets.lakehouse.spark.merge import merge_into
from wikiedits_assets.lakehouse.spark.translate import for_spark, spark_type
from wikiedits_assets.lakehouse.storage import AnyPath, Storage, data_path, name_of


@dataclass
class SparkSql(AnySession):
    start: Callable[[], SparkSession]
    """Called on first use: Java takes seconds to start, and many runs have nothing for it."""
    storage: Storage
    folders: list[str] = field(default_factory=list)
    is_distributed = True

    @property
    def spark(self) -> SparkSession:
        return self.start()

    def read_parquet(
        self, schema: pa.Schema, paths: Sequence[AnyPath], addressed: bool = False
    ) -> Relation:
        columns = ", ".join(f"`{field.name}` {spark_type(field.type)}" for field in schema)
        if not paths:
            rows = self.spark.createDataFrame([], f"{columns}, _file int, _pos bigint").limit(0)
        else:
            files = list(map(data_path, paths))
            rows = self.spark.read.schema(columns).parquet(*(_literal(f.location) for f in files))
            numbers = {name_of(path): number for number, path in enumerate(paths)}
            lookup = column.from_json(column.lit(json.dumps(numbers)), "map<string, int>")
            rows = rows.select(
                "*",
                lookup[column.col("_metadata.file_name")].alias("_file"),
                column.col("_metadata.row_index").alias("_pos"),
            )
            if deletes := sorted({name for file in files for name in file.deletes}):
                file = lookup[column.substring_index("file_path", "/", -1)]
                deleted = self.spark.read.parquet(*deletes).select(
                    file.alias("_file"), column.col("pos").alias("_pos")
                )
                rows = rows.join(deleted, ["_file", "_pos"], "anti")
        return _as_relation(rows.select(*schema.names, *(["_file", "_pos"] if addressed else [])))

    def from_arrow(self, rows: pa.Table) -> Relation:
        path = f"{self._new_folder()}/rows.parquet"
        with self.storage.create(path) as file:
            pq.write_table(rows, file)
        return self.read_parquet(rows.schema, [path])

    def create_view(self, name: str, relation: Relation) -> None:
        self._frame("SELECT * FROM $rows", {"rows": relation}).createOrReplaceTempView(name)

    def materialize(self, query: str, **arguments: object) -> Relation:
        # Not cached: a cache keeps its plan, and Spark cannot inline one CTE twice in a query.
        rows, folder = self._frame(query, arguments), self._new_folder()
        rows.write.parquet(folder)
        return _as_relation(self.spark.read.schema(rows.schema).parquet(_literal(folder)))

    def rows(self, query: str, **arguments: object) -> list[tuple[Any, ...]]:
        return [tuple(row) for row in self._frame(query, arguments).collect()]

    def write(self, table: Table, query: str, folder: str | Path, **arguments: object) -> list[str]:
        rows, target = self._frame(query, arguments), f"{folder}/{uuid4().hex}"
        cells = [
            (rows[f.name] if f.name in rows.columns else column.lit(None))
            .cast(spark_type(f.type))
            .alias(f.name)
            for f in table.schema
        ]
        filters = {f"parquet.bloom.filter.enabled#{name}": "true" for name in table.looked_up_by}
        filters["parquet.bloom.filter.adaptive.enabled"] = "true"  # Or each takes a megabyte.
        rows.select(cells).write.options(**filters).parquet(target)
        paths = [path for path in self.storage.files_in(target) if path.endswith(".parquet")]
        paths = [path for path in paths if self.storage.footer(path).num_rows]
        if self.storage.is_s3:  # There it takes a copy, which the commit would make on the driver.
            self.map(partial(set_field_ids, self.storage, first_schema(table)), paths)
        return paths

    def _merge(
        self, draft: Draft, changes: Relation, sources: Sequence[AnyPath], columns: Sequence[str]
    ) -> None:
        merge_into(self, self.spark, draft, changes, sources, columns)

    def new_folder(self, lake: Lakehouse) -> str:
        return self._new_folder()

    def _new_folder(self) -> str:
        self.folders.append(f"{self.storage.warehouse}/staging/{uuid4().hex}")
        return self.folders[-1]

    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        if not items:
            return []
        tasks = self.spark.sparkContext.parallelize(items, len(items))
        results: list[Result] = []
        for result in tasks.map(partial(_or_user_error, work)).collect():
            if isinstance(result, UserError):
                raise result
            results.append(result)
        return results

    def _frame(self, query: str, arguments: dict[str, object]) -> DataFrame:
        return self.spark.sql(for_spark(*bind(query, arguments)))


def _as_relation(rows: DataFrame) -> Relation:
    rows.createOrReplaceTempView(name := f"r_{uuid4().hex}")
    return Relation(name)


def _literal(path: str) -> str:
    """Hadoop reads a path as a pattern."""
    return "".join(f"\\{character}" if character in "\\*?[]{}" else character for character in path)


def _or_user_error(work: Callable[[Item], Result], item: Item) -> Result | UserError:
    """Raised on an executor, it would be retried and then lost in a Java stack trace."""
    try:
        return work(item)
    except UserError as error:
        return error
