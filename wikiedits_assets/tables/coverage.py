"""What a table says that it holds of a monthly snapshot, and which snapshot is a wiki's latest."""

from datetime import datetime
from typing import Literal, Self

from pydantic import BaseModel

from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import BOOLEAN, Column, Table
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.lakehouse.stored_table import StoredTable
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.times import month_of

IS_UNFINISHED = Column(
    "is_unfinished",
    BOOLEAN,
    "Whether the snapshot ends before the month does, so that its counts are too low.",
    made_from="event_timestamp",
)
"""A column of every table by month."""


class Capabilities(BaseModel):
    """What a history can tell. Transforms take these as parameters."""

    is_whole: bool
    """False for a part of a wiki, where any editor might look like a newcomer."""
    has_groups: bool
    has_tags: bool
    has_log_events: bool
    """Page and user events, besides revisions."""
    has_deleted_pages: bool


class Coverage(Capabilities):
    """Committed with a partition's rows, as its checkpoint."""

    source: Literal["tsv", "xml"]
    first_edit: datetime | None
    last_edit: datetime | None
    complete_until: datetime | None
    """A period that ends after this is unfinished."""
    log_until: datetime | None = None
    """Where page and user events end, if they come from a log of their own."""
    lineage: int = 0
    """That of its sources. It rises when another wiki replaces the stored one."""

    @property
    def first_unfinished_month(self) -> str:
        """The first month that it does not hold to the end. If empty, it holds none so."""
        return month_of(self.complete_until) if self.complete_until else ""

    @classmethod
    def stored_in(cls, stored: StoredTable, *wiki: str) -> dict[Partition, Self]:
        """By wiki, oldest snapshot first. Naming a wiki spares reading the others'."""
        return {
            Partition(*key): cls.model_validate_json(checkpoint)
            for key, checkpoint in sorted(stored.checkpoints(wiki).items())
        }


def latest_partitions(stored: StoredTable, *wiki: str) -> list[Partition]:
    """Returns each wiki's newest snapshot, preferring whole ones, then Wikimedia's history."""
    worst_first = sorted(
        (held.lineage, held.is_whole, held.source == "tsv", key)
        for key, held in Coverage.stored_in(stored, *wiki).items()
    )
    return sorted({partition.wiki: partition for *_, partition in worst_first}.values())


def latest_rows(lake: Lakehouse, sql: AnySession, table: Table) -> Relation:
    stored = lake.open(table)
    return sql.read_parquet(table.schema, stored.paths_of(latest_partitions(stored)))
