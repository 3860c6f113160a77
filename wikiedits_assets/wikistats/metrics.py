"""Builds a partition of wikistats_monthly from the same partition of history."""

from resources.draft import Draft
from resources.duck import Session
from resources.lakehouse import Lakehouse
from wikiedits_assets.core.snapshots import Partition
from wikiedits_assets.core.sql_files import sql_beside
from wikiedits_assets.history.derived import open_derived
from wikiedits_assets.history.summary import time_slices
from wikiedits_assets.wikistats.table import WIKISTATS_MONTHLY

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
