"""Brings a wiki's stored rows up to date by counting only the pages that new events are about.

An edit's row depends only on its own page's events. So those pages are counted with and without the
new events, and the difference is added to the stored rows. Where the old count cannot be worked out
again, because a hiding has emptied the events that it was made from, whole hours are counted anew.
"""

from datetime import datetime

import pyarrow as pa

from wikiedits_assets.lakehouse.schema import TIMESTAMP
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.tables.edit_hourly_live.cube import Cube
from wikiedits_assets.tables.edit_hourly_live.events import Events, Times
from wikiedits_assets.tables.edit_hourly_live.selection import Selection
from wikiedits_assets.tables.edit_hourly_live.table import EDIT_HOURLY_LIVE

MAX_RECOUNTED_HOURS = 24


def changed_rows(
    cube: Cube, events: Events, stored: Relation, batch: int, has_tags: bool
) -> Relation | None:
    """Each changed row's new measures, and its `_file` and `_pos` in `stored` if it is there.

    `stored` was made from the events up to `batch`. An `edit_count` of 0 means that the row goes.
    None if so many hours are to be counted anew that counting all is quicker.
    """
    sql, selection = cube.sql, Selection(cube.sql, events, batch)

    def before_and_after(some: Relation) -> list[Relation]:
        old = sql.relation(f"FROM $some WHERE batch <= {batch}", some=some)
        return [cube.history(old, has_tags), cube.history(some, has_tags)]

    def counted(edits: Relation, when: Times) -> Relation:
        chosen = sql.relation(f"FROM $edits WHERE {when.include('event_timestamp')}", edits=edits)
        return _by_key(cube, cube.count(chosen))

    hours = selection.hidden_hours()
    while len(hours) <= MAX_RECOUNTED_HOURS:
        # A few columns show which edits change. The rest are read only for those.
        outlines = selection.outlines(in_hours := Times(hours, are_hours=True))
        changed = selection.of_changed_pages(outlines)
        times = _changed_times(cube, *before_and_after(changed)) | selection.tagged_times()
        elsewhere = Times([time for time in times if _hour(time) not in hours])
        filled = selection.filled_in(changed, elsewhere)
        before, after = (counted(edits, elsewhere) for edits in before_and_after(filled))
        if hours:
            filled = selection.filled_in(outlines, in_hours)
            after = sql.union(after, counted(cube.history(filled, has_tags), in_hours))
        changes = sql.materialize(
            sql_beside(__file__, "changed_rows.sql"),
            before=before,
            after=after,
            stored=_by_key(cube, stored),
            hours=sql.from_arrow(pa.table({"hour": pa.array(hours, TIMESTAMP)})),
        )
        query = "SELECT DISTINCT key.ts::TIMESTAMP FROM $changes WHERE may_lack_sizes"
        doubtful = Times([hour for (hour,) in sql.rows(query, changes=changes)], are_hours=True)
        if not (unknown := selection.hours_with_unknown_sizes(doubtful)):
            return sql.relation("SELECT unnest(key), * EXCLUDE (key) FROM $rows", rows=changes)
        hours |= unknown
    return None


def _changed_times(cube: Cube, before: Relation, after: Relation) -> set[datetime]:
    query = "SELECT DISTINCT event_timestamp FROM (FROM $after EXCEPT ALL FROM $before)"
    return {time for (time,) in cube.sql.rows(query, before=before, after=after)}


def _hour(time: datetime) -> datetime:
    return time.replace(minute=0, second=0, microsecond=0)


def _by_key(cube: Cube, rows: Relation) -> Relation:
    """With all that is not a measure in one column, so that rows can be matched by it."""
    measures = ("edit_count", "text_bytes_diff")
    key = ", ".join(name for name in EDIT_HOURLY_LIVE.schema.names if name not in measures)
    return cube.sql.relation(f"SELECT struct_pack({key}) AS key, * FROM $rows", rows=rows)
