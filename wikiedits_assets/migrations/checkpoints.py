"""Stores checkpoints as a migration reads them."""

from collections.abc import Callable

from wikiedits_assets.lakehouse.audit import write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import PartitionValues, Table

Reader = Callable[[Lakehouse, Table, PartitionValues, str], str]


def rewrite_checkpoints(lake: Lakehouse, table: Table, read: Reader, *wiki: str) -> None:
    for partition, text in lake.open(table).checkpoints(wiki).items():

        def prepare(partition: PartitionValues = partition) -> Draft:
            draft = Draft(lake.open(table), partition)
            draft.checkpoint = draft.checkpoint and read(lake, table, partition, draft.checkpoint)
            return draft

        if read(lake, table, partition, text) != text:
            write_audit_publish(prepare, lambda _: ())
