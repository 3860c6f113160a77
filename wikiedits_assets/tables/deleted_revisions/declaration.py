"""Declares deleted_revisions."""

from wikiedits_assets.tables.declaration import Declaration, Redactable
from wikiedits_assets.tables.deleted_revisions.table import DELETED_REVISIONS

DECLARATION = Declaration(
    "deleted_revisions",
    DELETED_REVISIONS,
    group=None,
    redactable=Redactable(
        emptied={"text": ("revision_sha1",), "user": ("user_id", "user_text", "user_is_anonymous")},
        flags={
            "text": ("revision_content_is_visible",),
            "comment": ("revision_comment_is_visible",),
            "user": ("user_is_visible",),
        },
        also=(
            """SELECT _file, _pos, 'page' AS part FROM $rows
            SEMI JOIN (FROM $hidden_items WHERE part = 'action') USING (log_id)""",
        ),
        time="revision_dt",
        user="user_id",
        drops_suppressed_pages=True,
    ),
)
