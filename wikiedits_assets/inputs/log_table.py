"""The table of a wiki's log, which its API and its log dumps fill alike."""

from datetime import datetime
from typing import Self

from pydantic import BaseModel

from resources.action_api import Json
from wikiedits_assets.inputs.upserts import WIKI, upsert
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb_session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import Table
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.mediawiki.log_items import LOG_COLUMNS
from wikiedits_assets.mediawiki.origin import Origin

LOG = Table(
    name="wikiedits.log_items",
    description="A wiki's log. Of an item that history cannot use, only the id, time and kind.",
    wiki_column=WIKI.name,
    key=("log_id",),
    varied=("comment",),
    columns=(WIKI, *LOG_COLUMNS),
)


class LogCheckpoint(BaseModel):
    is_whole: bool = False
    """Whether a dump, or a finished pass through the API, has given all of it."""
    generation: int = 0
    """Rises when every snapshot must be built again: for a new source, or a newly hidden item."""
    origin: Origin = Origin()
    own_snapshots: list[str] = []
    """Those that a log dump began, as the wiki had no revisions in the lake."""
    last_pass: datetime | None = None
    """When the pass began that last read it all through the API."""
    resume: Json = {}
    """Where an unfinished pass goes on."""

    @classmethod
    def of(cls, draft: Draft) -> Self:
        return cls.model_validate_json(draft.checkpoint or "{}")

    def save_in(self, draft: Draft) -> None:
        draft.checkpoint = self.model_dump_json(exclude_defaults=True)


def log_checkpoints(lake: Lakehouse, *wiki: str) -> dict[str, LogCheckpoint]:
    stored = lake.open(LOG).checkpoints(wiki)
    return {wiki: LogCheckpoint.model_validate_json(text) for (wiki,), text in stored.items()}


def log_checkpoint(lake: Lakehouse, wiki: str) -> LogCheckpoint:
    return log_checkpoints(lake, wiki).get(wiki, LogCheckpoint())


def add_items(sql: Session, draft: Draft, checkpoint: LogCheckpoint, items: Relation) -> None:
    """They replace stored items with the same ids."""
    checkpoint.generation += bool(
        sql.value(
            """SELECT count(*) FROM $stored AS old JOIN $items AS new USING (log_id)
            WHERE (old.actor_text IS NOT NULL AND new.actor_text IS NULL)
                OR (old.comment IS NOT NULL AND new.comment IS NULL)
                OR (old.name IS NOT NULL AND new.name IS NULL)""",
            stored=sql.read_parquet(LOG.schema, draft.paths),
            items=items,
        )
    )
    # Negative ids are the changes of groups that format 1 kept, until a real log comes.
    upsert(sql, draft, items, outdated="log_id < 0" if checkpoint.is_whole else "false")
    checkpoint.save_in(draft)


def beside_stored(sql: Session, draft: Draft, dumped: Relation) -> Relation:
    """A dump's items. It may be older than the stored ones, so what either hides stays hidden."""
    return sql.relation(
        """SELECT new.* REPLACE (
            if(old.actor_text IS NULL AND is_known, NULL, new.actor_id) AS actor_id,
            if(old.actor_text IS NULL AND is_known, NULL, new.actor_text) AS actor_text,
            if(old.comment IS NULL AND is_known, NULL, new.comment) AS comment,
            if(new.name IS NULL, NULL, coalesce(old.subject_id, new.subject_id)) AS subject_id
        )
        FROM $dumped AS new
        LEFT JOIN (SELECT *, true AS is_known FROM $stored) AS old USING (log_id)
        WHERE is_known IS NULL OR old.name IS NOT NULL""",
        dumped=dumped,
        stored=sql.read_parquet(LOG.schema, draft.paths),
    )
