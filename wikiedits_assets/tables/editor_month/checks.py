"""The checks on a partition of editor_month."""

from collections.abc import Iterator

from wikiedits_assets.lakehouse.audit import Check, Finding
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.mediawiki.editors import with_editor_rules
from wikiedits_assets.tables.history.summary import IS_EDIT

SUMS_MATCH = Check(
    "sums_match_history",
    "Edits and bytes sum to those of history's accounts and imported names, less hidden editors'.",
    blocking=True,
)
PARTS_FIT = Check("parts_fit", "No count of some of a row's edits exceeds them all.", blocking=True)
CHECKS = (SUMS_MATCH, PARTS_FIT)

_OURS = """
    SELECT coalesce(sum(edits), 0), sum(net_bytes), count(CASE WHEN edits < greatest(
        content_edits, deleted_edits, reverted_edits, reverts_made,
        first_month_edits + coalesce(second_month_edits, 0)
    ) THEN 1 END)
    FROM $rows"""
_THEIRS = with_editor_rules(f"""
    SELECT count(*), sum(revision_text_bytes_diff) FROM $history
    WHERE {IS_EDIT} AND (event_user_id > 0 OR $is_imported) AND $editor_name IS NOT NULL""")


def audit_editor_month(
    sql: AnySession, draft: Draft, rows: Relation, history: Relation
) -> Iterator[Finding]:
    edits, net_bytes, misfits = sql.row(_OURS, rows=rows)
    ours, theirs = (edits, net_bytes), sql.row(_THEIRS, history=history)
    mismatch = f"Edits and bytes sum to {ours}, but to {theirs} in history"
    yield Finding(SUMS_MATCH, None if ours == theirs else mismatch)
    yield PARTS_FIT.counted(misfits, "Rows with a part that exceeds their edits")
