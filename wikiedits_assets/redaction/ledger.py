"""What a wiki has hidden, gathered from every source and kept after the sources are gone."""

from datetime import datetime

import pyarrow as pa
from pydantic import TypeAdapter

from wikiedits_assets.inputs.xml_revisions import XML_REVISIONS, dumps_in, paths_of, staged_dumps
from wikiedits_assets.lakehouse.audit import write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb_session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import BIGINT, BOOLEAN, INT, STRING, TIMESTAMP, Column, Table
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.mediawiki.xml_reader import REVISIONS
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.coverage import Coverage
from wikiedits_assets.tables.edit_events.checkpoint import EventsCheckpoint
from wikiedits_assets.tables.edit_events.table import EDIT_EVENTS
from wikiedits_assets.tables.history.table import HISTORY
from wikiedits_assets.times import end_of, start_of

REDACTIONS = Table(
    name="wikiedits.redactions",
    description="The ids of what each wiki has hidden. Of several rows for one, the latest counts.",
    wiki_column="wiki_db",
    columns=(
        Column("wiki_db", STRING, "The wiki's name in this lake."),
        Column("revision_id", BIGINT, "The revision; null for a suppressed page."),
        Column("page_id", BIGINT, "The suppressed page."),
        Column("part", STRING, "What is hidden.", labels=("text", "comment", "user", "page")),
        Column("is_hidden", BOOLEAN, "False once the wiki shows it again."),
        Column("as_of", TIMESTAMP, "The date of the source that said so."),
        Column("title_hash", STRING, "The MD5 of the page's title, for rows that have no page id."),
    ),
)

_Dates = dict[str, tuple[datetime, datetime]]
"""By file, the dates at which it counts as hiding, and as showing."""
_WITHDRAWN = TypeAdapter(list[datetime])
"""A wiki's checkpoint: the dates of the dumps that were dropped, or loaded again as older."""


def gather_hidden(
    lake: Lakehouse, sql: Session, wiki: str, draft: Draft | None = None, saves: bool = True
) -> Relation:
    """What the wiki hides, by all that the lake holds and any draft that is about to join it."""
    history, staged = _Dates(), _Dates()
    for table, dates, dated in (
        (HISTORY, history, _tsv_dates),
        (XML_REVISIONS, staged, _xml_dates),
    ):
        stored = lake.open(table)
        damaged = set(stored.damaged((wiki,)))
        for (_, snapshot), checkpoint in stored.checkpoints((wiki,)).items():
            paths = [path for path in stored.paths((wiki, snapshot)) if path not in damaged]
            dates |= dated(snapshot, checkpoint, paths)
        if draft and draft.stored.table == table and draft.checkpoint:
            dates |= dated(draft.partition[1], draft.checkpoint, draft.added)
    events, content = lake.open(EDIT_EVENTS), lake.open(CONTENT_HISTORY)
    has_events = wiki in EventsCheckpoint.stored_in(events).wikis
    damaged = set(content.damaged((wiki,)))
    intact = [path for path in content.paths((wiki,)) if path not in damaged]
    sources = _sources(sql, wiki, history, staged, intact, events.paths() if has_events else [])
    return _update(lake, sql, wiki, sources, saves=saves)


def hidden_by_events(lake: Lakehouse, sql: Session, wiki: str, new_events: list[str]) -> Relation:
    """Of the revisions and pages that new events name. Its cost follows theirs, not the lake's."""
    return _update(lake, sql, wiki, _sources(sql, wiki, {}, {}, [], new_events), only_named=True)


def withdraw_snapshot(lake: Lakehouse, partition: Partition) -> None:
    dates = [dump.as_of for dump in staged_dumps(lake, partition)]
    checkpoint = lake.open(HISTORY).checkpoint(partition)
    if checkpoint and (shows_at := _tsv_shows_at(partition.snapshot, checkpoint)):
        dates.append(shows_at)
    withdraw(lake, partition.wiki, dates)


def withdraw(lake: Lakehouse, wiki: str, dates: list[datetime]) -> None:
    """Once the dumps of these dates are gone, what they alone showed is hidden again."""

    def prepare() -> Draft:
        draft = Draft(lake.open(REDACTIONS), (wiki,))
        draft.checkpoint = _WITHDRAWN.dump_json(sorted({*_withdrawn(draft), *dates})).decode()
        return draft

    if dates:
        write_audit_publish(prepare, lambda _: ())


def _withdrawn(draft: Draft) -> list[datetime]:
    return _WITHDRAWN.validate_json(draft.checkpoint or "[]")


def _tsv_dates(snapshot: str, checkpoint: str, paths: list[str]) -> _Dates:
    shows_at = _tsv_shows_at(snapshot, checkpoint)
    return dict.fromkeys(paths, (end_of(snapshot), shows_at)) if shows_at else {}


def _tsv_shows_at(snapshot: str, checkpoint: str) -> datetime | None:
    """A file of some years only is still as new as its snapshot."""
    held = Coverage.model_validate_json(checkpoint)
    # History from XML repeats its staged dumps, which are dated more exactly.
    if held.source != "tsv":
        return None
    return max(start_of(snapshot), held.complete_until or datetime.min)


def _xml_dates(snapshot: str, checkpoint: str, paths: list[str]) -> _Dates:
    dumps = dumps_in(checkpoint)
    return {path: (d.as_of, d.as_of) for d in dumps for path in paths_of([d], paths)}


def _sources(
    sql: Session, wiki: str, history: _Dates, staged: _Dates, content: list[str], events: list[str]
) -> dict[str, Relation]:
    def dated(schema: pa.Schema, dates: _Dates) -> Relation:
        fields = pa.struct({"_file": INT, "hides_at": TIMESTAMP, "shows_at": TIMESTAMP})
        by_file = pa.array([(n, *times) for n, times in enumerate(dates.values())], fields)
        return sql.relation(
            "FROM $rows JOIN $dates USING (_file)",
            rows=sql.read_parquet(schema, list(dates), addressed=True),
            dates=sql.from_arrow(pa.Table.from_struct_array(by_file)),
        )

    all_events = sql.read_parquet(EDIT_EVENTS.schema, events)
    return {
        "history": dated(HISTORY.schema, history),
        "staged": dated(REVISIONS, staged),
        "content": sql.read_parquet(CONTENT_HISTORY.schema, content),
        "events": sql.relation(f"FROM $events WHERE wiki_db = '{wiki}'", events=all_events),
    }


def _update(
    lake: Lakehouse,
    sql: Session,
    wiki: str,
    sources: dict[str, Relation],
    only_named: bool = False,
    saves: bool = True,
) -> Relation:
    states: list[Relation] = []

    def prepare() -> Draft:
        draft = Draft(lake.open(REDACTIONS), (wiki,))
        known = sql.read_parquet(REDACTIONS.schema, draft.paths)
        if only_named:
            named = """FROM $known WHERE part = 'page' OR revision_id IN (
                SELECT unnest([revision_id, revision_parent_id]) FROM $events)"""
            known = sql.relation(named, known=known, **sources)
        withdrawn = sql.from_arrow(pa.table({"as_of": pa.array(_withdrawn(draft), TIMESTAMP)}))
        states.append(_state(sql, known, sources | {"withdrawn": withdrawn}))
        given = {"state": states[-1], "known": known, "wiki": wiki}
        news = "SELECT $wiki AS wiki_db, * FROM $state EXCEPT FROM $known"
        if saves and sql.value(f"SELECT count(*) FROM ({news})", **given):
            if only_named:
                draft.added = sql.write(REDACTIONS, news, lake.scratch, **given)
            else:
                everything = "SELECT $wiki AS wiki_db, * FROM $state ORDER BY revision_id"
                draft.replace_all(sql.write(REDACTIONS, everything, lake.scratch, **given))
        return draft

    write_audit_publish(prepare, lambda _: ())
    query = "FROM $state QUALIFY bool_and(is_hidden) OVER (PARTITION BY revision_id, page_id, part)"
    return sql.materialize(query, state=states[-1])


def _state(sql: Session, ledger: Relation, sources: dict[str, Relation]) -> Relation:
    revisions = sql.relation(sql_beside(__file__, "visibility.sql"), **sources)
    given = {"ledger": ledger, "revisions": revisions, **sources}
    given["hidden"] = sql.materialize(sql_beside(__file__, "hidden.sql"), **given)
    oldest = sql.value(
        """SELECT min(newest) FROM (
            SELECT coalesce(max(as_of), $never) AS newest
            FROM $hidden GROUP BY revision_id, page_id, part
        )""",
        never=datetime.min,
        **given,
    )
    return sql.materialize(sql_beside(__file__, "latest_word.sql"), oldest=oldest, **given)
