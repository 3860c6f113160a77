"""Finds the events that new events are about."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

import pyarrow as pa

from wikiedits_assets.lakehouse.duckdb.session import Session, literal
from wikiedits_assets.lakehouse.schema import STRING
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.tables.edit_hourly_live.events import Events, Times

Page = int | str
"""Its id or, where events have none, its title. That of a suppressed page is then empty."""

_IS_EDIT = "event_kind IN ('create', 'edit', 'move', 'protect', 'upload')"
_IS_DELETION = "event_kind IN ('delete', 'undelete')"
_PAGE = "coalesce('#' || page_id, page_title, '')"
_OUTLINE = """event_kind, event_dt, batch, page_id, page_is_redirect,
    revision_id, revision_dt, revision_sha1, revision_parent_sha1"""
_COUNTED = "* EXCLUDE (event_id, page_url, revision_comment)"


@dataclass
class Selection:
    sql: Session
    events: Events
    batch: int
    """Those of later batches are new."""

    def hidden_hours(self) -> set[datetime]:
        """The hours with an edit to a page of which the new events hide an editor or a text."""
        hides = "NOT (text_is_visible AND user_is_visible)"
        revisions = self._values(self._new, "revision_id", hides)
        pages = self._pages(self.events.with_ids("revision_id", revisions))
        pages |= self._pages(self.events.with_ids("revision_parent_id", revisions))
        if suppressed := self._pages(self._new, f"{hides} AND event_kind = 'delete'"):
            pages |= {*suppressed, ""}
        return self._hours(self._of_pages(pages, "event_kind, revision_dt"), "true")

    def hours_with_unknown_sizes(self, hours: Times) -> set[datetime]:
        return self._hours(self.events.saved(hours), "revision_bytes_diff IS NULL")

    def outlines(self, hours: Times) -> Relation:
        """The events of the pages that new events name, or that were edited in these hours.

        Only the columns by which one event changes another's row are read. The rest are null.
        """
        pages = self._changed_pages | self._pages(self.events.saved(hours))
        # A polled deletion may have only the title of a page whose edits have an id.
        by_title = self.sql.materialize(
            f"""SELECT event_kind, event_dt, batch, page_title FROM $events
            WHERE page_id IS NULL AND {_IS_DELETION}""",
            events=self.events.rows,
        )
        needs_titles = self.sql.value("SELECT count(*) FROM $rows", rows=by_title)
        return self.sql.materialize(
            """WITH own AS MATERIALIZED (FROM $own)
            (FROM $new LIMIT 0) UNION ALL BY NAME FROM own
            UNION ALL BY NAME FROM $by_title SEMI JOIN own USING (page_title)""",
            own=self._of_pages(pages, _OUTLINE + ", page_title" * bool(needs_titles)),
            new=self._new,
            by_title=by_title,
        )

    def of_changed_pages(self, outlines: Relation) -> Relation:
        """Without the edits of pages that no new event is about."""
        pages = [f"#{page}" if isinstance(page, int) else page for page in self._changed_pages]
        return self.sql.materialize(
            f"FROM $outlines WHERE {_IS_DELETION} OR {_PAGE} IN (FROM $pages)",
            outlines=outlines,
            pages=self.sql.from_arrow(pa.table({"page": pa.array(pages, STRING)})),
        )

    def tagged_times(self) -> set[datetime]:
        return set(self._values(self._tagged, "revision_dt", _IS_EDIT))

    def filled_in(self, outlines: Relation, when: Times) -> Relation:
        """With all columns and tags for the edits that were saved at these times."""
        chosen = self.sql.materialize(
            f"""SELECT {_COUNTED} FROM $saved
            WHERE {_IS_EDIT} AND {_PAGE} IN (SELECT {_PAGE} FROM $outlines WHERE {_IS_EDIT})""",
            saved=self.events.saved(when),
            outlines=outlines,
        )
        return self.sql.materialize(
            f"""FROM $outlines WHERE ({_IS_EDIT} AND {when.include("revision_dt")}) IS NOT true
            UNION ALL BY NAME FROM $chosen
            UNION ALL BY NAME
            SELECT event_kind, event_dt, batch, revision_id, revision_tags FROM $of_chosen
            WHERE event_kind = 'tags'""",
            outlines=outlines,
            chosen=chosen,
            of_chosen=self.events.with_ids("revision_id", self._values(chosen, "revision_id")),
        )

    @cached_property
    def _new(self) -> Relation:
        return self.sql.materialize("FROM $new", new=self.events.after_batch(self.batch))

    @cached_property
    def _tagged(self) -> Relation:
        ids = self._values(self._new, "revision_id", "event_kind = 'tags'")
        return self.sql.materialize(
            "SELECT event_kind, page_id, page_title, revision_dt FROM $events",
            events=self.events.with_ids("revision_id", ids),
        )

    @cached_property
    def _changed_pages(self) -> set[Page]:
        deleted = self._values(self._new, "page_title", f"{_IS_DELETION} AND page_id IS NULL")
        return (
            self._pages(self._new, f"{_IS_EDIT} OR {_IS_DELETION}")
            | self._pages(self._tagged)
            | self._pages(self.events.rows, f"{_IS_EDIT} AND {_has_title(deleted)}")
        )

    def _values(self, events: Relation, column: str, condition: str = "true") -> list[Any]:
        query = f"SELECT DISTINCT {column} FROM $events WHERE {condition} AND {column} IS NOT NULL"
        return [value for (value,) in self.sql.rows(query, events=events)]

    def _pages(self, events: Relation, condition: str = _IS_EDIT) -> set[Page]:
        query = f"SELECT DISTINCT page_id, page_title FROM $events WHERE {condition}"
        rows = self.sql.rows(query, events=events)
        return {(title or "") if page_id is None else page_id for page_id, title in rows}

    def _of_pages(self, pages: Collection[Page], columns: str) -> Relation:
        ids = [page for page in pages if isinstance(page, int)]
        titles = [page for page in pages if isinstance(page, str)]
        titled = columns if "page_title" in columns else f"{columns}, page_title"
        return self.sql.relation(
            f"""SELECT {columns} FROM $by_id WHERE {_IS_EDIT} OR {_IS_DELETION}
            UNION ALL BY NAME
            SELECT {titled} FROM $events
            WHERE ({_IS_EDIT} OR {_IS_DELETION}) AND page_id IS NULL AND {_has_title(titles)}""",
            by_id=self.events.with_ids("page_id", ids),
            events=self.events.rows,
        )

    def _hours(self, events: Relation, condition: str) -> set[datetime]:
        hour = "date_trunc('hour', revision_dt)"
        return set(self._values(events, hour, f"{_IS_EDIT} AND {condition}"))


def _has_title(titles: Collection[str]) -> str:
    listed = ", ".join(map(literal, titles))
    return f"coalesce(page_title, '') IN ({listed})" if listed else "false"
