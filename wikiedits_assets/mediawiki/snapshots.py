"""A wiki's monthly snapshot."""

from typing import NamedTuple


class Partition(NamedTuple):
    wiki: str
    snapshot: str

    def __str__(self) -> str:
        return f"{self.wiki} {self.snapshot}"
