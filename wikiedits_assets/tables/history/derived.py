"""What the tables that are made from a partition of history share."""

from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import Table
from wikiedits_assets.lakehouse.session import AnySession
from wikiedits_assets.mediawiki.snapshots import Coverage, Partition
from wikiedits_assets.notices import notices
from wikiedits_assets.tables.history.checkpoint import HistoryCheckpoint
from wikiedits_assets.tables.history.table import HISTORY


def open_derived(
    lake: Lakehouse, sql: AnySession, table: Table, partition: Partition
) -> tuple[Draft, HistoryCheckpoint] | None:
    """A draft with history's coverage as its checkpoint."""
    # Opened first: a rival that reads a newer history then makes this commit fail.
    draft = Draft(lake.open(table), partition)
    history = lake.open(HISTORY)
    if (checkpoint := HistoryCheckpoint.stored_in(history).get(partition)) is None:
        notices.info(f"{partition} is skipped: it has no history.")
        return None
    draft.sources = history.paths(partition)
    draft.checkpoint = checkpoint.model_dump_json(include=set(Coverage.model_fields))
    name_history(lake, sql, draft)
    return draft, checkpoint


def name_history(lake: Lakehouse, sql: AnySession, draft: Draft) -> None:
    """Names `history`: the draft's sources or, for a published partition, history as it is now."""
    sql.register_parquet(
        "history", HISTORY.schema, draft.sources or lake.open(HISTORY).paths(draft.partition)
    )
