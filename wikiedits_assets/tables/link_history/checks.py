"""The checks on a wiki's rows in link_history."""

from collections.abc import Iterator

from wikiedits_assets.lakehouse.audit import Check, Finding
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import AnySession
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.link_history.table import LINK_HISTORY

STRETCHES_IN_ORDER = Check(
    "stretches_in_order",
    "A link is removed after it was added, and before the page has it again.",
    blocking=True,
)
REVISIONS_ARE_SHOWN = Check(
    "revisions_are_shown",
    "Each link begins and ends at a revision of its page whose text the wiki shows.",
    blocking=True,
)
CHECKS = (STRETCHES_IN_ORDER, REVISIONS_ARE_SHOWN)


def audit_links(lake: Lakehouse, sql: AnySession, draft: Draft) -> Iterator[Finding]:
    """Checks the pages that a merge has written, or else all."""
    history = draft.sources or lake.open(CONTENT_HISTORY).paths(draft.partition)
    disordered, unfounded = sql.row(
        sql_beside(__file__, "faults.sql"),
        links=sql.read_parquet(
            LINK_HISTORY.schema, draft.paths if draft.incoming is None else draft.incoming
        ),
        revisions=sql.read_parquet(CONTENT_HISTORY.schema, history),
    )
    yield STRETCHES_IN_ORDER.counted(disordered, "Links that overlap or end too soon")
    yield REVISIONS_ARE_SHOWN.counted(unfounded, "Links at a missing or hidden revision")
