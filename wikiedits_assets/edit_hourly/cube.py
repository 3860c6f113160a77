"""Builds a partition of edit_hourly from the same partition of history."""

from resources.draft import Draft
from resources.lakehouse import Lakehouse
from resources.session import AnySession
from wikiedits_assets.core.snapshots import Partition
from wikiedits_assets.core.sql_files import sql_beside
from wikiedits_assets.core.wikis import project_of
from wikiedits_assets.edit_hourly.monthly import monthly_edits, monthly_report
from wikiedits_assets.edit_hourly.table import EDIT_HOURLY
from wikiedits_assets.history.derived import open_derived
from wikiedits_assets.history.summary import time_slices

EDITS_PER_SLICE = 1_000_000
"""A slice this large is grouped in memory, so time grows only in step with history."""


def draft_edit_hourly(lake: Lakehouse, sql: AnySession, partition: Partition) -> Draft | None:
    if not (opened := open_derived(lake, sql, EDIT_HOURLY, partition)):
        return None
    draft, record = opened
    query, folder = sql_beside(__file__, "edit_hourly.sql"), sql.new_folder(lake)
    names = {"project": project_of(partition.wiki, record.origin.host), **partition._asdict()}
    draft.replace_all(
        path
        for since, until in time_slices(sql, "day", EDITS_PER_SLICE)
        for path in sql.write(EDIT_HOURLY, query, folder, since=since, until=until, **names)
    )
    draft.report = monthly_report(monthly_edits(sql, draft.paths), record)
    return draft
