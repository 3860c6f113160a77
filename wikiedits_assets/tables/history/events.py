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

_EACH_ONCE = """
    SELECT
        page_id, page_namespace_id, page_title, page_is_redirect, _file, _pos,
        user_id, user_text, user_is_anonymous, user_is_visible,
        revision_id, revision_parent_id, revision_dt, revision_is_minor_edit,
        revision_comment, revision_comment_is_visible, revision_sha1, revision_size,
        revision_content_is_visible, revision_content_model, revision_content_format
    FROM $staged AS staged
    QUALIFY row_number() OVER (PARTITION BY revision_id ORDER BY _file DESC, _pos DESC) = 1"""


@dataclass(frozen=True)
class Sources:
    """One wiki's rows. Those of a source that the lake lacks are empty."""

    revisions: Relation
    """Staged and addressed. Of a revision that stands twice, the last counts."""
    log: Relation
    accounts: Relation
    tags: Relation
    namespaces: Relation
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
    sql: AnySession, partition: Partition, sources: Sources
) -> tuple[str, dict[str, object]]:
    """The query and its arguments."""
    revisions = sql.materialize(_EACH_ONCE, staged=sources.revisions)
    given = vars(sources) | partition._asdict() | {"revisions": revisions}
    given |= {"bot_name": BOT_NAME, "temporary_name": TEMPORARY_NAME, "address": ADDRESS}
    given["has_groups"] = sources.has_groups

    def step(name: str) -> Relation:
        given[name] = rows = sql.materialize(sql_beside(__file__, f"{name}.sql"), **given)
        return rows

    given |= _from_the_log(sql, sources, revisions, step("pages"))
    for name in ("edits", "users", "log_events"):
        step(name)
    return sql_beside(__file__, "from_xml.sql"), given


def _from_the_log(
    sql: AnySession, sources: Sources, revisions: Relation, pages: Relation
) -> dict[str, object]:
    if not sources.has_groups:
        schemas = {"traced": TRACED, "page_titles": PAGE_TITLES, "user_states": USER_STATES}
        nothing = {name: sql.read_parquet(pa.schema(row), []) for name, row in schemas.items()}
        return {"last_edit": datetime.min, "names_parents": False, **nothing}
    parents, *times = sql.row(
        """SELECT *, (SELECT max(log_dt) FROM $log AS log) FROM (
            SELECT count(revision_parent_id), max(revision_dt) FROM $revisions AS revisions
        ) AS summed""",
        revisions=revisions,
        log=sources.log,
    )
    last_edit, last_item = (time or datetime.min for time in times)
    traced, page_titles = trace_pages(sql, sources.log, pages, revisions, last_edit)
    return {
        "last_edit": last_edit,
        # Only MediaWiki itself dumps a log, and it leaves out only a parent id of 0.
        "names_parents": sources.has_log_events and parents > 0,
        "traced": traced,
        "page_titles": page_titles,
        "user_states": user_states(sql, sources.log, max(sources.as_of, last_edit, last_item)),
    }
