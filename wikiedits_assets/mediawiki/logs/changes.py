"""What new log items say to ask a wiki about again."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from wikiedits_assets.mediawiki.logs.items import LogItem, Title, as_arrow

_SWEEPING = {"managetags/delete", "usermerge/mergeuser"}


@dataclass
class LoggedChanges:
    titles: set[Title] = field(default_factory=set)
    """Where a page came or went."""
    rewritten: set[Title] = field(default_factory=set)
    """Where a page now stands whose older revisions changed."""
    revisions: set[int] = field(default_factory=set)
    users: set[str] = field(default_factory=set)
    renamed: set[str] = field(default_factory=set)
    is_sweeping: bool = False
    """Whether any revision may have changed."""


def logged_changes(oldest_first: list[LogItem]) -> LoggedChanges:
    changes = LoggedChanges()
    for item in oldest_first:
        titles = {title for title in (item.title, item.target) if title}
        if item.type in ("delete", "suppress", "move", "merge", "import") and not ids_of(item):
            changes.titles |= titles
        is_carried = item.type == "move" and item.title in changes.rewritten
        if item.type == "merge" or item.kind == "delete/restore" or is_carried:
            changes.rewritten |= titles
        if item.action == "revision" and item.parameters.get("type") == "revision":
            changes.revisions.update(ids_of(item))
        if item.type == "tag" and (revision_id := item.parameters.get("revid")):
            changes.revisions.add(int(revision_id))
        changes.is_sweeping |= item.kind in _SWEEPING
    for row in as_arrow(oldest_first).to_pylist():
        if row["event_entity"] == "user":
            changes.users.add(row["new_name"] or row["name"])
            changes.renamed |= {row["new_name"]} - {None}
    return changes


def rehidden_items(items: Iterable[LogItem]) -> set[int]:
    """The older log items of which these hid or showed a part."""
    return {log_id for item in items if item.action == "event" for log_id in ids_of(item)}


def ids_of(item: LogItem) -> list[int]:
    return [int(text) for text in item.parameters.get("ids", ()) if str(text).isdecimal()]
