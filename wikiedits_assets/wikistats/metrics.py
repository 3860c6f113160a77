"""Builds a partition of wikistats_monthly from the same partition of history."""

from datetime import datetime
from itertools import pairwise

from resources.draft import Draft
from resources.duck import Session
from resources.lakehouse import Lakehouse
from wikiedits_assets.core.notices import notices
from wikiedits_assets.core.snapshots import Coverage, Partition
from wikiedits_assets.core.sql_files import sql_beside
from wikiedits_assets.history.summary import IS_EDIT
from wikiedits_assets.history.table import HISTORY
from wikiedits_assets.wikistats.table import WIKISTATS_MONTHLY

EDITS_PER_SLICE = 500_000
"""Each edited title is held four times over, once for each way to total the two types."""


def draft_wikistats(lake: Lakehouse, sql: Session, partition: Partition) -> Draft | None:
    # Opened first: a rival that reads a newer history then makes this commit fail.
    draft = Draft(lake.open(WIKISTATS_MONTHLY), partition)
    history = lake.open(HISTORY)
    if (coverage := Coverage.stored_in(history).get(partition)) is None:
        notices.info(f"{partition} is skipped: it has no history.")
        return None
    draft.sources = history.paths(partition)
    sql.files("history", HISTORY.schema, draft.sources)
    query, folder = sql_beside(__file__, "wikistats_monthly.sql"), lake.new_folder()
    facts = {"from_xml": coverage.source == "xml", "is_whole": coverage.is_whole}
    facts_and_names = facts | partition._asdict()
    draft.replace_all(
        path
        for since, until in pairwise(_slice_bounds(sql))
        for path in sql.write(
            WIKISTATS_MONTHLY, query, folder, since=since, until=until, **facts_and_names
        )
    )
    draft.record = coverage.model_dump_json()
    return draft


def _slice_bounds(sql: Session) -> list[datetime]:
    """Between whole months, since an editor is counted once in each."""
    months = sql.rows(
        "SELECT date_trunc('month', event_timestamp) AS month, count(*) FROM history "
        f"WHERE {IS_EDIT} AND year(event_timestamp) > 0 GROUP BY month ORDER BY month"
    )
    bounds, held = [datetime.min], 0
    for month, edits in months:
        if held >= EDITS_PER_SLICE:
            bounds.append(month)
            held = 0
        held += edits
    return [*bounds, datetime.max]
