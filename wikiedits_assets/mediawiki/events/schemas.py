"""The fields that we read of Wikimedia's event schemas. One message type holds them all."""

from datetime import datetime
from typing import Annotated, Any

from msgspec import Meta, Struct, field

Number = Annotated[int, Meta(ge=-(2**61), le=2**61)]
Namespace = Annotated[int, Meta(ge=-(2**31), lt=2**31)]
Time = Annotated[datetime, Meta(tz=True)]


class Envelope(Struct, gc=False):
    id: str | None = None
    dt: Time | None = None
    domain: str | None = None
    uri: str | None = None


class User(Struct, gc=False):
    user_text: str | None = None
    user_id: Number | None = None
    groups: list[str] | None = None
    is_bot: bool | None = None
    is_system: bool | None = None
    is_temp: bool | None = None
    edit_count: Number | None = None
    registration_dt: Time | None = None
    first_edit_dt: Time | None = None


class Page(Struct, gc=False):
    page_id: Number | None = None
    page_title: str | None = None
    namespace_id: Namespace | None = None
    namespace_is_content: bool | None = None
    is_redirect: bool | None = None
    wikibase_item_id: str | None = None
    wikibase_wiki_id: str = "wikidatawiki"


class Revert(Struct, gc=False):
    method: str | None = None
    rev_reverted_oldest_id: Number | None = None
    rev_reverted_newest_id: Number | None = None


class Revision(Struct, gc=False):
    rev_id: Number | None = None
    rev_parent_id: Number | None = None
    rev_dt: Time | None = None
    rev_size: Number | None = None
    rev_sha1: str | None = None
    comment: str | None = None
    editor: User | None = None
    revert: Revert | None = None
    is_content_visible: bool = True
    is_comment_visible: bool = True
    is_editor_visible: bool = True
    # In recentchange:
    old: Number | None = None
    new: Number | None = None


class PriorRevision(Struct, gc=False):
    rev_size: Number | None = None
    rev_sha1: str | None = None
    is_content_visible: bool = True


class PriorState(Struct, gc=False):
    page: Page | None = None
    revision: PriorRevision | None = None


class Lengths(Struct, gc=False):
    old: Number | None = None
    new: Number | None = None


class Visibility(Struct, gc=False):
    text: bool = True
    comment: bool = True
    user: bool = True


class Message(Struct, gc=False):
    meta: Envelope = field(default_factory=Envelope)
    revision: Revision | None = None
    # In page_change:
    page_change_kind: str | None = None
    wiki_id: str | None = None
    dt: Time | None = None
    page: Page | None = None
    performer: User | None = None
    prior_state: PriorState | None = None
    created_redirect_page: Page | None = None
    # In recentchange:
    type: str | None = None
    wiki: str | None = None
    server_name: str | None = None
    timestamp: Annotated[int, Meta(ge=0, lt=2**37)] | None = None
    namespace: Namespace | None = None
    title: str | None = None
    user: str | None = None
    bot: bool | None = None
    comment: str | None = None
    length: Lengths | None = None
    log_type: str | None = None
    log_action: str | None = None
    log_params: Any = None
    # In the streams of tags and visibility:
    database: str | None = None
    page_id: Number | None = None
    rev_id: Number | None = None
    tags: list[str] | None = None
    visibility: Visibility | None = None


class Performer(Struct, gc=False):
    user_text: str | None = None
    user_id: Number | None = None
    user_groups: list[str] | None = None
    user_is_bot: bool = False
    user_edit_count: Number | None = None
    user_registration_dt: Time | None = None


class RevisionTime(Struct, gc=False):
    """Apart from Message, whose fields make up the id of an event that has none."""

    rev_timestamp: Time | None = None


class RevisionCreate(Struct, gc=False):
    """Apart from Message, since only recordings have it."""

    page_title: Annotated[str, Meta(min_length=1)]
    page_namespace: Namespace
    rev_timestamp: Time
    rev_len: Number
    page_is_redirect: bool | None = None
    rev_parent_id: Number | None = None
    rev_sha1: str | None = None
    rev_is_revert: bool = False
    comment: str | None = None
    performer: Performer = field(default_factory=Performer)
