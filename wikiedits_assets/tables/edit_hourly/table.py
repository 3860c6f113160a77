"""The edit_hourly table."""

from wikiedits_assets.lakehouse.schema import BIGINT, BOOLEAN, INT, STRING, STRINGS, Column, Table

_SUBJECTS = ("User", "Project", "File", "MediaWiki", "Template", "Help", "Category", "Property")

DIMENSIONS = (
    Column("ts", STRING, "The hour in UTC, as YYYY-MM-DD HH:00:00.0.", made_from="event_timestamp"),
    Column(
        "project",
        STRING,
        "The domain less .org, such as nn.wikipedia. Outside Wikimedia, the wiki's name.",
        made_from="wiki_db",
    ),
    Column(
        "user_is_anonymous",
        BOOLEAN,
        "Whether the editor had no account here, as an address or an imported name.",
        made_from="event_user_is_anonymous",
    ),
    Column(
        "user_is_bot",
        BOOLEAN,
        "Whether the editor was then in the group bot, and is not listed as a person.",
        made_from="event_user_groups_historical",
    ),
    Column(
        "user_is_administrator",
        BOOLEAN,
        "Whether the editor was then in the group sysop.",
        made_from="event_user_groups_historical",
    ),
    Column(
        "user_groups",
        STRINGS,
        "The editor's groups then, sorted.",
        made_from="event_user_groups_historical",
    ),
    Column(
        "user_tenure_bucket",
        STRING,
        "Time since the earliest of the editor's registration, creation and first edit.",
        labels=(
            *("Under 1 day", "1 to 7 days", "7 to 30 days", "30 to 90 days", "90 days to 1 year"),
            *("1 to 3 years", "3 to 10 years", "Over 10 years", "Undefined"),
        ),
        made_from="event_timestamp event_user_registration_timestamp "
        "event_user_creation_timestamp event_user_first_edit_timestamp",
    ),
    Column(
        "namespace_is_content",
        BOOLEAN,
        "Whether the page's namespace then held articles.",
        made_from="page_namespace_is_content_historical",
    ),
    Column(
        "namespace_is_talk",
        BOOLEAN,
        "Whether it was a talk namespace.",
        made_from="page_namespace_historical",
    ),
    Column(
        "namespace_name",
        STRING,
        "The namespace's standard name.",
        labels=("Main", "Talk", *(s + t for s in _SUBJECTS for t in ("", " talk")), "Other"),
        made_from="page_namespace_historical",
    ),
    Column("namespace_id", INT, "The namespace's number.", made_from="page_namespace_historical"),
    Column(
        "creates_new_page",
        BOOLEAN,
        "Whether the edit was its page's first.",
        made_from="revision_parent_id",
    ),
    Column(
        "is_deleted",
        BOOLEAN,
        "Whether the edit has since been deleted with its page.",
        made_from="revision_is_deleted_by_page_deletion",
    ),
    Column(
        "is_reverted",
        BOOLEAN,
        "Whether a later edit has restored an earlier text.",
        made_from="revision_is_identity_reverted",
    ),
    Column(
        "user_edit_count_bucket",
        STRING,
        "The editor's edits until then, this one included.",
        labels=("1-4", "5-99", "100-999", "1000-9999", "10000+", "Undefined"),
        made_from="event_user_revision_count",
    ),
    Column(
        "platform",
        STRING,
        "The app or site that the edit came from.",
        labels=("iOS", "Android", "Mobile web", "Other"),
        made_from="revision_tags",
    ),
    Column(
        "interface",
        STRING,
        "The editor that it was made in.",
        labels=(
            "VisualEditor",
            "2017 wikitext editor",
            "Switched from VisualEditor to wikitext editor",
            "Other",
        ),
        made_from="revision_tags",
    ),
    Column("revision_tags", STRINGS, "The edit's change tags, sorted.", made_from="revision_tags"),
)
MEASURES = (
    Column("edit_count", BIGINT, "The number of edits.", made_from="event_entity event_type"),
    Column(
        "text_bytes_diff",
        BIGINT,
        "Bytes added less bytes removed, over the edits where that is known.",
        made_from="revision_text_bytes_diff",
    ),
)
SNAPSHOT = Column("snapshot", STRING, "The month of the dump, as YYYY-MM.", made_from="snapshot")
ADDED_DIMENSIONS = (
    Column("wiki_db", STRING, "The wiki's name in this lake.", made_from="wiki_db"),
    Column(
        "user_is_temporary",
        BOOLEAN,
        "Whether the editor had a temporary account.",
        made_from="event_user_is_temporary",
    ),
    Column(
        "user_is_bot_by_name",
        BOOLEAN,
        "Whether the editor is listed as a bot or, if not listed, was then named like one.",
        made_from="event_user_is_bot_by_historical",
    ),
    Column(
        "is_redirect_currently",
        BOOLEAN,
        "Whether the page is a redirect now.",
        made_from="page_is_redirect",
    ),
    Column(
        "user_is_system",
        BOOLEAN,
        "Whether the editor is one of MediaWiki's own accounts, such as Maintenance script.",
        made_from="event_user_text event_user_text_historical",
    ),
    Column(
        "user_is_permanent",
        BOOLEAN,
        "Whether the editor had an account, and not a temporary one.",
        made_from="event_user_is_permanent event_user_is_anonymous event_user_is_temporary",
    ),
    Column(
        "user_is_imported",
        BOOLEAN,
        "Whether the editor is a name with no account here, such as imported>RobLa.",
        made_from="event_user_is_anonymous event_user_text event_user_text_historical",
    ),
)

EDIT_HOURLY = Table(
    name="wmf.edit_hourly",
    description="Edits counted by hour, editor, page and tool. Each snapshot repeats all history.",
    wiki_column="wiki_db",
    has_snapshots=True,
    key=tuple(column.name for column in DIMENSIONS + ADDED_DIMENSIONS),
    pruned_by=("ts",),
    columns=(*DIMENSIONS, *MEASURES, SNAPSHOT, *ADDED_DIMENSIONS),
)
