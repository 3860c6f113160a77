"""History's rows, as a query over a wiki's revisions and what is known besides."""

from dataclasses import dataclass
from datetime import datetime

import pyarrow as pa

from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.editors import ADDRESS, BOT_NAME, TEMPORARY_NAME
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.tables.history.page_titles import PAGE_TITLES, TRACED, trace_pages
from wikiedits_assets.tables.history.user_states import USER_STATES, user_states
from wikiedits_assets.times import FIRST_WIKI_EDIT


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
    revisions = sql.materialize(sql_beside(__file__, "revisions.sql"), **vars(inputs))
    given = vars(inputs) | partition._asdict() | {"revisions": revisions}
    given |= {"bot_name": BOT_NAME, "temporary_name": TEMPORARY_NAME, "address": ADDRESS}
    given["has_groups"] = inputs.has_groups

    def step(name: str) -> Relation:
        given[name] = rows = sql.materialize(sql_beside(__file__, f"{name}.sql"), **given)
        return rows

    given |= _from_the_log(sql, inputs, revisions, step("pages"))
    for name in ("edits", "users", "log_events"):
        step(name)
    return sql_beside(__file__, "from_xml.sql"), given


def _from_the_log(
    sql: AnySession, inputs: Inputs, revisions: Relation, pages: Relation
) -> dict[str, object]:
    if not inputs.has_groups:
        schemas = {"traced": TRACED, "page_titles": PAGE_TITLES, "user_states": USER_STATES}
        nothing = {name: sql.read_parquet(pa.schema(row), []) for name, row in schemas.items()}
        return {"last_edit": datetime.min, "names_parents": False, **nothing}
    parents, *times = sql.row(
        """SELECT *, (SELECT max(log_dt) FROM $log AS log) FROM (
            SELECT count(revision_parent_id), max(revision_dt) FROM $revisions AS revisions
            WHERE deleted_dt IS NULL
        ) AS summed""",
        revisions=revisions,
        log=inputs.log,
    )
    last_edit, last_item = (time or datetime.min for time in times)
    traced, page_titles = trace_pages(sql, inputs.log, pages, revisions, last_edit)
    return {
        "last_edit": last_edit,
        # Only MediaWiki itself dumps a log, and it leaves out only a parent id of 0.
        "names_parents": inputs.has_log_events and parents > 0,
        "traced": traced,
        "page_titles": page_titles,
        "user_states": user_states(sql, inputs.log, max(inputs.as_of, last_edit, last_item)),
    }
