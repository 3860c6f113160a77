"""The wikistats_monthly table."""

from wikiedits_assets.lakehouse.schema import BIGINT, BOOLEAN, STRING, Column, Table
from wikiedits_assets.tables.coverage import IS_UNFINISHED

ACTIVITY_LEVELS = {"1_to_4": "1-4", "5_to_24": "5-24", "25_to_99": "25-99", "100_or_more": "100+"}
"""Edits in the month, by the suffix of the level's columns."""

_EDITOR = "event_user_text event_user_text_historical"
_PAGE = "page_namespace page_namespace_historical page_title page_title_historical page_is_redirect"


def _by_activity(total: str, counted: str, made_from: str) -> list[Column]:
    return [
        Column(f"{total}_{suffix}", BIGINT, f"{counted} with {level} edits.", made_from=made_from)
        for suffix, level in ACTIVITY_LEVELS.items()
    ]


EDITOR_TYPE = Column(
    "editor_type",
    STRING,
    "Who edited, by what they are now. An imported name is anonymous. A system account or a "
    "listed bot is a name-bot, unless in the group.",
    labels=("anonymous", "group-bot", "name-bot", "user", "all"),
    made_from="event_user_is_anonymous event_user_is_temporary event_user_text "
    "event_user_is_bot_by event_user_is_bot_by_historical",
)
PAGE_TYPE = Column(
    "page_type",
    STRING,
    "Whether the page is now in a namespace that holds articles.",
    labels=("content", "non-content", "all"),
    made_from="page_namespace_is_content page_namespace_is_content_historical",
)

WIKISTATS_MONTHLY = Table(
    name="wmf.wikistats_monthly",
    description=(
        "Wikistats' metrics by month, editor type and page type. Each type has a row 'all', "
        "so pick rows and do not sum them. Each snapshot repeats all history."
    ),
    wiki_column="wiki_db",
    has_snapshots=True,
    key=("month", "editor_type", "page_type"),
    columns=(
        Column("wiki_db", STRING, "The wiki's name in this lake.", made_from="wiki_db"),
        Column("month", STRING, "The month in UTC, as YYYY-MM.", made_from="event_timestamp"),
        EDITOR_TYPE,
        PAGE_TYPE,
        Column(
            "edits",
            BIGINT,
            "Edits, less those on pages that have since been deleted.",
            made_from="event_entity event_type revision_is_deleted_by_page_deletion",
        ),
        Column(
            "net_bytes",
            BIGINT,
            "Bytes added less bytes removed.",
            made_from="revision_text_bytes_diff",
        ),
        Column(
            "absolute_bytes",
            BIGINT,
            "Each edit's change in size, without its sign.",
            made_from="revision_text_bytes_diff",
        ),
        Column("editors", BIGINT, "Distinct names and addresses that edited.", made_from=_EDITOR),
        *_by_activity("editors", "Editors", _EDITOR),
        Column(
            "active_editors",
            BIGINT,
            "Registered editors, bots aside, with 5 or more edits.",
            made_from=_EDITOR,
        ),
        Column("edited_pages", BIGINT, "Distinct titles edited, redirects aside.", made_from=_PAGE),
        *_by_activity("edited_pages", "Edited pages", _PAGE),
        Column(
            "new_pages",
            BIGINT,
            "Pages created, less redirects and those since deleted.",
            made_from="page_first_edit_timestamp page_is_deleted page_is_redirect",
        ),
        Column(
            "new_users",
            BIGINT,
            "Accounts that their owners registered. Needs a log, and both types 'all'.",
            made_from="user_is_created_by_self",
        ),
        Column("snapshot", STRING, "The month of the dump, as YYYY-MM.", made_from="snapshot"),
        Column("bots_by_name_only", BOOLEAN, "Whether groups were unknown, so names told bots."),
        IS_UNFINISHED,
    ),
)
