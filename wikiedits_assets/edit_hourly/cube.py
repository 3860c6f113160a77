"""Builds a partition of edit_hourly from the same partition of history."""

from resources.draft import Draft
from resources.lakehouse import Lakehouse
from resources.session import AnySession
from wikiedits_assets.core.notices import notices
from wikiedits_assets.core.snapshots import Coverage, Partition
from wikiedits_assets.core.sql_files import sql_beside
from wikiedits_assets.core.wikis import project_of
from wikiedits_assets.edit_hourly.monthly import monthly_edits, monthly_report
from wikiedits_assets.edit_hourly.table import EDIT_HOURLY
from wikiedits_assets.history.record import HistoryRecord
from wikiedits_assets.history.summary import time_slices
from wikiedits_assets.history.table import HISTORY

EDITS_PER_SLICE = 1_000_000
"""A slice this large is grouped in memory, so time grows only in step with history."""


def draft_edit_hourly(lake: Lakehouse, sql: AnySession, partition: Partition) -> Draft | None:
    # Opened first: a rival that reads a newer history then makes this commit fail.
    draft = Draft(lake.open(EDIT_HOURLY), partition)
    history = lake.open(HISTORY)
    if (record := HistoryRecord.stored_in(history).get(partition)) is None:
        notices.info(f"{partition} is skipped: it has no history.")
        return None
    draft.sources = history.paths(partition)
    sql.files("history", HISTORY.schema, draft.sources)
    query, folder = sql_beside(__file__, "edit_hourly.sql"), sql.new_folder(lake)
    names = {"project": project_of(partition.wiki, record.origin.host), **partition._asdict()}
    draft.replace_all(
        path
        for since, until in time_slices(sql, "day", EDITS_PER_SLICE)
        for path in sql.write(EDIT_HOURLY, query, folder, since=since, until=until, **names)
    )
    draft.record = record.model_dump_json(include=set(Coverage.model_fields))
    draft.report = monthly_report(monthly_edits(sql, draft.paths), record)
    return draft
