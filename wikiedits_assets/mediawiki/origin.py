"""Where a dump is from, and the time that it covers."""

from datetime import datetime
from typing import Self

from pydantic import BaseModel


class Origin(BaseModel, frozen=True):
    """The site that a dump says it is from. Old dumps and TSV files say less."""

    database: str | None = None
    host: str | None = None
    title: str | None = None

    def contradicts(self, other: Self) -> bool:
        pairs = zip(self.model_dump().values(), other.model_dump().values(), strict=True)
        return any(ours and theirs and ours != theirs for ours, theirs in pairs)

    def __str__(self) -> str:
        return ", ".join(filter(None, (self.title, self.host, self.database)))


class Span(BaseModel, frozen=True):
    """From `first` to `last`, both included."""

    first: datetime = datetime.min
    last: datetime = datetime.max

    def covers(self, other: Self) -> bool:
        return self.first <= other.first and other.last <= self.last

    def overlaps(self, other: Self) -> bool:
        """Files that meet within one second were cut from one dump, and don't overlap."""
        crossing = self.first < other.last and other.first < self.last
        return crossing or self.covers(other) or other.covers(self)
