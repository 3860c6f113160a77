"""The history table, and the layouts in which Wikimedia has published it."""

from resources.tables import BIGINT, BOOLEAN, INT, STRING, STRINGS, TIMESTAMP, Column, Table

HISTORY = Table(
    name="wmf.mediawiki_history",
    description=(
        "Every revision, page and user event of a wiki. The actor (event_user_*) did it; the "
        "subject (user_*) is whom a user event is about. Each snapshot repeats all history."
    ),
    wiki_column="wiki_db",
    has_snapshots=True,
    pruned_by=("event_timestamp", "page_id", "revision_id"),
    columns=(
        Column("wiki_db", STRING, "The wiki's name in this lake, such as nnwiki."),
        Column("event_log_id", BIGINT, "The log entry behind a page or user event."),
        Column("event_entity", STRING, "What the event is about: revision, page or user."),
        Column("event_type", STRING, "What happened, such as create, move, delete or rename."),
        Column("event_timestamp", TIMESTAMP, "When it happened.", made_from="revision_dt"),
        Column(
            "event_comment", STRING, "The edit summary or log reason.", made_from="revision_comment"
        ),
        Column("event_user_id", BIGINT, "The actor's account id.", made_from="user_id"),
        Column("event_user_central_id", BIGINT, "The actor's id across wikis."),
        Column(
            "event_user_text_historical",
            STRING,
            "The actor's name or address then.",
            made_from="user_text",
        ),
        Column(
            "event_user_text", STRING, "The actor's name or address now.", made_from="user_text"
        ),
        Column("event_user_blocks_historical", STRINGS, "The actor's blocks then."),
        Column("event_user_blocks", STRINGS, "The actor's blocks now."),
        Column("event_user_groups_historical", STRINGS, "The actor's groups then."),
        Column("event_user_groups", STRINGS, "The actor's groups now."),
        Column("event_user_is_bot_by_historical", STRINGS, "Signs of a bot then: name, group."),
        Column("event_user_is_bot_by", STRINGS, "Signs of a bot now: name, group."),
        Column("event_user_is_created_by_self", BOOLEAN, "Whether the actor signed up."),
        Column(
            "event_user_is_created_by_system",
            BOOLEAN,
            "Whether a login elsewhere made the account.",
        ),
        Column("event_user_is_created_by_peer", BOOLEAN, "Whether another user made the account."),
        Column(
            "event_user_is_anonymous",
            BOOLEAN,
            "Whether the actor has no account.",
            made_from="user_is_anonymous",
        ),
        Column("event_user_is_temporary", BOOLEAN, "Whether the actor's account is temporary."),
        Column("event_user_is_permanent", BOOLEAN, "Whether the actor's account is permanent."),
        Column("event_user_is_cross_wiki", BOOLEAN, "Whether the actor belongs to another wiki."),
        Column("event_user_registration_timestamp", TIMESTAMP, "When the actor registered."),
        Column(
            "event_user_creation_timestamp", TIMESTAMP, "When the account's creation was logged."
        ),
        Column(
            "event_user_first_edit_timestamp",
            TIMESTAMP,
            "When the actor first edited.",
            made_from="user_id revision_dt",
        ),
        Column(
            "event_user_revision_count",
            BIGINT,
            "The actor's edits so far, this one included.",
            made_from="user_id revision_dt",
        ),
        Column(
            "event_user_seconds_since_previous_revision",
            BIGINT,
            "Time since the actor's last edit.",
        ),
        Column("page_id", BIGINT, "The page's id.", made_from="page_id"),
        Column(
            "page_title_historical",
            STRING,
            "The title then, with underscores and no prefix.",
            made_from="page_title",
        ),
        Column(
            "page_title",
            STRING,
            "The title now, with underscores and no prefix.",
            made_from="page_title",
        ),
        Column(
            "page_namespace_historical",
            INT,
            "The page's namespace then.",
            made_from="page_namespace_id",
        ),
        Column("page_namespace_is_content_historical", BOOLEAN, "Whether that held articles."),
        Column("page_namespace", INT, "The page's namespace now.", made_from="page_namespace_id"),
        Column("page_namespace_is_content", BOOLEAN, "Whether that holds articles."),
        Column(
            "page_is_redirect",
            BOOLEAN,
            "Whether the page is a redirect now.",
            made_from="page_is_redirect",
        ),
        Column("page_is_deleted", BOOLEAN, "Whether the page is deleted now."),
        Column("page_creation_timestamp", TIMESTAMP, "When the page was created."),
        Column("page_first_edit_timestamp", TIMESTAMP, "The time of the page's oldest revision."),
        Column("page_revision_count", BIGINT, "The page's revisions so far, this one included."),
        Column("page_seconds_since_previous_revision", BIGINT, "Time since the page's last edit."),
        Column("user_id", BIGINT, "The subject's account id."),
        Column("user_central_id", BIGINT, "The subject's id across wikis."),
        Column("user_text_historical", STRING, "The subject's name or address then."),
        Column("user_text", STRING, "The subject's name or address now."),
        Column("user_blocks_historical", STRINGS, "The subject's blocks then."),
        Column("user_blocks", STRINGS, "The subject's blocks now."),
        Column("user_groups_historical", STRINGS, "The subject's groups then."),
        Column("user_groups", STRINGS, "The subject's groups now."),
        Column("user_is_bot_by_historical", STRINGS, "Signs of a bot then: name, group."),
        Column("user_is_bot_by", STRINGS, "Signs of a bot now: name, group."),
        Column("user_is_created_by_self", BOOLEAN, "Whether the subject signed up."),
        Column("user_is_created_by_system", BOOLEAN, "Whether a login elsewhere made the account."),
        Column("user_is_created_by_peer", BOOLEAN, "Whether another user made the account."),
        Column("user_is_anonymous", BOOLEAN, "Whether the subject has no account."),
        Column("user_is_temporary", BOOLEAN, "Whether the subject's account is temporary."),
        Column("user_is_permanent", BOOLEAN, "Whether the subject's account is permanent."),
        Column("user_registration_timestamp", TIMESTAMP, "When the subject registered."),
        Column("user_creation_timestamp", TIMESTAMP, "When the account's creation was logged."),
        Column("user_first_edit_timestamp", TIMESTAMP, "When the subject first edited."),
        Column("revision_id", BIGINT, "The revision's id.", made_from="revision_id"),
        Column(
            "revision_parent_id",
            BIGINT,
            "The revision before it, or 0 for a new page.",
            made_from="revision_parent_id",
        ),
        Column("revision_minor_edit", BOOLEAN, "Whether the editor marked it as minor."),
        Column("revision_deleted_parts", STRINGS, "What is hidden: text, comment or user."),
        Column(
            "revision_deleted_parts_are_suppressed",
            BOOLEAN,
            "Whether hidden from administrators too.",
        ),
        Column("revision_text_bytes", BIGINT, "The revision's size.", made_from="revision_size"),
        Column(
            "revision_text_bytes_diff",
            BIGINT,
            "Its size less its parent's.",
            made_from="revision_size revision_parent_id",
        ),
        Column(
            "revision_text_sha1",
            STRING,
            "The SHA-1 of its text, in base 36.",
            made_from="revision_sha1",
        ),
        Column("revision_content_model", STRING, "Its content model, such as wikitext."),
        Column("revision_content_format", STRING, "Its media type, such as text/x-wiki."),
        Column(
            "revision_is_deleted_by_page_deletion", BOOLEAN, "Whether it was deleted with its page."
        ),
        Column("revision_deleted_by_page_deletion_timestamp", TIMESTAMP, "When that was."),
        Column(
            "revision_is_identity_reverted",
            BOOLEAN,
            "Whether a later edit restored an earlier text.",
            made_from="revision_sha1",
        ),
        Column("revision_first_identity_reverting_revision_id", BIGINT, "The first edit to do so."),
        Column("revision_seconds_to_identity_revert", BIGINT, "Time until that edit."),
        Column(
            "revision_is_identity_revert",
            BOOLEAN,
            "Whether it restores an earlier text.",
            made_from="revision_sha1",
        ),
        Column(
            "revision_is_from_before_page_creation", BOOLEAN, "Whether it is older than its page."
        ),
        Column("revision_tags", STRINGS, "Its change tags."),
        Column("snapshot", STRING, "The month of the dump, as YYYY-MM."),
    ),
)

_FIRST_LAYOUT = {
    "event_log_id": 78,
    "event_user_central_id": 76,
    "event_user_is_temporary": 74,
    "event_user_is_permanent": 74,
    "event_user_is_cross_wiki": 78,
    "user_central_id": 76,
    "user_is_temporary": 74,
    "user_is_permanent": 74,
}

LAYOUTS = {
    width: [name for name in HISTORY.schema.names[:-1] if _FIRST_LAYOUT.get(name, 0) <= width]
    for width in (70, 74, 76, 78)
}
"""A dump's columns in file order, by their number."""
