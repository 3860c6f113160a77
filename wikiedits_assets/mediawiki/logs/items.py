"""An item of a wiki's log, in the one shape that the API's and a dump's are read into."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

import pyarrow as pa

from resources.action_api import Json
from wikiedits_assets.lakehouse.schema import (
    BIGINT,
    BOOLEAN,
    INT,
    STRING,
    STRINGS,
    TIMESTAMP,
    Column,
)
from wikiedits_assets.mediawiki.editors import ADDRESS
from wikiedits_assets.mediawiki.logs.expiries import expiry_of
from wikiedits_assets.mediawiki.namespaces import USER

Title = tuple[int, str]
"""A namespace, and a title with underscores and no prefix."""

LOG_DELAY = timedelta(seconds=5)
"""An item may be logged this long after the revision that goes with it."""

LOG_COLUMNS = (
    Column("log_id", BIGINT, "The item's id."),
    Column("log_dt", TIMESTAMP, "When it was logged."),
    Column("log_kind", STRING, "Its type and action, such as delete/restore."),
    Column("event_entity", STRING, "page or user; null if history has no place for it."),
    Column("event_type", STRING, "What happened, such as create or move; null for other kinds."),
    Column("actor_id", BIGINT, "Who did it; null if anonymous or hidden."),
    Column("actor_text", STRING, "Their name or address; null if hidden."),
    Column("comment", STRING, "Their reason; null if hidden."),
    Column("subject_id", BIGINT, "The page's or account's id, where the item gives it."),
    Column("revision_id", BIGINT, "The revision that repeats its user and comment, if known."),
    Column("namespace", INT, "The page's namespace."),
    Column("name", STRING, "The page's title, with no prefix, or the user's name."),
    Column("new_namespace", INT, "The namespace after a move or merge."),
    Column("new_name", STRING, "The title or name after a move, merge or rename."),
    Column("left_redirect", BOOLEAN, "Whether a move left a redirect."),
    Column("merged_until", TIMESTAMP, "The time of the last revision that a merge took."),
    Column(
        "created_by", STRING, "Who made an account.", labels=("self", "system", "peer", "forced")
    ),
    Column("groups_before", STRINGS, "The user's groups before the change."),
    Column("groups_after", STRINGS, "The groups after it."),
    Column("group_expiries", pa.list_(TIMESTAMP), "When each of those ends."),
    Column("block_flags", STRINGS, "A block's options; null for an unblocking."),
    Column("block_expiry", TIMESTAMP, "When the block ends."),
    Column("action_is_hidden", BOOLEAN, "Whether the wiki hides what the item is about."),
    Column(
        "merged_since", TIMESTAMP, "The time of the first revision that a merge took, if given."
    ),
    Column("block_id", BIGINT, "Which of a user's blocks it is about. Null before MediaWiki 1.44."),
)
LOG_ITEMS = pa.schema({column.name: column.type for column in LOG_COLUMNS})

_PAGE_EVENTS = {
    "create/create": "create",
    "move/move": "move",
    "move/move_redir": "move",
    "delete/delete": "delete",
    "delete/delete_redir": "delete",
    "delete/delete_redir2": "delete",
    "delete/restore": "restore",
    "merge/merge": "merge",  # Its twin, merge-into, tells the same of the target.
}
_USER_EVENTS = {
    "newusers": "create",
    "renameuser": "rename",
    "rights": "altergroups",
    "block": "alterblocks",
}
_CREATORS = {"newusers": "self", "create": "self", "autocreate": "system"}
_CREATORS["forcecreatelocal"] = "forced"
_ADDRESS = re.compile(ADDRESS)
_LINKED_USER = re.compile(r"\[\[[^:\]]*:([^|\]]+)\|")


@dataclass
class LogItem:
    """As its source gives it, with None for what the wiki hides."""

    id: int
    time: datetime
    type: str
    action: str
    actor_id: int | None
    actor_text: str | None
    comment: str | None
    title: Title | None
    parameters: Json
    """By name or, in items from before 2012, by position: "0", "1" and so on."""
    target: Title | None = None
    """Where a move or merge went."""
    page_id: int | None = None

    @property
    def kind(self) -> str:
        return f"{self.type}/{self.action}"

    def parameter(self, name: str, position: int) -> object:
        return self.parameters.get(name, self.parameters.get(str(position)))


def as_arrow(items: Iterable[LogItem]) -> pa.Table:
    return pa.Table.from_pylist(list(map(_row, items)), LOG_ITEMS)


def _row(item: LogItem) -> Json:
    """Of an item that history cannot use, nothing is kept that a wiki might later hide."""
    row = {"log_id": item.id, "log_dt": item.time, "log_kind": item.kind}
    row["action_is_hidden"] = not item.title and (
        item.kind in _PAGE_EVENTS or item.type in _USER_EVENTS
    )
    if not item.title or not (event := _page_event(item, item.title) or _user_event(item)):
        return row
    actor = {"actor_id": item.actor_id, "actor_text": item.actor_text, "comment": item.comment}
    return row | actor | event


def _page_event(item: LogItem, title: Title) -> Json | None:
    if not (event_type := _PAGE_EVENTS.get(item.kind)):
        return None
    event: Json = {"event_entity": "page", "event_type": event_type, "subject_id": item.page_id}
    event["namespace"], event["name"] = title
    event["revision_id"] = _id(item.parameters.get("associated_rev_id"))
    if event_type in ("move", "merge"):
        if not item.target:
            return None
        event["new_namespace"], event["new_name"] = item.target
    if event_type == "move":
        is_quiet = item.parameters.get("suppressredirect") or item.parameter("noredir", 1) == "1"
        event["left_redirect"] = not is_quiet
    if event_type == "merge":
        event["merged_until"] = min(
            expiry_of(item.parameter("mergepoint", 1), item.time), item.time
        )
        if (since := expiry_of(item.parameters.get("mergestart"), item.time)) <= item.time:
            event["merged_since"] = since
    return event


def _user_event(item: LogItem) -> Json | None:
    if not (event_type := _USER_EVENTS.get(item.type)) or not item.title:
        return None
    name = item.title[1] if item.title[0] == USER else None
    read = {"create": _sign_up, "rename": _rename, "altergroups": _groups, "alterblocks": _block}
    if (details := read[event_type](item)) is None:
        return None
    event = {"event_entity": "user", "event_type": event_type, "name": name} | details
    if not event["name"] or not _is_account(event["name"], event_type):
        return None
    names = {key: event[key] for key in ("name", "new_name") if key in event}
    return event | {key: str(text).replace("_", " ").strip() for key, text in names.items()}


def _is_account(name: str, event_type: str) -> bool:
    """Says whether an item's subject is an account of this wiki."""
    if event_type == "alterblocks":  # A number stands for an automatic block.
        return not (name.startswith("#") or _ADDRESS.match(name.partition("/")[0]))
    return event_type != "altergroups" or "@" not in name


def _sign_up(item: LogItem) -> Json:
    created_by = _CREATORS.get(item.action, "peer")
    own_id = item.actor_id if created_by in ("self", "system") else None
    details = {"created_by": created_by, "subject_id": _id(item.parameter("userid", 0)) or own_id}
    # The first items of this log were filed under Special:Userlogin.
    return details | ({"name": item.actor_text} if item.action == "newusers" else {})


def _rename(item: LogItem) -> Json | None:
    if new_name := item.parameter("newuser", 0):
        old_name = item.parameters.get("olduser")
        return {"new_name": str(new_name)} | ({"name": str(old_name)} if old_name else {})
    names = _LINKED_USER.findall(item.comment or "")
    return {"name": names[0], "new_name": names[1]} if len(names) > 1 else None


def _groups(item: LogItem) -> Json | None:
    before, after = item.parameter("oldgroups", 0), item.parameter("newgroups", 1)
    if after is None and (comment := item.comment or "").startswith(("=", "+")):
        # Until 2006 the comment was the record: "=sysop, bureaucrat" or "+sysop".
        before, after = [], re.findall(r"[\w-]+", comment)
    if after is None:
        return None
    groups = _listed(after)
    ends = [
        expiry_of(membership.get("expiry"), item.time) if isinstance(membership, dict) else None
        for membership in _values(item.parameters.get("newmetadata"))
    ]
    return {
        "groups_before": _listed(before),
        "groups_after": groups,
        "group_expiries": ends if len(ends) == len(groups) and all(ends) else None,
    }


def _block(item: LogItem) -> Json | None:
    which = {"block_id": _id(item.parameters.get("blockId"))}
    if item.action not in ("block", "reblock"):
        # Any other action, such as materialize, changes no terms.
        return which if item.action == "unblock" else None
    duration = item.parameters.get("expiry") or item.parameter("duration", 0)
    flags = _listed(item.parameter("flags", 1))
    return which | {"block_flags": flags, "block_expiry": expiry_of(duration, item.time)}


def _id(value: object) -> int | None:
    return int(digits) or None if re.fullmatch("[0-9]{1,18}", digits := str(value)) else None


def _values(array: object) -> list[object]:
    """PHP has one type for lists and maps, so a list may arrive as either."""
    return list(array.values() if isinstance(array, dict) else array if type(array) is list else ())


def _listed(value: object) -> list[str]:
    names = value.split(",") if isinstance(value, str) else map(str, _values(value))
    return [name.strip() for name in names if name.strip()]
