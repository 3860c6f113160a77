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
from wikiedits_assets.tables.edit_hourly_live.selection import Selection, at_times
from wikiedits_assets.tables.edit_hourly_live.table import EDIT_HOURLY_LIVE

MAX_RECOUNTED_HOURS = 24


def changed_rows(
    cube: Cube, events: Relation, stored: Relation, batch: int, has_tags: bool
) -> Relation | None:
    """Each changed row's new measures, and its `_file` and `_pos` in `stored` if it is there.

    `stored` was made from the events up to `batch`. An `edit_count` of 0 means that the row goes.
    None if so many hours are to be counted anew that counting all is quicker.
    """
    sql, selection = cube.sql, Selection(cube.sql, events, batch)

    def before_and_after(some: Relation) -> list[Relation]:
        old = sql.relation(f"FROM $some WHERE batch <= {batch}", some=some)
        return [cube.history(old, has_tags), cube.history(some, has_tags)]

    hours = selection.hidden_hours()
    while len(hours) <= MAX_RECOUNTED_HOURS:
        # A few columns show which edits change. The rest are read only for those.
        outlines = selection.outlines(hours)
        times = _changed_times(cube, *before_and_after(outlines)) | selection.tagged_times(outlines)
        chosen = f"FROM $edits WHERE {at_times('event_timestamp', times, hours)}"
        before, after = (
            _by_key(cube, cube.count(sql.relation(chosen, edits=edits)))
            for edits in before_and_after(selection.filled_in(outlines, times, hours))
        )
        changes = sql.materialize(
            sql_beside(__file__, "changed_rows.sql"),
            before=before,
            after=after,
            stored=_by_key(cube, stored),
            hours=sql.from_arrow(pa.table({"hour": pa.array(hours, TIMESTAMP)})),
        )
        query = "SELECT DISTINCT key.ts::TIMESTAMP FROM $changes WHERE may_lack_sizes"
        doubtful = [hour for (hour,) in sql.rows(query, changes=changes)]
        if not (unknown := selection.hours_with_unknown_sizes(doubtful)):
            return sql.relation("SELECT unnest(key), * EXCLUDE (key) FROM $rows", rows=changes)
        hours |= unknown
    return None


def _changed_times(cube: Cube, before: Relation, after: Relation) -> set[datetime]:
    query = "SELECT DISTINCT event_timestamp FROM (FROM $after EXCEPT ALL FROM $before)"
    return {time for (time,) in cube.sql.rows(query, before=before, after=after)}


def _by_key(cube: Cube, rows: Relation) -> Relation:
    """With all that is not a measure in one column, so that rows can be matched by it."""
    measures = ("edit_count", "text_bytes_diff")
    key = ", ".join(name for name in EDIT_HOURLY_LIVE.schema.names if name not in measures)
    return cube.sql.relation(f"SELECT struct_pack({key}) AS key, * FROM $rows", rows=rows)
