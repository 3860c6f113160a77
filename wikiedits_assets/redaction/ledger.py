"""Works out what a wiki hides. A hiding holds until a source that is certainly later shows it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import pyarrow as pa

from wikiedits_assets.inputs.sources.source import Source, Sources
from wikiedits_assets.inputs.sources.table import sources_of
from wikiedits_assets.inputs.staged.log import LOG
from wikiedits_assets.inputs.staged.revisions import open_staged
from wikiedits_assets.lakehouse.audit import write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import BIGINT, INT, TIMESTAMP
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.lakehouse.storage import DataPath
from wikiedits_assets.mediawiki.identity import is_about
from wikiedits_assets.mediawiki.namespaces import NAME_IN_TITLE
from wikiedits_assets.mediawiki.origin import Span
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.mediawiki.xml.reader import REVISIONS
from wikiedits_assets.redaction.table import REDACTIONS, SUBJECT
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.edit_events.following import events_of
from wikiedits_assets.tables.history.table import HISTORY
from wikiedits_assets.tables.history.tsv.staged import held_paths
from wikiedits_assets.times import utc_now

_SCHEMAS = {
    "history": HISTORY.schema,
    "staged": REVISIONS,
    "content": CONTENT_HISTORY.schema,
    "log": LOG.schema,
    "accounts": pa.schema({"user_id": BIGINT}),
}
_DATES = pa.struct({"source": INT, "shows_at": TIMESTAMP, "hides_at": TIMESTAMP})


@dataclass(frozen=True)
class Arrival:
    """What a source says as it enters the lake, before anything is taken out of it."""

    made: Span
    source: int | None = None
    rows: Mapping[str, Relation] = field(default_factory=dict)
    """By kind: `history`, `staged`, `content`, `log` or `accounts`."""
    hidings: Relation | None = None
    """What it was found to hide besides, in those of the ledger's columns that say what."""

    @classmethod
    def now(cls, rows: Mapping[str, Relation], hidings: Relation | None = None) -> Self:
        """Returns what an API has just said."""
        return cls(Span(first=(now := utc_now()), last=now), None, rows, hidings)


def gather_hidden(
    lake: Lakehouse, sql: Session, wiki: str, arrival: Arrival | None = None, saves: bool = True
) -> Relation:
    """Returns what the wiki hides, after noting what its API, its events and any arrival say."""
    sources, content = sources_of(lake, wiki), lake.open(CONTENT_HISTORY)
    fetched = sql.relation(
        f"""SELECT *, NULL::INT AS source,
            {sources.from_api("row_visibility_update_dt")} AS shows_at, shows_at AS hides_at
        FROM $rows WHERE shows_at IS NOT NULL""",
        rows=sql.read_parquet(CONTENT_HISTORY.schema, content.intact_paths((wiki,))),
    )
    said = {"content": fetched, "events": events_of(lake, sql, wiki)}
    hidings = None
    if arrival:
        dates = _dates(sql, [(arrival.source, arrival.made)])
        for kind, rows in arrival.rows.items():
            said[kind] = sql.relation("FROM $rows, $dates", rows=rows, dates=dates)
        query = "SELECT found.*, hides_at AS as_of FROM $found AS found, $dates"
        hidings = arrival.hidings and sql.relation(query, found=arrival.hidings, dates=dates)
    return _update(lake, sql, wiki, sources, said, hidings, saves=saves)


def with_earlier_titles(lake: Lakehouse, sql: Session, wiki: str, hidden: Relation) -> Relation:
    """Notes each title that history gives a suppressed page. A dump's log has only titles."""
    titles = sql.relation(
        """SELECT DISTINCT hidden.* EXCLUDE (hiding, is_hidden) REPLACE (
            md5(page_namespace_historical || ':' || page_title_historical) AS name_hash
        )
        FROM (FROM $hidden WHERE entity = 'page') AS hidden JOIN $history USING (page_id)
        WHERE page_title_historical IS NOT NULL AND event_timestamp <= as_of""",
        hidden=hidden,
        history=sql.read_parquet(HISTORY.schema, lake.open(HISTORY).intact_paths((wiki,))),
    )
    if not sql.value("SELECT count(*) FROM $titles", titles=titles):
        return hidden
    return _update(
        lake, sql, wiki, sources_of(lake, wiki), {"events": events_of(lake, sql, "")}, titles
    )


def hidden_by_events(lake: Lakehouse, sql: Session, wiki: str, new_events: Relation) -> Relation:
    """Returns the hidings that affect `new_events`. Its cost follows theirs, not the lake's."""
    sources = sources_of(lake, wiki)
    return _update(lake, sql, wiki, sources, {"events": new_events}, None, only_named=True)


def _update(
    lake: Lakehouse,
    sql: Session,
    wiki: str,
    sources: Sources,
    said: dict[str, Relation],
    hidings: Relation | None,
    only_named: bool = False,
    saves: bool = True,
) -> Relation:
    log = lake.open(LOG).intact_paths((wiki,)) if "log" in said else []
    said = _with_revisions(sql, said)
    found = sql.relation(
        sql_beside(__file__, "hidden.sql"),
        name=Relation(NAME_IN_TITLE),
        stored_log=sql.read_parquet(LOG.schema, log),
        **said,
    )
    if hidings:
        found = sql.relation("FROM $found UNION ALL BY NAME FROM $more", found=found, more=hidings)
    found, states = sql.materialize("FROM $found", found=found), list[Relation]()

    def prepare() -> Draft:
        draft = Draft(lake.open(REDACTIONS), (wiki,))
        known = sql.read_parquet(REDACTIONS.schema, draft.paths)
        if only_named:
            named = """FROM $known WHERE entity IN ('page', 'user') OR revision_id IN (
                SELECT unnest([revision_id, revision_parent_id]) FROM $events
            ) OR event_dt IN (SELECT user_first_edit_dt FROM $events)"""
            known = sql.relation(named, known=known, **said)
        states.append(_state(lake, sql, wiki, sources, known, found, said))
        given = {"state": states[-1], "known": known}
        news = "FROM $state EXCEPT FROM $known"
        if saves and sql.value(f"SELECT count(*) FROM ({news})", **given):
            if only_named:
                draft.added = sql.write(REDACTIONS, news, lake.scratch, **given)
            else:
                everything = "FROM $state ORDER BY revision_id"
                draft.replace_all(sql.write(REDACTIONS, everything, lake.scratch, **given))
        return draft

    write_audit_publish(prepare, lambda _: ())
    return sql.materialize(
        f"""SELECT row_number() OVER () AS hiding, * FROM (
            FROM $state WHERE is_hidden OR source IS NULL OR source NOT IN (FROM $dropped)
            QUALIFY row_number() OVER (
                PARTITION BY {SUBJECT} ORDER BY as_of DESC, is_hidden DESC
            ) = 1
        ) WHERE is_hidden""",
        state=states[-1],
        dropped=sql.ids("source", (source.number for source in sources.all if source.is_dropped)),
    )


def _state(
    lake: Lakehouse,
    sql: Session,
    wiki: str,
    sources: Sources,
    known: Relation,
    found: Relation,
    said: dict[str, Relation],
) -> Relation:
    """Returns the ledger's next rows: each thing's last hiding, and each source's showing of it."""
    latest = f"""SELECT $wiki AS wiki_db, {SUBJECT}, is_hidden, max(as_of) AS as_of, source
        FROM (FROM $known UNION ALL BY NAME FROM $more) GROUP BY ALL"""
    more = sql.relation("SELECT *, true AS is_hidden FROM $found", found=found)
    state = sql.materialize(latest, wiki=wiki, known=known, more=more)
    hidden = sql.relation("FROM $state WHERE is_hidden", state=state)
    count, oldest_new = sql.row(
        "SELECT count(*), (SELECT min(as_of) FROM (FROM $hidden EXCEPT FROM $known)) FROM $hidden",
        hidden=hidden,
        known=known,
    )
    if not count:
        return state
    # Stored dumps were held against the older hidings as they came.
    later = [dump for dump in sources.kept() if oldest_new and dump.made.first > oldest_new]
    is_same = Relation(is_about("hidden", "revision.revision_dt"))
    shown = [
        sql.relation(sql_beside(__file__, "shown.sql"), hidden=hidden, is_same=is_same, **rows)
        for rows in [said, *([_stored_rows(lake, sql, wiki, later)] if later else [])]
    ]
    return sql.materialize(latest, wiki=wiki, known=state, more=sql.union(*shown))


def _stored_rows(
    lake: Lakehouse, sql: Session, wiki: str, dumps: list[Source]
) -> dict[str, Relation]:
    staged = open_staged(lake, wiki).intact_paths((wiki,))
    owners: dict[str, dict[DataPath, Source]] = {
        "history": {
            path: dump
            for dump in dumps
            if dump.kind == "tsv"
            for path in held_paths(lake, Partition(wiki, dump.snapshot), dump.files)
        },
        "staged": {path: dump for dump in dumps if dump.kind == "xml" for path in dump.own(staged)},
    }
    rows = {
        kind: sql.relation(
            "FROM $rows JOIN $dates ON _file = place",
            rows=sql.read_parquet(_SCHEMAS[kind], list(files), addressed=True),
            dates=_dates(sql, [(dump.number, dump.made) for dump in files.values()]),
        )
        for kind, files in owners.items()
    }
    return _with_revisions(sql, rows | {"events": events_of(lake, sql, "")})


def _dates(sql: Session, sources: list[tuple[int | None, Span]]) -> Relation:
    rows = pa.table(pa.array([(n, made.first, made.last) for n, made in sources], _DATES))
    return sql.from_arrow(rows.append_column("place", pa.arange(0, len(rows))))


def _with_revisions(sql: Session, said: dict[str, Relation]) -> dict[str, Relation]:
    """Adds no rows for the kinds that are absent, and revision_visibility.sql of them all."""
    empty = {kind: pa.schema([*schema, *_DATES]) for kind, schema in _SCHEMAS.items()}
    said = {kind: sql.read_parquet(schema, []) for kind, schema in empty.items()} | said
    return said | {
        "revisions": sql.relation(sql_beside(__file__, "revision_visibility.sql"), **said)
    }
