"""Builds a partition of edit_hourly from the same partition of history."""

from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import AnySession
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.mediawiki.wikis import project_of
from wikiedits_assets.tables.edit_hourly.monthly import monthly_edits, monthly_report
from wikiedits_assets.tables.edit_hourly.table import EDIT_HOURLY
from wikiedits_assets.tables.history.derived import open_derived
from wikiedits_assets.tables.history.summary import time_slices

EDITS_PER_SLICE = 1_000_000
"""A slice this large is grouped in memory, so time grows only in step with history."""


def draft_edit_hourly(lake: Lakehouse, sql: AnySession, partition: Partition) -> Draft | None:
    if not (opened := open_derived(lake, sql, EDIT_HOURLY, partition)):
        return None
    draft, checkpoint = opened
    query, folder = sql_beside(__file__, "edit_hourly.sql"), sql.new_folder(lake)
    names = {"project": project_of(partition.wiki, checkpoint.origin.host), **partition._asdict()}
    draft.replace_all(
        path
        for since, until in time_slices(sql, "day", EDITS_PER_SLICE)
        for path in sql.write(EDIT_HOURLY, query, folder, since=since, until=until, **names)
    )
    draft.report = monthly_report(monthly_edits(sql, draft.paths), checkpoint)
    return draft
