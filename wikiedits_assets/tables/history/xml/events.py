"""History's rows, as a query over a wiki's revisions and what is known besides."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import pyarrow as pa

from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.editors import ADDRESS, BOT_NAME, TEMPORARY_NAME
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.tables.history.summary import time_slices
from wikiedits_assets.tables.history.xml.page_titles import PAGE_TITLES, TRACED, trace_pages
from wikiedits_assets.tables.history.xml.user_states import USER_STATES, user_states
from wikiedits_assets.times import FIRST_WIKI_EDIT

EVENTS_PER_SLICE = 250_000

_FIRST_EDITS = (
    "SELECT user_id, min(revision_dt) AS first_edit FROM $revisions AS r WHERE user_id > 0"
)
_PAGE_CREATIONS = """SELECT page_id, coalesce(
        min(CASE WHEN event_type = 'create-page' THEN event_timestamp END), min(event_timestamp)
    ) AS creation_dt
    FROM $log_events AS log_events
    WHERE event_entity = 'page' AND event_type IN ('create', 'create-page') GROUP BY page_id"""
_IN_SPAN = "coalesce({0} >= $since AND {0} < $end, year($end) = 9999)"
_OF_PAGES = "page_id IN (SELECT page_id FROM $log_events UNION ALL SELECT page_id FROM $revisions)"
_OF_REVISIONS = "revision_id IN (SELECT revision_id FROM $revisions)"
_ACTORS = "SELECT actor_{0} FROM $log_events UNION ALL SELECT user_{0} FROM $revisions"
_IN_SLICE = {
    "log_events": _IN_SPAN.format("event_timestamp"),
    "revisions": _IN_SPAN.format("revision_dt"),
    **dict.fromkeys(("edits", "tags"), _OF_REVISIONS),
    **dict.fromkeys(("pages", "page_creations", "page_titles"), _OF_PAGES),
    "users": f"""user_id IN ({_ACTORS.format("id")})
        OR user_text IN (SELECT subject_text FROM $log_events)""",
    "user_states": f"""user_text IN (SELECT subject_text FROM $log_events)
        OR user_text IN ({_ACTORS.format("text")} UNION ALL SELECT user_text FROM $users)""",
    "first_edits": """user_id IN (
        SELECT user_id FROM $users UNION ALL SELECT subject_id FROM $log_events)""",
}
"""By relation, its rows that a slice needs. Each may read those before it, as already sliced."""


@dataclass(frozen=True)
class Inputs:
    """One wiki's rows. Those of a source that the lake lacks are empty."""

    revisions: Relation
    """Staged and addressed. Of a revision that stands twice, the last counts."""
    log: Relation
    accounts: Relation
    tags: Relation
    namespaces: Relation
    deleted: Relation
    """Rows of deleted_revisions."""
    is_whole: bool = True
    has_log_events: bool = False
    has_accounts: bool = False
    as_of: datetime = FIRST_WIKI_EDIT
    """The revisions are no older than this."""
    until: datetime = datetime.max
    """Log items from this time on are no events of the snapshot."""

    @property
    def has_groups(self) -> bool:
        return self.has_accounts or self.has_log_events


def history_query(
    sql: AnySession, partition: Partition, inputs: Inputs
) -> tuple[str, dict[str, object]]:
    """The query and its arguments."""
    if inputs.has_log_events:
        inputs = replace(inputs, log=_without_repeats(sql, inputs.log))
    revisions = sql.materialize(sql_beside(__file__, "revisions.sql"), **vars(inputs))
    given = vars(inputs) | partition._asdict() | {"revisions": revisions}
    given |= {"bot_name": BOT_NAME, "temporary_name": TEMPORARY_NAME, "address": ADDRESS}
    given["has_groups"] = inputs.has_groups

    def step(name: str) -> Relation:
        given[name] = rows = sql.materialize(sql_beside(__file__, f"{name}.sql"), **given)
        return rows

    given |= _from_the_log(sql, inputs, revisions, step("pages"))
    given["first_edits"] = sql.relation(
        f"{_FIRST_EDITS} AND {inputs.is_whole} GROUP BY 1", revisions=revisions
    )
    for name in ("edits", "users"):
        step(name)
    given["page_creations"] = sql.relation(_PAGE_CREATIONS, log_events=step("log_events"))
    return sql_beside(__file__, "from_xml.sql"), given


def in_slices(sql: AnySession, arguments: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yields the query's arguments for one span of time after another, if the log is large.

    Each has only the rows that its events join, as the query holds all of its joins in memory.
    """
    events = arguments["log_events"]
    count = sql.value("SELECT count(*) FROM $events AS events", events=events)
    spans = time_slices(sql, events, ("day", EVENTS_PER_SLICE), count, counted="true")
    if len(spans) == 1:
        yield arguments
        return
    whole = arguments | {
        name: sql.materialize("FROM $rows", rows=arguments[name])
        for name in ("first_edits", "page_creations")
    }
    for since, until in spans:
        sliced = dict(whole)
        for name, condition in _IN_SLICE.items():
            query = f"FROM $rows WHERE {condition}"
            sliced[name] = sql.materialize(
                query, **sliced, rows=whole[name], since=since, end=until
            )
        yield sliced


def _without_repeats(sql: AnySession, log: Relation) -> Relation:
    repeats = sql.materialize(sql_beside(__file__, "repeated_items.sql"), log=log)
    query = "FROM $log AS log ANTI JOIN $repeats AS repeats USING (log_id)"
    return sql.relation(query, log=log, repeats=repeats)


def _from_the_log(
    sql: AnySession, inputs: Inputs, revisions: Relation, pages: Relation
) -> dict[str, object]:
    if not inputs.has_groups:
        schemas = {"traced": TRACED, "page_titles": PAGE_TITLES, "user_states": USER_STATES}
        nothing = {name: sql.read_parquet(pa.schema(row), []) for name, row in schemas.items()}
        return {"last_edit": datetime.min, "names_parents": False, **nothing}
    lowest_parent, *times = sql.row(
        """SELECT *, (SELECT max(log_dt) FROM $log AS log) FROM (
            SELECT min(revision_parent_id), max(revision_dt) FROM $revisions AS revisions
            WHERE deleted_dt IS NULL
        ) AS summed""",
        revisions=revisions,
        log=inputs.log,
    )
    last_edit, last_item = (time or datetime.min for time in times)
    traced, page_titles = trace_pages(sql, inputs.log, pages, revisions, last_edit)
    return {
        "last_edit": last_edit,
        # Only MediaWiki itself dumps a log, and its dumps leave out a parent id of 0. Its API
        # states a 0, and leaves out what the wiki does not know.
        "names_parents": inputs.has_log_events and bool(lowest_parent),
        "traced": traced,
        "page_titles": page_titles,
        "user_states": user_states(sql, inputs.log, max(inputs.as_of, last_edit, last_item)),
    }
