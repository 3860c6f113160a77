"""The lake as a public server sees it: only some wikis, or with no page text.

Every page reads through a lake and a session from here, so no route needs a rule of its own.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import duckdb
import pyarrow as pa

from resources.errors import UserError
from resources.settings import Settings
from wikiedits_assets.lakehouse.duckdb.session import Session, connect, literal
from wikiedits_assets.lakehouse.iceberg.manifests import partition_of
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import PartitionValues, Table
from wikiedits_assets.lakehouse.scratch import scratch_folder
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.storage import AnyPath
from wikiedits_assets.lakehouse.stored_table import CHECKPOINT, Plan, StoredTable, property_name
from wikiedits_assets.migrations import AnyFormatLake
from wikiedits_assets.tables.content_history.table import SLOTS_COLUMN
from wikiedits_assets.tables.discovery import refuse_unknown_wiki
from wikiedits_assets.tables.edit_events.following import events_checkpoint, followed

NO_TEXT = "Page text is not published on this server."
_TEXT_COLUMNS = (
    *(SLOTS_COLUMN, "passages_added", "passages_removed", "extract"),
    # An automatic summary or reason quotes the page, in words that each wiki can change.
    *("event_comment", "revision_comment", "comment"),
)


@dataclass(frozen=True)
class Publication:
    """What a server shows of its lake."""

    wikis: frozenset[str] = frozenset()
    """Empty for all."""
    has_text: bool = True

    def shows(self, wiki: str) -> bool:
        return not self.wikis or wiki in self.wikis

    def refuse_unknown_wikis(self, settings: Settings) -> None:
        """A wiki that is followed is known before its first event."""
        if unfollowed := sorted(self.wikis - {*followed(settings)}):
            with EVERYTHING.open(settings) as (lake, _):
                for wiki in unfollowed:
                    refuse_unknown_wiki(lake, wiki)

    def narrowed(self, settings: Settings) -> Settings:
        """Returns the settings as if only the published wikis were followed."""
        follow = tuple(filter(self.shows, settings.follow))
        apis = {wiki: url for wiki, url in settings.apis.items() if self.shows(wiki)}
        return settings.model_copy(update={"follow": follow, "apis": apis})

    def lake(self, settings: Settings, scratch: Path) -> "PublishedLake":
        return PublishedLake(self.narrowed(settings), scratch, publication=self)

    def session(self, connection: duckdb.DuckDBPyConnection) -> Session:
        return _PublishedSession(connection, publication=self)

    @contextmanager
    def open(self, settings: Settings) -> Iterator[tuple[Lakehouse, Session]]:
        with scratch_folder(settings.home) as scratch, connect(settings, scratch) as connection:
            yield self.lake(settings, scratch), self.session(connection)


EVERYTHING = Publication()


@dataclass
class PublishedLake(AnyFormatLake):
    """Its tables have neither the files nor the checkpoints of wikis that are left out."""

    publication: Publication = EVERYTHING

    @property
    def shows_text(self) -> bool:
        return self.publication.has_text

    @property
    def is_whole(self) -> bool:
        return not self.publication.wikis

    def offers_trending(self) -> bool:
        """It is False if only some wikis are published, and none is followed or has events."""
        wikis = self.publication.wikis
        return not wikis or bool(wikis & {*followed(self.settings), *events_checkpoint(self).wikis})

    def open(self, table: Table) -> StoredTable:
        stored, shown = super().open(table), self.publication
        if not shown.wikis:
            return stored
        for key, checkpoint in stored.checkpoints().items():
            name = property_name(CHECKPOINT, key)
            if not key:
                stored.iceberg.properties[name] = self._without_other_wikis(checkpoint)
            elif not shown.shows(key[0]):
                del stored.iceberg.properties[name]
        if not table.wiki_column:
            return stored
        return _PublishedTable(table, stored.iceberg, self, wikis=shown.wikis)

    def _without_other_wikis(self, checkpoint: str) -> str:
        """A streaming table has one checkpoint, in which the wikis' names are keys."""
        whole = AnyFormatLake(self.settings, self.scratch)
        whole.catalog = self.catalog
        events = events_checkpoint(whole)
        hidden = {w for w in (*events.wikis, *events.problems) if not self.publication.shows(w)}
        return json.dumps(
            json.loads(
                checkpoint, object_hook=lambda part: {k: part[k] for k in part if k not in hidden}
            )
        )


@dataclass
class _PublishedTable(StoredTable):
    wikis: frozenset[str] = field(kw_only=True)

    def plan(self, partition: PartitionValues, branch: str | None = None) -> Plan:
        whole = super().plan(partition, branch)
        files = {p: file for p, file in whole.files.items() if partition_of(file)[0] in self.wikis}
        return Plan(files, whole.delete_files)


@dataclass
class _PublishedSession(Session):
    """It leaves out other wikis' rows, which share a streaming table's files, and empties text."""

    publication: Publication = field(kw_only=True)

    def read_parquet(
        self, schema: pa.Schema, paths: Sequence[AnyPath], addressed: bool = False
    ) -> Relation:
        rows, shown = super().read_parquet(schema, paths, addressed), self.publication
        if shown.wikis and "wiki_db" in schema.names:
            wikis = ", ".join(map(literal, sorted(shown.wikis)))
            rows = self.relation(f"FROM $rows WHERE wiki_db IN ({wikis})", rows=rows)
        if not shown.has_text and (texts := [n for n in _TEXT_COLUMNS if n in schema.names]):
            if addressed and SLOTS_COLUMN in texts:  # By its address, a text is read from the file.
                raise UserError(NO_TEXT)
            # Trending reads from a revert's summary what it undid, and never shows that summary.
            kept = "revert_evidence IS NOT NULL" if "revert_evidence" in schema.names else "false"
            emptied = ", ".join(f"if({kept}, {name}, NULL) AS {name}" for name in texts)
            rows = self.relation(f"SELECT * REPLACE ({emptied}) FROM $rows", rows=rows)
        return rows
