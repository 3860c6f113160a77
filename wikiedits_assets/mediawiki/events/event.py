"""An event, in the one shape that every stream and API is read into."""

from datetime import datetime

import msgspec
import pyarrow as pa

from wikiedits_assets.lakehouse.schema import (
    BIGINT,
    BOOLEAN,
    INT,
    STRING,
    STRINGS,
    TIMESTAMP,
    Column,
)

POLLED = "rc:"
"""Starts the id of an event that came from a wiki's recent changes."""

EVENT_COLUMNS = (
    Column("event_id", STRING, "The source's id for the event."),
    Column("event_dt", TIMESTAMP, "When it happened."),
    Column(
        "event_kind",
        STRING,
        "What happened.",
        labels=(
            "create",
            "edit",
            "move",
            "delete",
            "undelete",
            "protect",
            "upload",
            "import",
            "visibility",
            "tags",
        ),
    ),
    Column("wiki_db", STRING, "The wiki's name in this lake."),
    Column("domain", STRING, "The wiki's host."),
    Column("page_id", BIGINT, "The page's id; null in recentchange recordings."),
    Column("page_title", STRING, "Its title after the event, with prefix and underscores."),
    Column("page_url", STRING, "Its address."),
    Column("page_namespace_id", INT, "Its namespace after the event."),
    Column("page_is_content", BOOLEAN, "Whether that namespace holds articles."),
    Column("page_is_redirect", BOOLEAN, "Whether the page is a redirect."),
    Column("prior_page_title", STRING, "Its title before a move."),
    Column("revision_id", BIGINT, "The revision made or changed."),
    Column("revision_parent_id", BIGINT, "The revision before it, or 0."),
    Column("revision_dt", TIMESTAMP, "When it was saved."),
    Column("revision_bytes_diff", BIGINT, "Its size less its parent's."),
    Column("revision_sha1", STRING, "Its SHA-1, in base 36; null if hidden."),
    Column("revision_parent_sha1", STRING, "Its parent's."),
    Column("revision_comment", STRING, "The edit summary; null if hidden."),
    Column("revision_tags", STRINGS, "Its change tags, where the event gives them."),
    Column("revert_evidence", STRING, "What shows it to be a revert.", labels=("event", "comment")),
    Column("user_id", BIGINT, "The editor's id; null if anonymous or hidden."),
    Column("user_text", STRING, "The editor's name or address; null if hidden."),
    Column("user_is_anonymous", BOOLEAN, "Whether the editor has no account."),
    Column("user_is_temporary", BOOLEAN, "Whether the account is temporary."),
    Column("user_is_bot", BOOLEAN, "Whether the source calls the editor or the edit a bot's."),
    Column("user_groups", STRINGS, "The editor's groups, implicit ones included."),
    Column("user_edit_count", BIGINT, "The editor's edits so far."),
    Column("user_registration_dt", TIMESTAMP, "When the editor registered."),
    Column("user_first_edit_dt", TIMESTAMP, "When the editor first edited."),
    Column("text_is_visible", BOOLEAN, "False if the wiki hides the revision's text."),
    Column("comment_is_visible", BOOLEAN, "False if it hides the summary."),
    Column("user_is_visible", BOOLEAN, "False if it hides the editor."),
    Column("batch", BIGINT, "The commit that stored it, counted from 1."),
    Column("prior_page_namespace_id", INT, "The page's namespace before a move."),
    Column("reverted_oldest_id", BIGINT, "The first revision that a revert undid, if it says."),
    Column("reverted_newest_id", BIGINT, "The last such revision."),
    Column("page_wikidata_item", STRING, "The page's item, such as Q42, if the event gives it."),
    Column("user_is_system", BOOLEAN, "Whether the event calls the account MediaWiki's own."),
)


class Event(msgspec.Struct, gc=False):
    """Its times carry their zone."""

    event_id: str
    event_dt: datetime
    event_kind: str
    wiki_db: str
    domain: str | None = None
    page_id: int | None = None
    page_title: str | None = None
    page_url: str | None = None
    page_namespace_id: int | None = None
    page_is_content: bool | None = None
    page_is_redirect: bool | None = None
    prior_page_title: str | None = None
    revision_id: int | None = None
    revision_parent_id: int | None = None
    revision_dt: datetime | None = None
    revision_bytes_diff: int | None = None
    revision_sha1: str | None = None
    revision_parent_sha1: str | None = None
    revision_comment: str | None = None
    revision_tags: list[str] | None = None
    revert_evidence: str | None = None
    user_id: int | None = None
    user_text: str | None = None
    user_is_anonymous: bool | None = None
    user_is_temporary: bool | None = None
    user_is_bot: bool | None = None
    user_groups: list[str] | None = None
    user_edit_count: int | None = None
    user_registration_dt: datetime | None = None
    user_first_edit_dt: datetime | None = None
    text_is_visible: bool | None = None
    comment_is_visible: bool | None = None
    user_is_visible: bool | None = None
    prior_page_namespace_id: int | None = None
    reverted_oldest_id: int | None = None
    reverted_newest_id: int | None = None
    page_wikidata_item: str | None = None
    user_is_system: bool | None = None


_TYPES = {column.name: column.type for column in EVENT_COLUMNS}
_ROW = pa.schema({name: _TYPES[name] for name in Event.__struct_fields__})


def as_arrow(events: list[Event]) -> pa.Table:
    columns = list(zip(*map(msgspec.structs.astuple, events), strict=True)) or [()] * len(_ROW)
    return pa.table(list(map(pa.array, columns, _ROW.types)), schema=_ROW)
