"""Declares revision_changes."""

from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.declaration import Declaration, Redactable
from wikiedits_assets.tables.revision_changes.checks import CHECKS, audit_changes
from wikiedits_assets.tables.revision_changes.merge import draft_changes, is_wanted
from wikiedits_assets.tables.revision_changes.table import CHANGE_COLUMNS, REVISION_CHANGES

# A refresh works the page out again, but only marks the old rows as deleted. This takes their text.
REDACTABLE = Redactable(
    emptied={
        "text": CHANGE_COLUMNS,
        "parent_text": ("passages_removed", "words_removed"),
        "user": ("user_id", "user_text"),
    },
    shown_by={"text": "word_count IS NOT NULL", "parent_text": "words_removed IS NOT NULL"},
    also=(
        """SELECT _file, _pos, 'parent_text' AS part FROM $rows AS edit
        SEMI JOIN $hidden_revisions AS hidden
            ON hidden.revision_id = edit.base_revision_id AND hidden.part = 'text'""",
    ),
    time="revision_dt",
    user="user_id",
    drops_suppressed_pages=True,
)

DECLARATION = Declaration(
    "revision_changes",
    REVISION_CHANGES,
    group="content",
    upstream=("content_history",),
    partition_set="wikis_with_changes",
    checks=CHECKS,
    audit=audit_changes,
    made_from=CONTENT_HISTORY,
    draft=draft_changes,
    is_wanted=is_wanted,
    option="--changes",
    redactable=REDACTABLE,
    version=2,
)
