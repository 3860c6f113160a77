"""The edit_hourly_live table."""

from dataclasses import replace
from typing import Self

from pydantic import BaseModel

from wikiedits_assets.lakehouse.stored_table import StoredTable
from wikiedits_assets.tables.coverage import Coverage
from wikiedits_assets.tables.edit_hourly.table import EDIT_HOURLY

LIVE = "live"

EDIT_HOURLY_LIVE = replace(
    EDIT_HOURLY,
    name="wmf.edit_hourly_live",
    description="edit_hourly for the edits after each wiki's latest snapshot, as snapshot `live`.",
    wiki_column=None,
    has_snapshots=False,
    columns=tuple(replace(column, made_from="") for column in EDIT_HOURLY.columns),
)


class LiveWiki(BaseModel):
    """What a wiki's rows were made from."""

    base: Coverage | None
    batch: int
    redactions: int = 0
    events: int = 0
    """How many there were."""
    has_tags: bool = False
    layout: str = ""
    """A digest of the project's name, the table's code version and the listed editors."""


class LiveCheckpoint(BaseModel):
    wikis: dict[str, LiveWiki] = {}

    @classmethod
    def stored_in(cls, stored: StoredTable) -> Self:
        return cls.model_validate_json(stored.checkpoints().get((), "{}"))
