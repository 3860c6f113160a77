"""What the tables that are made from a partition of history share."""

from resources.draft import Draft
from resources.lakehouse import Lakehouse
from resources.session import AnySession
from resources.tables import Table
from wikiedits_assets.core.notices import notices
from wikiedits_assets.core.snapshots import Coverage, Partition
from wikiedits_assets.history.record import HistoryRecord
from wikiedits_assets.history.table import HISTORY


def open_derived(
    lake: Lakehouse, sql: AnySession, table: Table, partition: Partition
) -> tuple[Draft, HistoryRecord] | None:
    """A draft with history's coverage as its record. Names the rows that it is to be made from."""
    # Opened first: a rival that reads a newer history then makes this commit fail.
    draft = Draft(lake.open(table), partition)
    history = lake.open(HISTORY)
    if (record := HistoryRecord.stored_in(history).get(partition)) is None:
        notices.info(f"{partition} is skipped: it has no history.")
        return None
    draft.sources = history.paths(partition)
    draft.record = record.model_dump_json(include=set(Coverage.model_fields))
    name_history(lake, sql, draft)
    return draft, record


def name_history(lake: Lakehouse, sql: AnySession, draft: Draft) -> None:
    """Names `history`: the draft's sources or, for a published partition, history as it is now."""
    sql.files("history", HISTORY.schema, draft.sources or lake.open(HISTORY).paths(draft.partition))
