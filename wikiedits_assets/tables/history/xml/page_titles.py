"""Which page each log item is about, and each page's titles through time.

The log names titles, and seldom pages. So this starts from the pages that exist, and undoes one
item after another, newest first.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple

import pyarrow as pa

from wikiedits_assets.lakehouse.schema import BIGINT, BOOLEAN, INT, STRING, TIMESTAMP
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.mediawiki.logs.items import LOG_DELAY, Title
from wikiedits_assets.tables.history.xml.batches import in_batches, stored
from wikiedits_assets.tables.history.xml.moves import MoveRevision, move_candidates, move_revisions
from wikiedits_assets.tables.history.xml.title_spans import (
    END,
    SECOND,
    START,
    Moment,
    Revision,
    Span,
    are_rivals,
    without_overlaps,
)

TRACED = pa.struct(
    {
        "log_id": BIGINT,
        "page_id": BIGINT,
        "last_namespace": INT,
        "last_title": STRING,
        "was_deleted": BOOLEAN,
    }
)
PAGE_TITLES = pa.struct(
    {
        "page_id": BIGINT,
        "since": TIMESTAMP,
        "since_revision": BIGINT,
        "until": TIMESTAMP,
        "until_revision": BIGINT,
        "namespace": INT,
        "title": STRING,
    }
)
_ITEM = """log_id, log_dt, event_type, page_id, namespace, name, new_namespace, new_name,
    left_redirect, merged_since, merged_until, has_revisions"""
_CHANGED_TITLES = """
    SELECT namespace, name FROM $log AS log WHERE namespace IS NOT NULL AND event_type != 'create'
    UNION SELECT new_namespace, new_name FROM $log AS log WHERE new_namespace IS NOT NULL"""


class _Share(NamedTuple):
    """The span of a page's revisions that an existing page has."""

    doubt: int = 0
    since: Moment = START
    until: Moment = END


@dataclass
class _Page:
    id: int | None
    last_title: Title
    was_deleted: bool = False
    first_edit: datetime = datetime.min
    last_edit: datetime = datetime.max
    until: Moment = END
    """When it left the title that it has at this point of the walk."""
    heirs: dict[int, _Share] = field(default_factory=dict)
    """The existing pages that have its revisions."""
    awaits_deletion: bool = False
    """It was restored, and the walk has yet to meet the deletion before that."""


def trace_pages(
    sql: AnySession, log: Relation, pages: Relation, revisions: Relation, last_edit: datetime
) -> tuple[Relation, Relation]:
    """Rows of TRACED and of PAGE_TITLES. Titles that saw only a creation are left out."""
    items = sql.materialize(
        """SELECT log_id, log_dt, event_type, coalesce(page_id, subject_id) AS page_id,
            namespace, name, new_namespace, new_name, left_redirect, merged_since, merged_until,
            page_id IS NOT NULL AS has_revisions
        FROM (FROM $log AS log SEMI JOIN $changed AS changed USING (namespace, name)) AS items
        LEFT JOIN (
            SELECT deletion_log_id AS log_id, max(page_id) AS page_id
            FROM $pages AS pages GROUP BY 1
        ) AS deleted USING (log_id)""",
        log=log,
        pages=pages,
        changed=sql.relation(_CHANGED_TITLES, log=log),
    )
    moves, traced, titles = move_candidates(sql, log, revisions), [], []
    for batch in in_batches(sql, items, "namespace, name", "new_namespace, new_name"):
        existing = sql.rows(
            """SELECT page_id, page_namespace_id, page_title, first_edit, last_edit
            FROM $pages AS pages SEMI JOIN $changed AS changed
                ON page_namespace_id = namespace AND page_title = name
            WHERE NOT is_deleted""",
            pages=pages,
            changed=sql.relation(_CHANGED_TITLES, log=batch),
        )
        walk = _Walk(existing, move_revisions(sql, moves, batch), last_edit)
        query = f"SELECT {_ITEM} FROM $batch AS batch ORDER BY log_dt DESC, log_id DESC"
        traced.append(stored(sql, map(walk.undo, sql.rows(query, batch=batch)), TRACED))
        spans = walk.finish()
        mixed = _revisions_of(sql, revisions, [page for page in spans if are_rivals(spans[page])])
        rows = (
            (page_id, *since, *until, *title)
            for page_id in spans
            for since, until, title in without_overlaps(spans[page_id], mixed.get(page_id, ()))
        )
        titles.append(stored(sql, rows, PAGE_TITLES))
    return sql.union(*traced), sql.union(*titles)


def _revisions_of(
    sql: AnySession, revisions: Relation, ids: list[int]
) -> dict[int, list[Revision]]:
    by_page: dict[int, list[Revision]] = defaultdict(list)
    if not ids:
        return by_page
    for page_id, revision_id, parent_id, time in sql.rows(
        """SELECT page_id, revision_id, revision_parent_id, revision_dt
        FROM $revisions AS revisions SEMI JOIN $wanted AS wanted USING (page_id)
        WHERE year(revision_dt) BETWEEN 1 AND 9998 ORDER BY revision_dt, revision_id""",
        revisions=revisions,
        wanted=sql.ids("page_id", ids),
    ):
        by_page[page_id].append((revision_id, parent_id, time))
    return by_page


class _Walk:
    def __init__(
        self,
        existing: Iterable[tuple[Any, ...]],
        saved: Mapping[int, MoveRevision],
        last_edit: datetime,
    ) -> None:
        self._saved, self._last_edit = saved, last_edit
        self._holders: dict[Title, _Page] = {}
        self._restored: dict[Title, _Page] = {}
        self._spans: list[tuple[int, _Page, Span]] = []
        for page_id, namespace, name, first, last in existing:
            page = self._holders[namespace, name] = _Page(page_id, (namespace, name))
            page.first_edit, page.last_edit = first or datetime.min, last or datetime.max
            page.heirs[page_id] = _Share()

    def undo(self, item: tuple[Any, ...]) -> tuple[Any, ...]:
        log_id, time, event_type, page_id, namespace, name, *rest = item
        *target, left_redirect, merged_since, merged_until, has_revisions = rest
        title = namespace, name
        if event_type == "move":
            if left_redirect and (redirect := self._holders.get(title)):
                redirect.awaits_deletion = False  # It was made here, and restored onto.
            page = self._move(log_id, title, tuple(target), time, page_id)
        elif event_type == "delete":
            page = self._delete(title, time, page_id)
            if has_revisions and page.was_deleted:
                page.heirs[page_id] = _Share()
        elif event_type == "create" and self._unaware(title, time):
            page = _Page(page_id, title)
        elif event_type == "create":
            page = self._holder(title, time, page_id)
            self._arrive(title, Moment(time))
            page.awaits_deletion = False
        else:
            # Either may have left the page with none of its older revisions.
            page = self._holder(title, datetime.max, page_id)
            page.first_edit = datetime.min
            if event_type == "restore":
                self._restored[title], page.awaits_deletion = page, True
            elif heir := self._holders.get(tuple(target)):
                first, end = Moment(merged_since or datetime.min), Moment(merged_until + SECOND)
                for page_id, (doubt, since, until) in heir.heirs.items():
                    share = _Share(doubt - 1, max(since, first), min(until, end))
                    page.heirs.setdefault(page_id, share)
        return log_id, page.id, *page.last_title, page.was_deleted

    def finish(self) -> dict[int, list[Span]]:
        for title in list(self._holders):
            self._arrive(title, START)
        spans = defaultdict(list)
        for heir, page, span in self._spans:
            spans[heir].append(replace(span, born=max(span.born, page.until.time)))
        return spans

    def _move(
        self, log_id: int, source: Title, target: Title, time: datetime, page_id: int | None
    ) -> _Page:
        if page := self._unaware(source, time):
            return page
        page = self._holder(target, time, page_id)
        # A move is logged last, so the revision that it saved tells better when it was made.
        moved = Moment(time)
        if (saved := self._saved.get(log_id)) and saved.page_id in page.heirs:
            moved = Moment(saved.time, saved.revision_id)
        self._arrive(target, moved)
        self._arrive(source, moved)  # The redirect that the move left.
        self._holders[source], page.awaits_deletion = page, False
        return page

    def _delete(self, title: Title, time: datetime, page_id: int | None) -> _Page:
        restored = self._restored.get(title)
        if not restored and (page := self._unaware(title, time)):
            return page
        deleted = Moment(time + SECOND)  # After any revision of that second.
        self._arrive(title, deleted)
        if restored and restored.awaits_deletion and page_id in (None, restored.id):
            page, restored.awaits_deletion = restored, False
        else:
            page = _Page(page_id, title, was_deleted=True, until=deleted)
            for heir, share in restored.heirs.items() if restored else ():
                page.heirs[heir] = share._replace(doubt=max(share.doubt, 0) + 1)
        self._holders[title] = page
        return page

    def _holder(self, title: Title, time: datetime, page_id: int | None) -> _Page:
        """A page that began later is another, as when the log hides how this one left."""
        if (page := self._holders.get(title)) is None or page.first_edit > time:
            self._arrive(title, Moment(time))
            page = self._holders[title] = _Page(page_id, title)
        return page

    def _unaware(self, title: Title, time: datetime) -> _Page | None:
        """The page that still stands at `title` because the revisions are older than the item."""
        page = self._holders.get(title)
        is_later = page and time - self._last_edit > LOG_DELAY and page.last_edit < time
        return page if page and is_later and not page.awaits_deletion else None

    def _arrive(self, title: Title, since: Moment) -> None:
        """Records when the title's holder came to it, and frees the title."""
        if page := self._holders.pop(title, None):
            for heir, share in page.heirs.items():
                span = max(since, share.since), min(page.until, share.until)
                self._spans.append((heir, page, Span(*span, title, share.doubt, share.since.time)))
            page.until = since
