"""A wiki's monthly snapshot, and what a table says that it holds of one."""

from datetime import datetime
from typing import Literal, NamedTuple, Self

from pydantic import BaseModel

from wikiedits_assets.lakehouse.lake import StoredTable


class Partition(NamedTuple):
    wiki: str
    snapshot: str

    def __str__(self) -> str:
        return f"{self.wiki} {self.snapshot}"


class Coverage(BaseModel):
    """Committed with a partition's rows, as a table property."""

    source: Literal["tsv", "xml"]
    is_whole: bool
    first_edit: datetime | None
    last_edit: datetime | None
    complete_until: datetime | None
    """A period that ends after this is unfinished."""

    @classmethod
    def stored_in(cls, stored: StoredTable) -> dict[Partition, Self]:
        """By wiki, oldest snapshot first."""
        return {
            Partition(*key): cls.model_validate_json(checkpoint)
            for key, checkpoint in sorted(stored.checkpoints().items())
        }


def latest_partitions(stored: StoredTable) -> list[Partition]:
    """Each wiki's newest snapshot, preferring whole ones, then Wikimedia's history to XML."""
    coverage = Coverage.stored_in(stored)
    worst_first = sorted(
        coverage, key=lambda key: (coverage[key].is_whole, coverage[key].source == "tsv", key)
    )
    return sorted({partition.wiki: partition for partition in worst_first}.values())
