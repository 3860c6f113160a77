"""Format 4 names each item's source in a column. Format 3 did so in the names of the files."""

from functools import partial

from wikiedits_assets.inputs.sources.items import SOURCE_ITEMS
from wikiedits_assets.lakehouse.audit import write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb.session import Session, connect
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import PartitionValues, Table
from wikiedits_assets.lakehouse.storage import name_of


def read_checkpoint(lake: Lakehouse, table: Table, partition: PartitionValues, text: str) -> str:
    return text


def migrate(lake: Lakehouse) -> None:
    with connect(lake.settings, lake.scratch) as connection:
        for key in lake.open(SOURCE_ITEMS).partitions():
            write_audit_publish(partial(_prefixed, lake, Session(connection), key), lambda _: ())


def _prefixed(lake: Lakehouse, sql: Session, partition: PartitionValues) -> Draft:
    draft = Draft(lake.open(SOURCE_ITEMS), partition)
    for path in draft.stored.intact_paths(partition):
        rows = sql.read_parquet(SOURCE_ITEMS.schema, [path])
        if sql.value("SELECT count(prefix) = 0 FROM $rows", rows=rows):
            query = "SELECT * REPLACE ($prefix AS prefix) FROM $rows"
            prefix = name_of(path).rpartition("-")[0]
            draft.added += sql.write(SOURCE_ITEMS, query, lake.scratch, rows=rows, prefix=prefix)
            draft.removed.add(path)
    return draft
