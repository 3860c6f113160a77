"""Declares content_history."""

from wikiedits_assets.tables.content_history.merge import CHECKS, audit_content_history
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY, SLOTS_COLUMN
from wikiedits_assets.tables.declaration import Declaration, Redactable

REDACTABLE = Redactable(
    emptied={
        "text": ("revision_sha1", SLOTS_COLUMN, "row_content_update_dt"),
        "comment": ("revision_comment",),
        "user": ("user_id", "user_text"),
    },
    flags={
        "text": ("revision_content_is_visible",),
        "comment": ("revision_comment_is_visible",),
        "user": ("user_is_visible",),
    },
    time="revision_dt",
    user="user_id",
    drops_suppressed_pages=True,
)

DECLARATION = Declaration(
    "content_history",
    CONTENT_HISTORY,
    group="content",
    upstream=("edit_events", "history", "xml_revisions"),
    partition_set="wikis",
    checks=CHECKS,
    audit=audit_content_history,
    redactable=REDACTABLE,
)
