"""Builds a partition of wikistats_monthly from the same partition of history."""

from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb_session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.tables.history.derived import open_derived
from wikiedits_assets.tables.history.summary import time_slices
from wikiedits_assets.tables.wikistats_monthly.table import WIKISTATS_MONTHLY

EDITS_PER_SLICE = 500_000
"""Each edited title is held four times over, once for each way to total the two types.

Slices are of whole months, since an editor is counted once in each.
"""


def draft_wikistats(lake: Lakehouse, sql: Session, partition: Partition) -> Draft | None:
    if not (opened := open_derived(lake, sql, WIKISTATS_MONTHLY, partition)):
        return None
    draft, coverage = opened
    query, folder = sql_beside(__file__, "wikistats_monthly.sql"), lake.new_folder()
    facts = {"from_xml": coverage.source == "xml", "is_whole": coverage.is_whole}
    facts_and_names = facts | partition._asdict()
    draft.replace_all(
        path
        for since, until in time_slices(sql, "month", EDITS_PER_SLICE)
        for path in sql.write(
            WIKISTATS_MONTHLY, query, folder, since=since, until=until, **facts_and_names
        )
    )
    return draft
