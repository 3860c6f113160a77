"""Finds hidden accounts and log items in Wikimedia's history, by comparing its snapshots."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import chain

from wikiedits_assets.inputs.sources.source import Source
from wikiedits_assets.inputs.sources.table import sources_of
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.lakehouse.storage import AnyPath
from wikiedits_assets.mediawiki.logs.items import LOG_DELAY
from wikiedits_assets.mediawiki.origin import Span
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.notices import notices
from wikiedits_assets.redaction.ledger import Arrival, gather_hidden
from wikiedits_assets.tables.coverage import Coverage
from wikiedits_assets.tables.history.table import HISTORY
from wikiedits_assets.tables.history.tsv.staged import due_checkpoints, held_paths

_TOO_MANY = ((30, 0.01), (10, 0.5))
"""More losses than a count and its share of the events are a fault of the dump."""


def note_history(
    lake: Lakehouse,
    sql: Session,
    partition: Partition,
    source: Source,
    held: Coverage,
    paths: Sequence[AnyPath],
    new: Sequence[AnyPath],
) -> None:
    """Notes what a snapshot hides. `paths` have all of its rows, and `new` those of the source."""
    wiki, snapshot = partition
    tsv = {s.snapshot: s for s in sources_of(lake, wiki).kept("tsv") if s.lineage == source.lineage}
    others = {
        key.snapshot: other
        for key, other in due_checkpoints(lake, wiki).items()
        if other.files and key.snapshot in tsv
    }
    wholes = [month for month in others if others[month].is_whole]

    def rows_of(months: list[str]) -> Relation:
        files = (held_paths(lake, Partition(wiki, m), others[m].files) for m in months)
        return sql.read_parquet(HISTORY.schema, list(chain.from_iterable(files)))

    def note(later: Source, lost: Relation | None) -> None:
        # Dated just before the snapshot, so that another of its files can show them again.
        if lost:
            before = later.made.first - timedelta.resolution
            gather_hidden(lake, sql, wiki, Arrival(Span(first=before, last=before), hidings=lost))

    own = sql.read_parquet(HISTORY.schema, paths)
    if later := [month for month in wholes if month > snapshot][-1:]:
        note(tsv[later[0]], _lost(sql, own, rows_of(later), is_whole=True))
    # The snapshots before the last whole one have been compared with that.
    since = max((month for month in wholes if month < snapshot), default="")
    if earlier := [month for month in others if since <= month < snapshot]:
        note(source, _lost(sql, rows_of(earlier), own, held.is_whole))
    rows = {"history": sql.read_parquet(HISTORY.schema, new)}
    gather_hidden(lake, sql, wiki, Arrival(source.made, source.number, rows))


def _lost(sql: Session, earlier: Relation, later: Relation, is_whole: bool) -> Relation | None:
    lost = sql.materialize(
        sql_beside(__file__, "lost_events.sql"),
        earlier=earlier,
        later=later,
        is_whole=is_whole,
        delay=LOG_DELAY.seconds,
    )
    count, events = sql.row(
        """SELECT (SELECT count(*) FROM $lost), count(*)
        FROM $earlier WHERE event_entity != 'revision'""",
        lost=lost,
        earlier=earlier,
    )
    lacks = f"A later snapshot lacks {count:,} of the names and summaries of page and user events."
    if any(count > max(least, share * events) for least, share in _TOO_MANY):
        notices.warning(f"{lacks} So many cannot have been hidden, and earlier ones keep them.")
    elif count:
        notices.info(f"{lacks} They count as hidden, and `maintain` takes them out of all.")
        return lost
    return None
