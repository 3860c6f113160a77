"""Finds hidden accounts and log items in Wikimedia's history, by comparing its snapshots."""

from datetime import timedelta

from wikiedits_assets.inputs.sources.source import Source
from wikiedits_assets.inputs.sources.table import sources_of
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.logs.items import LOG_DELAY
from wikiedits_assets.mediawiki.origin import Span
from wikiedits_assets.notices import notices
from wikiedits_assets.redaction.ledger import Arrival, gather_hidden
from wikiedits_assets.tables.coverage import Coverage
from wikiedits_assets.tables.history.table import HISTORY

_TOO_MANY = ((30, 0.01), (10, 0.5))
"""More losses than a count and its share of the events are a fault of the dump."""


def note_history(lake: Lakehouse, sql: Session, source: Source, draft: Draft) -> Relation:
    """Notes what a draft of TSV history hides, and returns all that the wiki does."""
    wiki, snapshot = draft.partition
    tsv = {s.snapshot: s for s in sources_of(lake, wiki).kept("tsv") if s.lineage == source.lineage}
    is_whole = {
        key.snapshot: held.is_whole
        for key, held in Coverage.stored_in(draft.stored, wiki).items()
        if held.source == "tsv" and key.snapshot in tsv
    }
    wholes = [month for month in is_whole if is_whole[month]]

    def rows_of(months: list[str]) -> Relation:
        paths = [path for month in months for path in draft.stored.intact_paths((wiki, month))]
        return sql.read_parquet(HISTORY.schema, paths)

    def note(later: Source, lost: Relation | None) -> None:
        # Dated just before the snapshot, so that another of its files can show them again.
        if lost:
            before = later.made.first - timedelta.resolution
            gather_hidden(lake, sql, wiki, Arrival(Span(first=before, last=before), hidings=lost))

    own = sql.read_parquet(HISTORY.schema, draft.paths)
    if later := [month for month in wholes if month > snapshot][-1:]:
        note(tsv[later[0]], _lost(sql, own, rows_of(later), is_whole=True))
    # The snapshots before the last whole one have been compared with that.
    since = max((month for month in wholes if month < snapshot), default="")
    if earlier := [month for month in is_whole if since <= month < snapshot]:
        held = Coverage.model_validate_json(draft.checkpoint or "")
        note(source, _lost(sql, rows_of(earlier), own, held.is_whole))
    rows = {"history": sql.read_parquet(HISTORY.schema, draft.added)}
    return gather_hidden(lake, sql, wiki, Arrival(source.made, source.number, rows))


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
