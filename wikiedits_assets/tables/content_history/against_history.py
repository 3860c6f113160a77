"""What a wiki's history says of the revisions that a dump should hold."""

from dataclasses import dataclass
from datetime import datetime

from wikiedits_assets.inputs.sources.source import Source
from wikiedits_assets.inputs.sources.table import sources_of
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.tables.coverage import Coverage
from wikiedits_assets.tables.edit_events.table import EDIT_EVENTS
from wikiedits_assets.tables.history.table import HISTORY
from wikiedits_assets.times import end_of, month_of, start_of


@dataclass(frozen=True)
class KnownRevisions:
    rows: Relation
    """The columns of known_revisions.sql."""
    is_recent: bool
    """Whether the history reaches the dump's month. If not, it shows no page to be alive."""
    is_conclusive: bool
    """Whether it is also whole, so that a page which it lacks is gone."""
    deleted_pages: Relation


def known_revisions(
    lake: Lakehouse, sql: AnySession, wiki: str, dump: Source, may_do_without: bool = False
) -> KnownRevisions:
    """`may_do_without` passes over a snapshot with a damaged file."""
    history, month = lake.open(HISTORY), start_of(month_of(dump.date))
    coverage, sources = Coverage.stored_in(history, wiki), sources_of(lake, wiki)

    def is_usable(key: Partition) -> bool:
        if may_do_without and history.damaged(key):
            return False
        if coverage[key].source == "tsv":
            return True
        # History from XML repeats its dumps, holes and all, so it can speak only of an export.
        dumps = sources.dumps(key.snapshot)
        has_holes = any(other.may_have_holes and not other.is_current_only for other in dumps)
        return dump.may_have_holes and not has_holes

    def reach(key: Partition) -> datetime:
        held = coverage[key]
        return end_of(key.snapshot) if held.source == "tsv" else held.complete_until or datetime.min

    def worth(key: Partition) -> tuple[object, ...]:
        return reach(key) >= month, coverage[key].source == "tsv", coverage[key].is_whole, key

    best = max(filter(is_usable, coverage), key=worth, default=None)
    is_recent = best is not None and reach(best) >= month
    deleted = _deleted_since(lake, sql, wiki, reach(best) if best and is_recent else datetime.min)
    rows = sql.relation(
        sql_beside(__file__, "known_revisions.sql"),
        history=sql.read_parquet(HISTORY.schema, history.paths(best) if best else []),
        deleted_since=deleted,
    )
    query = f"FROM $deleted UNION ALL SELECT page_id FROM $rows WHERE is_deleted AND {is_recent}"
    is_conclusive = best is not None and is_recent and coverage[best].is_whole
    return KnownRevisions(
        rows, is_recent, is_conclusive, sql.relation(query, deleted=deleted, rows=rows)
    )


def _deleted_since(lake: Lakehouse, sql: AnySession, wiki: str, since: datetime) -> Relation:
    if not (events := lake.open(EDIT_EVENTS).paths_during("event_dt", since, datetime.max)):
        return sql.relation("SELECT 0 AS page_id WHERE false")
    return sql.materialize(
        """SELECT page_id FROM $events
        WHERE wiki_db = $wiki AND event_dt >= $since AND event_kind IN ('delete', 'undelete')
        GROUP BY page_id HAVING max_by(event_kind, event_dt) = 'delete'""",
        events=sql.read_parquet(EDIT_EVENTS.schema, events),
        wiki=wiki,
        since=since,
    )


def live_revisions(sql: AnySession, known: KnownRevisions) -> Relation:
    query = "SELECT page_id, revision_id, revision_dt FROM $known WHERE NOT is_deleted"
    return sql.relation(f"{query} AND {known.is_recent}", known=known.rows)


def spared_revisions(
    sql: AnySession, known: KnownRevisions, stored: Relation, dump: Relation
) -> Relation:
    """The `revision_id` and `page_id` of stored rows that stay, though an export lacks them."""
    return sql.materialize(
        sql_beside(__file__, "spared_revisions.sql"),
        stored=stored,
        dump=dump,
        known=known.rows,
        deleted_pages=known.deleted_pages,
        is_conclusive=known.is_conclusive,
        live=live_revisions(sql, known),
    )


def gaps_in(sql: AnySession, rows: Relation, live: Relation, dump: Source) -> Relation:
    """The columns of gaps.sql, for `rows` that should hold all that the wiki had at that dump."""
    until = dump.date if dump.is_undated else dump.stated.first
    query = f"FROM $live WHERE revision_dt < '{until}' AND {dump.scope != 'partial'}"
    if dump.is_current_only:
        query += """ QUALIFY row_number() OVER (
            PARTITION BY page_id ORDER BY revision_dt DESC, revision_id DESC) = 1"""
    return sql.materialize(
        sql_beside(__file__, "gaps.sql"),
        rows=rows,
        expected=sql.relation(query, live=live),
        is_current_only=dump.is_current_only,
    )
