"""Turns a message of any of the streams into events, or counts why it gives none."""

import hashlib
import re
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from io import BytesIO
from itertools import filterfalse
from typing import Any
from urllib.parse import quote, unquote

import msgspec
import pyarrow as pa

from wikiedits_assets.mediawiki.editors import ADDRESS, TEMPORARY_NAME
from wikiedits_assets.mediawiki.events.event import Event, as_arrow
from wikiedits_assets.mediawiki.events.schemas import (
    Lengths,
    Message,
    Revert,
    Revision,
    RevisionCreate,
    RevisionTime,
    User,
)
from wikiedits_assets.mediawiki.wikis import is_wiki_name

_DECODER = msgspec.json.Decoder(Message, strict=False)  # pandas saves 7 as 7.0.
_REVISION_CREATE = msgspec.json.Decoder(RevisionCreate, strict=False)
_REVISION_TIME = msgspec.json.Decoder(RevisionTime, strict=False)
_BROKEN = (msgspec.MsgspecError, UnicodeError, RecursionError)
_DAY = timedelta(days=1)
_PAGE_CHANGES = {kind: kind for kind in ("create", "edit", "move", "delete", "undelete")}
_PAGE_CHANGES["visibility_change"] = "visibility"
LOG_KINDS = {
    ("move", "move"): "move",
    ("move", "move_redir"): "move",
    ("delete", "delete"): "delete",
    ("delete", "delete_redir"): "delete",
    ("delete", "restore"): "undelete",
}
_REVERT_COMMENT = re.compile(
    r"/\* (?:undo|restore):\d\|"  # Wikibase stores a key, which it translates only for display.
    r"|(?:/\*.*?\*/\s*)?(?:\[\[[^|\]]*\|)?"
    r"(?:revert|rvv?\b|undid\b|undo\b|restored revision|rolled back|révocation|annulation d"
    r"|revertid|deshecha|annullat|отмена|откат|änderung(?:en)? .* (?:rückgängig|zurückgesetzt))",
    re.IGNORECASE,
)
_ADDRESS, _TEMPORARY = re.compile(ADDRESS), re.compile(TEMPORARY_NAME)
_NOBODY, _NO_REVISION, _NO_REVERT = User(), Revision(), Revert()
_is_wiki_name = lru_cache(maxsize=4096)(is_wiki_name)


def decode_lines(lines: bytes) -> tuple[pa.Table, Counter[str]]:
    """A worker's whole task, kept here so that a worker has little to import."""
    skipped: Counter[str] = Counter()
    messages = filterfalse(bytes.isspace, BytesIO(lines))  # Several times faster than splitting.
    return as_arrow([event for line in messages for event in decode(line, skipped)]), skipped


def decode(data: bytes | str, skipped: Counter[str]) -> list[Event]:
    try:
        message = _DECODER.decode(data)
    except _BROKEN:
        skipped["broken"] += 1
        return []
    meta, wiki = message.meta, message.wiki_id or message.wiki or message.database
    happened = message.dt or (message.timestamp and datetime.fromtimestamp(message.timestamp, UTC))
    # Imports and old log entries are dated years back. They happened when they were sent.
    time = happened if happened and (not meta.dt or abs(happened - meta.dt) < _DAY) else meta.dt
    if meta.domain == "canary":
        skipped["canary"] += 1
    elif not time or not wiki or not _is_wiki_name(wiki):
        skipped["broken"] += 1
    else:
        event_id = meta.id or hashlib.sha256(msgspec.json.encode(message)).hexdigest()[:32]
        event = Event(
            event_id, time, "", wiki, meta.domain or message.server_name, page_url=meta.uri
        )
        if events := _filled(event, message, data) or _revision_create(event, message, data):
            return events
        skipped["of another type"] += 1
    return []


def revert_evidence(is_stated: bool, comment: str | None) -> str | None:
    return (
        "event" if is_stated else "comment" if comment and _REVERT_COMMENT.match(comment) else None
    )


def why_broken(data: bytes) -> str | None:
    try:
        _DECODER.decode(data)
    except _BROKEN as error:
        return str(error)
    return None


def _filled(event: Event, message: Message, data: bytes | str) -> list[Event]:
    """Each stream names the wiki in a field of its own."""
    if message.wiki_id:
        return _page_change(event, message)
    return (
        _recent_change(event, message) if message.wiki else _revision_change(event, message, data)
    )


def _page_change(event: Event, message: Message) -> list[Event]:
    page, revision, prior = message.page, message.revision or _NO_REVISION, message.prior_state
    kind = _PAGE_CHANGES.get(message.page_change_kind or "")
    if not kind or not page or not page.page_title:
        return []
    event.event_kind = kind
    event.page_id, event.page_title = page.page_id or None, page.page_title.replace(" ", "_")
    event.page_namespace_id, event.page_is_redirect = page.namespace_id, page.is_redirect
    if page.wikibase_wiki_id == "wikidatawiki":  # Any other Wikibase numbers its own items.
        event.page_wikidata_item = page.wikibase_item_id or None
    is_content = page.namespace_is_content
    event.page_is_content = page.namespace_id == 0 if is_content is None else is_content
    event.revision_id, event.revision_dt = revision.rev_id, revision.rev_dt
    event.revision_parent_id = revision.rev_parent_id or (0 if kind == "create" else None)
    event.text_is_visible = revision.is_content_visible
    event.comment_is_visible = revision.is_comment_visible
    event.user_is_visible = revision.is_editor_visible
    names_no_one = not (revision.editor or message.performer or _NOBODY).user_text
    if (
        kind == "delete"
        and names_no_one
        and (revision.rev_size is None or not event.user_is_visible)
    ):
        # A suppression, which leaves out everything about the page's last revision.
        event.text_is_visible = event.comment_is_visible = event.user_is_visible = False
    if kind not in ("create", "edit", "move"):
        return [event]

    parent = prior and prior.revision
    parent_size = 0 if kind == "create" else parent.rev_size if parent else None
    if revision.rev_size is not None and parent_size is not None:
        event.revision_bytes_diff = revision.rev_size - parent_size
    event.revision_sha1 = revision.rev_sha1 if revision.is_content_visible else None
    event.revision_parent_sha1 = parent.rev_sha1 if parent and parent.is_content_visible else None
    event.revision_comment = revision.comment if revision.is_comment_visible else None
    revert = revision.revert or _NO_REVERT
    event.revert_evidence = revert_evidence(revert != _NO_REVERT, event.revision_comment)
    event.reverted_oldest_id = revert.rev_reverted_oldest_id
    event.reverted_newest_id = revert.rev_reverted_newest_id
    editor = (revision.editor or message.performer or _NOBODY) if event.user_is_visible else _NOBODY
    if editor.user_text:
        event.user_id, event.user_text = editor.user_id or None, editor.user_text
        event.user_is_anonymous, event.user_is_temporary = not editor.user_id, bool(editor.is_temp)
        event.user_is_bot = bool(editor.is_bot) or "bot" in (editor.groups or ())
        event.user_is_system = editor.is_system
        event.user_groups, event.user_edit_count = editor.groups, editor.edit_count
        event.user_registration_dt = editor.registration_dt
        event.user_first_edit_dt = editor.first_edit_dt
    if kind == "move" and prior and prior.page:
        event.prior_page_title = prior.page.page_title
        changed = prior.page.namespace_id  # The prior state has only what changed.
        event.prior_page_namespace_id = page.namespace_id if changed is None else changed
    return [event]


def _recent_change(event: Event, message: Message) -> list[Event]:
    if not message.title:
        return []
    event.page_title, event.page_namespace_id = message.title.replace(" ", "_"), message.namespace
    event.page_is_content = message.namespace == 0
    details = message.log_params if isinstance(message.log_params, dict) else {}
    if message.type == "log":
        if (message.log_type, message.log_action) == ("delete", "revision"):
            return _hidings(event, details)
        event.event_kind = LOG_KINDS.get((message.log_type or "", message.log_action or ""), "")
        if event.event_kind == "move" and isinstance(target := details.get("target"), str):
            event.prior_page_title, event.page_title = event.page_title, target.replace(" ", "_")
            # The event gives no namespace for the new title. No space follows a prefix.
            is_article = not re.match(r"[^:]+:\S", target)
            event.page_is_content, event.page_namespace_id = is_article, 0 if is_article else None
            event.prior_page_namespace_id = message.namespace
            event.page_url = _moved_url(event.page_url, message.title, event.page_title)
        return [event] if event.event_kind else []
    if message.type not in ("edit", "new"):
        return []
    revision, length = message.revision or _NO_REVISION, message.length or Lengths()
    event.event_kind = "create" if message.type == "new" else "edit"
    event.revision_id, event.revision_parent_id = revision.new, revision.old or 0
    event.revision_dt = (
        datetime.fromtimestamp(message.timestamp, UTC) if message.timestamp else None
    )
    event.revision_bytes_diff = None if length.new is None else length.new - (length.old or 0)
    event.revision_comment, event.user_is_bot = message.comment, message.bot
    event.revert_evidence = revert_evidence(False, message.comment)
    if name := message.user:
        event.user_text, event.user_is_anonymous = name, bool(_ADDRESS.fullmatch(name))
        event.user_is_temporary = bool(_TEMPORARY.fullmatch(name))
    return [event]


def _moved_url(old_url: str | None, old_title: str, new_title: str) -> str | None:
    url, title = unquote(old_url or ""), old_title.replace(" ", "_")
    return url.removesuffix(title) + quote(new_title, safe="/:,()") if url.endswith(title) else None


def _hidings(event: Event, details: dict[str, Any]) -> list[Event]:
    ids, bits = details.get("ids"), details.get("nfield")
    if details.get("type") != "revision" or not isinstance(ids, list) or not isinstance(bits, int):
        return []
    numbers = [int(number) for number in map(str, ids) if re.fullmatch("[0-9]{1,18}", number)]
    return visibility_events(event, numbers, bits)


def visibility_events(log_entry: Event, revision_ids: list[int], hidden_bits: int) -> list[Event]:
    return [
        msgspec.structs.replace(
            log_entry,
            event_id=f"{log_entry.event_id}/{revision_id}",
            event_kind="visibility",
            revision_id=revision_id,
            text_is_visible=not hidden_bits & 1,
            comment_is_visible=not hidden_bits & 2,
            user_is_visible=not hidden_bits & 4,
        )
        for revision_id in revision_ids
    ]


def _revision_change(event: Event, message: Message, data: bytes | str) -> list[Event]:
    event.page_id, event.revision_id = message.page_id, message.rev_id
    if visible := message.visibility:
        event.event_kind, event.text_is_visible = "visibility", visible.text
        event.comment_is_visible, event.user_is_visible = visible.comment, visible.user
        with suppress(*_BROKEN):  # The hiding counts even with no time.
            event.revision_dt = _REVISION_TIME.decode(data).rev_timestamp
    elif message.tags is not None:
        event.event_kind, event.revision_tags = "tags", message.tags
    return [event] if event.event_kind and message.rev_id else []


def _revision_create(event: Event, message: Message, data: bytes | str) -> list[Event]:
    """It has no parent's size or hash, and tells a move's or a protection's revision as an edit."""
    if not message.database or not message.rev_id:
        return []
    try:
        created = _REVISION_CREATE.decode(data)
    except _BROKEN:
        return []
    event.event_kind = "edit" if created.rev_parent_id else "create"
    event.page_id, event.page_title = message.page_id, created.page_title.replace(" ", "_")
    event.page_namespace_id = created.page_namespace
    event.page_is_content = created.page_namespace == 0
    event.page_is_redirect = created.page_is_redirect
    event.revision_id, event.revision_parent_id = message.rev_id, created.rev_parent_id or 0
    event.revision_dt, event.revision_sha1 = created.rev_timestamp, created.rev_sha1
    event.revision_bytes_diff = None if created.rev_parent_id else created.rev_len
    event.revision_comment = created.comment
    event.revert_evidence = revert_evidence(created.rev_is_revert, created.comment)
    if name := (editor := created.performer).user_text:
        event.user_id, event.user_text = editor.user_id or None, name
        event.user_is_anonymous = not editor.user_id
        event.user_is_temporary = bool(_TEMPORARY.fullmatch(name))
        event.user_is_bot, event.user_groups = editor.user_is_bot, editor.user_groups
        event.user_edit_count = editor.user_edit_count
        event.user_registration_dt = editor.user_registration_dt
    return [event]
