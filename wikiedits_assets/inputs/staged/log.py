"""The table of a wiki's log, which its API and its log dumps fill alike."""

from datetime import datetime

from pydantic import Field

from resources.action_api import Json
from wikiedits_assets.inputs.staged.upserts import WIKI, LineageCheckpoint, lineage_draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import Table
from wikiedits_assets.mediawiki.logs.items import LOG_COLUMNS

LOG = Table(
    name="wikiedits.log_items",
    description="A wiki's log. Of an item that history cannot use, only the id, time and kind.",
    wiki_column=WIKI.name,
    key=("log_id",),
    varied=("comment",),
    columns=(WIKI, *LOG_COLUMNS),
)


class LogCheckpoint(LineageCheckpoint):
    dumps: list[str] = Field(default_factory=list)
    """The prefixes of the log dumps that it holds."""
    last_pass: datetime | None = None
    """When the pass began that last read it all through the API."""
    read_until: datetime | None = None
    """The API has given every item before this."""
    resume: Json = Field(default_factory=dict)
    """Where an unfinished pass goes on."""

    @property
    def is_whole(self) -> bool:
        return bool(self.dumps or self.last_pass)


def log_checkpoint(lake: Lakehouse, wiki: str, lineage: int) -> LogCheckpoint:
    return LogCheckpoint.of(lineage_draft(lake, LOG, wiki, lineage))
