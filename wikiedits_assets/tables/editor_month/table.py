"""The editor_month table."""

from wikiedits_assets.lakehouse.schema import BIGINT, BOOLEAN, STRING, TIMESTAMP, Column, Table
from wikiedits_assets.mediawiki.editors import KINDS
from wikiedits_assets.tables.coverage import IS_UNFINISHED

_REGISTERED = "event_user_creation_timestamp event_user_registration_timestamp"
_BEGAN = f"{_REGISTERED} event_user_first_edit_timestamp"

EDITOR_MONTH = Table(
    name="wmf.editor_month",
    description=(
        "The edits of each account and each imported name, in each month in which it edited. IP "
        "addresses and hidden editors have no rows. Each snapshot repeats all history."
    ),
    wiki_column="wiki_db",
    has_snapshots=True,
    key=("month", "user_id", "user_text"),
    pruned_by=("month",),
    columns=(
        Column("wiki_db", STRING, "The wiki's name in this lake.", made_from="wiki_db"),
        Column("month", STRING, "The month in UTC, as YYYY-MM.", made_from="event_timestamp"),
        Column(
            "user_id",
            BIGINT,
            "The account's id. Null for an imported name.",
            made_from="event_user_id",
        ),
        Column(
            "user_text",
            STRING,
            "Its name now.",
            made_from="event_user_text event_user_text_historical",
        ),
        Column(
            "editor_kind",
            STRING,
            "What it is. A bot is listed as one, or is one by group or name, in that month or now.",
            labels=tuple(kind for kind in KINDS if kind != "anonymous"),
            made_from="event_user_text event_user_is_temporary event_user_is_bot_by "
            "event_user_is_bot_by_historical event_user_is_anonymous",
        ),
        Column(
            "edits",
            BIGINT,
            "Its edits, those on deleted pages included where the source has them.",
            made_from="event_entity event_type",
        ),
        Column(
            "content_edits",
            BIGINT,
            "Those in a namespace that then held articles.",
            made_from="page_namespace_is_content_historical page_namespace_is_content",
        ),
        Column(
            "deleted_edits",
            BIGINT,
            "Those since deleted with their page. XML omits them, so there it is 0.",
            made_from="revision_is_deleted_by_page_deletion",
        ),
        Column(
            "reverted_edits",
            BIGINT,
            "Those that a later edit undid by restoring an earlier text.",
            made_from="revision_is_identity_reverted",
        ),
        Column(
            "reverts_made",
            BIGINT,
            "Those that restored an earlier text.",
            made_from="revision_is_identity_revert",
        ),
        Column(
            "net_bytes",
            BIGINT,
            "Bytes added less bytes removed, over the edits where that is known.",
            made_from="revision_text_bytes_diff",
        ),
        Column(
            "first_edit_dt",
            TIMESTAMP,
            "Its first edit ever on the wiki. Null for XML with only some of the pages, and for an "
            "imported name in any part of a history.",
            made_from="event_user_first_edit_timestamp",
        ),
        Column(
            "registration_dt",
            TIMESTAMP,
            "When it was created, by the log or else by the user table. Null for XML alone.",
            made_from=_REGISTERED,
        ),
        Column(
            "cohort",
            STRING,
            "The month in which it began: the earlier of registration_dt and first_edit_dt. Null "
            "if history lacks its first days or, at Wikimedia, if a login elsewhere created it.",
            made_from=f"{_BEGAN} event_user_is_created_by_system",
        ),
        Column(
            "first_month_edits",
            BIGINT,
            "This row's edits in the 30 days after it began. Null if it has no cohort.",
            made_from=f"event_timestamp {_BEGAN}",
        ),
        Column(
            "second_month_edits",
            BIGINT,
            "Those in the next 30 days. Also null until its whole cohort has had 60 days.",
            made_from=f"event_timestamp {_BEGAN}",
        ),
        Column("bots_by_name_only", BOOLEAN, "Whether groups were unknown, so names told bots."),
        Column("snapshot", STRING, "The month of the dump, as YYYY-MM.", made_from="snapshot"),
        IS_UNFINISHED,
    ),
)
