"""A wiki's edits since its latest snapshot: from events to history's shape, and then to counts."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Self

from wikiedits_assets.inputs.wiki_options import ListedEditors, wiki_options
from wikiedits_assets.lakehouse.duckdb.session import Session, literal
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.lakehouse.stored_table import StoredTable
from wikiedits_assets.mediawiki.editors import BOT_NAME
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.mediawiki.wikis import project_of
from wikiedits_assets.tables.coverage import Coverage
from wikiedits_assets.tables.edit_events.checkpoint import WikiProgress
from wikiedits_assets.tables.edit_events.table import EDIT_EVENTS
from wikiedits_assets.tables.edit_hourly.details import details_of
from wikiedits_assets.tables.edit_hourly.dimensions import edit_hourly_query
from wikiedits_assets.tables.edit_hourly_live.coverage import latest_snapshots
from wikiedits_assets.tables.edit_hourly_live.events import Events
from wikiedits_assets.tables.edit_hourly_live.table import LIVE
from wikiedits_assets.tables.history.summary import IS_EDIT
from wikiedits_assets.tables.history.table import HISTORY
from wikiedits_assets.tables.listed_editors import is_listed_bot
from wikiedits_assets.times import FIRST_WIKI_EDIT


@dataclass
class Cube:
    lake: Lakehouse
    sql: Session
    wiki: str
    project: str
    partition: Partition | None
    base: Coverage | None
    """That of the wiki's latest snapshot, which the live rows follow."""

    @classmethod
    def of(cls, lake: Lakehouse, sql: Session, followed: Mapping[str, WikiProgress]) -> list[Self]:
        snapshots = latest_snapshots(lake, followed)
        return [
            cls(lake, sql, wiki, project_of(wiki, p.domain), *snapshots.get(wiki, (None, None)))
            for wiki, p in followed.items()
        ]

    @property
    def since(self) -> datetime:
        return (self.base and self.base.complete_until) or FIRST_WIKI_EDIT

    @property
    def continues_editor_counts(self) -> bool:
        """Whether editors' counts go on from the snapshot's, which lack deleted pages' edits."""
        return bool(self.base and self.base.is_whole and not self.base.has_deleted_pages)

    @cached_property
    def listed(self) -> ListedEditors:
        return wiki_options(self.lake, self.wiki).editors

    def events(self, stored: StoredTable) -> Events:
        return Events(self.sql, stored, self.wiki, self.since)

    def history(self, events: Relation, has_tags: bool | None = None) -> Relation:
        """A page's rows are right only if `events` has all of its events.

        `has_tags` says whether the wiki has events of tags, where `events` are only some.
        """
        sql, base = self.sql, self.base
        paths = self.lake.open(HISTORY).paths(self.partition) if self.partition else []
        edits = f"FROM $rows WHERE {IS_EDIT}"
        snapshot = sql.relation(edits, rows=sql.read_parquet(HISTORY.schema, paths))
        # A view takes no parameters, so the values are written into the query.
        values = {
            "since": f"TIMESTAMP '{self.since}'",
            "continues_editor_counts": str(self.continues_editor_counts),
            "lacks_moves": str(self.continues_editor_counts and not (base and base.has_log_events)),
            "has_tags": "EXISTS (FROM tags)" if has_tags is None else str(has_tags),
            "bot_name": literal(BOT_NAME),
        }
        counted = f"SELECT revision_id FROM $snapshot WHERE event_timestamp >= {values['since']}"
        return sql.relation(
            sql_beside(__file__, "as_history.sql"),
            events=events,
            counted=sql.relation(counted, snapshot=snapshot),
            earlier=sql.relation(
                f"FROM $snapshot WHERE {self.continues_editor_counts}", snapshot=snapshot
            ),
            **{name: Relation(text) for name, text in values.items()},
        )

    def count(self, history: Relation) -> Relation:
        return self.sql.materialize(
            edit_hourly_query(),
            history=history,
            wiki=self.wiki,
            snapshot=LIVE,
            project=self.project,
            is_listed_bot=is_listed_bot(self.listed),
            since=datetime.min,
            until=datetime.max,
        )

    def details(self) -> Relation:
        """The rows that edit_details_now adds for the wiki."""
        history = self.history(self.events(self.lake.open(EDIT_EVENTS)).rows)
        return details_of(self.sql, history, {self.wiki: self.project}, {self.wiki: self.listed})
