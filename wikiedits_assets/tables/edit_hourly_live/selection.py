"""Finds the events that new events are about.

A lookup of a few values names them in the query, so that DuckDB skips the files that lack them.
Values that are many, or that any file may hold, are joined, which tests each row faster.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import pyarrow as pa

from wikiedits_assets.lakehouse.duckdb_session import Session, literal
from wikiedits_assets.lakehouse.schema import BIGINT, STRING
from wikiedits_assets.lakehouse.session import Relation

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
    events: Relation
    """One wiki's."""
    batch: int
    """Those of later batches are new."""

    def hidden_hours(self) -> set[datetime]:
        """The hours with an edit to a page of which the new events hide an editor or a text."""
        hides = "NOT (text_is_visible AND user_is_visible)"
        revisions = self._new_values("revision_id", hides)
        pages = self._edited_pages(is_in("revision_id", revisions))
        pages |= self._edited_pages(is_in("revision_parent_id", revisions))
        if suppressed := self._pages(self._new, f"{hides} AND event_kind = 'delete'"):
            pages |= {*suppressed, ""}
        return self._hours(self._of_pages(pages, "event_kind, revision_dt"), "true")

    def hours_with_unknown_sizes(self, hours: Collection[datetime]) -> set[datetime]:
        in_hours = during("revision_dt", hours)
        return self._hours(self.events, f"revision_bytes_diff IS NULL AND {in_hours}")

    def outlines(self, hours: Collection[datetime]) -> Relation:
        """The events of the pages that new events name, or that were edited in these hours.

        Only the columns by which one event changes another's row are read. The rest are null.
        """
        pages = self._changed_pages | self._edited_pages(during("revision_dt", hours))
        # A polled deletion may have only the title of a page whose edits have an id.
        by_title = self.sql.materialize(
            f"""SELECT event_kind, event_dt, batch, page_title FROM $events
            WHERE page_id IS NULL AND {_IS_DELETION}""",
            events=self.events,
        )
        needs_titles = self.sql.value("SELECT count(*) FROM $rows", rows=by_title)
        return self.sql.materialize(
            """WITH own AS MATERIALIZED (FROM $own)
            (FROM $events LIMIT 0) UNION ALL BY NAME FROM own
            UNION ALL BY NAME FROM $by_title SEMI JOIN own USING (page_title)""",
            own=self._of_pages(pages, _OUTLINE + ", page_title" * bool(needs_titles)),
            events=self.events,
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

    def tagged_times(self, outlines: Relation) -> set[datetime]:
        query = f"""SELECT revision_dt FROM $outlines
            WHERE {_IS_EDIT} AND revision_dt IS NOT NULL AND {self._is_tagged}"""
        return {time for (time,) in self.sql.rows(query, outlines=outlines)}

    def filled_in(self, outlines: Relation, when: str) -> Relation:
        """With all columns and tags for the edits whose `revision_dt` meets a condition."""
        is_chosen = f"{_IS_EDIT} AND {when}"
        chosen = self.sql.materialize(
            f"""SELECT {_COUNTED} FROM $events
            WHERE {is_chosen} AND {_PAGE} IN (SELECT {_PAGE} FROM $outlines WHERE {_IS_EDIT})""",
            events=self.events,
            outlines=outlines,
        )
        # An hour's revisions have neighbouring ids, and so have a file's tags.
        spans = self.sql.rows(
            """SELECT min(revision_id), max(revision_id) FROM $chosen WHERE revision_id IS NOT NULL
            GROUP BY date_trunc('hour', revision_dt)""",
            chosen=chosen,
        )
        return self.sql.materialize(
            f"""FROM $outlines WHERE ({is_chosen}) IS NOT true
            UNION ALL BY NAME FROM $chosen
            UNION ALL BY NAME
            SELECT event_kind, event_dt, batch, revision_id, revision_tags FROM $events
            WHERE event_kind = 'tags' AND {_between("revision_id", spans)}
                AND revision_id IN (SELECT revision_id FROM $chosen)""",
            outlines=outlines,
            chosen=chosen,
            events=self.events,
        )

    @cached_property
    def _is_tagged(self) -> str:
        return is_in("revision_id", self._new_values("revision_id", "event_kind = 'tags'"))

    @cached_property
    def _new(self) -> Relation:
        return self.sql.materialize(f"FROM $events WHERE batch > {self.batch}", events=self.events)

    @cached_property
    def _changed_pages(self) -> set[Page]:
        deleted = self._new_values("page_title", f"{_IS_DELETION} AND page_id IS NULL")
        return (
            self._pages(self._new, f"{_IS_EDIT} OR {_IS_DELETION}")
            | self._edited_pages(self._is_tagged)
            | self._edited_pages(is_in("page_title", deleted))
        )

    def _new_values(self, column: str, condition: str) -> list[int | str]:
        query = f"SELECT DISTINCT {column} FROM $new WHERE {condition} AND {column} IS NOT NULL"
        return [value for (value,) in self.sql.rows(query, new=self._new)]

    def _edited_pages(self, condition: str) -> set[Page]:
        return self._pages(self.events, f"{_IS_EDIT} AND {condition}")

    def _pages(self, events: Relation, condition: str) -> set[Page]:
        query = f"SELECT DISTINCT page_id, page_title FROM $events WHERE {condition}"
        rows = self.sql.rows(query, events=events)
        return {(title or "") if page_id is None else page_id for page_id, title in rows}

    def _of_pages(self, pages: Collection[Page], columns: str) -> Relation:
        ids = pa.array((page for page in pages if isinstance(page, int)), BIGINT)
        by_title = is_in("coalesce(page_title, '')", (p for p in pages if isinstance(p, str)))
        rows = f"FROM $events WHERE ({_IS_EDIT} OR {_IS_DELETION})"
        titled = columns if "page_title" in columns else f"{columns}, page_title"
        query = f"""SELECT {columns} {rows} AND page_id IN (FROM $ids) UNION ALL BY NAME
            SELECT {titled} {rows} AND page_id IS NULL AND {by_title}"""
        return self.sql.relation(
            query, events=self.events, ids=self.sql.from_arrow(pa.table({"page_id": ids}))
        )

    def _hours(self, events: Relation, condition: str) -> set[datetime]:
        query = f"""SELECT DISTINCT date_trunc('hour', revision_dt) FROM $events
            WHERE {_IS_EDIT} AND revision_dt IS NOT NULL AND {condition}"""
        return {hour for (hour,) in self.sql.rows(query, events=events)}


def is_in(column: str, values: Iterable[int | str | datetime]) -> str:
    listed = ", ".join(str(v) if isinstance(v, int) else literal(str(v)) for v in values)
    return f"{column} IN ({listed})" if listed else "false"


def during(column: str, hours: Collection[datetime]) -> str:
    return _between(column, ((f"'{hour}'", f"'{hour:%F %H}:59:59.999999'") for hour in hours))


def _between(column: str, spans: Iterable[Sequence[object]]) -> str:
    conditions = (f"{column} BETWEEN {first} AND {last}" for first, last in spans)
    return f"({' OR '.join(conditions) or 'false'})"
