"""Declares history."""

from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.logs.items import LOG_DELAY
from wikiedits_assets.tables.declaration import Declaration, Redactable
from wikiedits_assets.tables.history.checks import CHECKS, audit_history
from wikiedits_assets.tables.history.table import HISTORY

DECLARATION = Declaration(
    "history",
    HISTORY,
    group="edits",
    upstream=("dump_files", "namespaces", "xml_revisions"),
    partition_set="snapshots",
    checks=CHECKS,
    audit=audit_history,
    redactable=Redactable(
        emptied={
            "text": ("revision_text_sha1",),
            "comment": ("event_comment",),
            "user": tuple(name for name in HISTORY.schema.names if name.startswith("event_user_")),
            "page": ("page_title", "page_title_historical"),
            "title_then": ("page_title_historical",),
            "title_now": ("page_title",),
            "subject": ("user_text", "user_text_historical"),
        },
        # Wikimedia leaves some flags of a hidden editor, which name no one.
        shown_by={
            "user": "coalesce(event_user_text, event_user_text_historical) IS NOT NULL "
            "OR event_user_id > 0"
        },
        also=(
            sql_beside(__file__, "page_events.sql").format(delay=LOG_DELAY.seconds),
            sql_beside(__file__, "hidden_events.sql"),
        ),
        amended=sql_beside(__file__, "amended.sql"),
        time="event_timestamp",
        user="event_user_id",
    ),
)
