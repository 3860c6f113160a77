"""The checks on a wiki's rows in revision_changes."""

from collections.abc import Iterator

from wikiedits_assets.lakehouse.audit import Check, Finding
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import AnySession
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.revision_changes.table import REVISION_CHANGES

WORDS_ADD_UP = Check(
    "words_add_up",
    "Each text has the words of the one before, plus those added, less those removed.",
    blocking=True,
)
SAME_REVISIONS = Check(
    "same_revisions_as_history", "Each revision in content_history has one row.", blocking=True
)
CHECKS = (WORDS_ADD_UP, SAME_REVISIONS)


def audit_changes(lake: Lakehouse, sql: AnySession, draft: Draft) -> Iterator[Finding]:
    history = draft.sources or lake.open(CONTENT_HISTORY).paths(draft.partition)
    miscounted, unmatched = sql.row(
        sql_beside(__file__, "faults.sql"),
        changes=sql.read_parquet(REVISION_CHANGES.schema, draft.paths),
        revisions=sql.read_parquet(CONTENT_HISTORY.schema, history),
    )
    yield WORDS_ADD_UP.counted(miscounted, "Revisions whose words don't add up")
    yield SAME_REVISIONS.counted(unmatched, "Revisions missing, repeated or left over")
