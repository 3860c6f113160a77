"""Which of a page's edits are reverts, and which edits those undid."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from wikiedits_assets.tables.trending_snapshot.pages import Change

_UNDONE_REVISION = re.compile(r"(?:\bund(?:id|o) revision \D*|/\* undo:\d\|\|)(\d{1,18})", re.I)
_RESTORED_REVISION = re.compile(r"(?:Restored revision |/\* restore:\d\|\|)(\d{1,18})")
"""The second form of each is Wikibase's."""
_LINKED_EDITOR = re.compile(r"\[\[[^\]|:]+:[^\]|/]+/([^\]|]+)")
"""As in [[Special:Contributions/Name|Name]], in any language."""
_EDITS_SEARCHED = 50


class Edit(NamedTuple):
    change: Change
    is_revert: bool
    is_undone: bool

    @property
    def survives(self) -> bool:
        return not self.is_revert and not self.is_undone


def with_reverts(changes: Sequence[Change]) -> list[Edit]:
    """People's edits, and everyone's reverts: a bot's are how most vandalism shows."""
    undoes: dict[int, range] = {}
    edits_before: dict[str | None, int] = {}  # The text with this hash, when the page last had it.
    for n, change in enumerate(changes):
        parent = change.parent_sha1 or (changes[n - 1].sha1 if n else None)
        edits_before[parent] = n
        if change.reverted_oldest_id and change.reverted_newest_id:
            undoes[n] = _between(changes, n, change.reverted_oldest_id, change.reverted_newest_id)
        elif change.sha1 not in (None, parent) and change.sha1 in edits_before:
            undoes[n] = range(edits_before[change.sha1], n)
        elif change.is_revert:
            undoes[n] = _likely_undone(changes, n, undoes)
        edits_before[change.sha1] = n + 1
    undone: set[int] = set()
    for n in reversed(undoes):
        if n not in undone:  # What an undone revert removed is back.
            undone.update(undoes[n])
    return [
        Edit(change, n in undoes, n in undone)
        for n, change in enumerate(changes)
        if n in undoes or not change.is_bot
    ]


def _between(changes: Sequence[Change], revert: int, oldest_id: int, newest_id: int) -> range:
    end = revert
    while end and (changes[end - 1].revision_id or 0) > newest_id:
        end -= 1
    start = end
    while start and (changes[start - 1].revision_id or 0) >= oldest_id:
        start -= 1
    return range(start, end)


def _likely_undone(changes: Sequence[Change], revert: int, undoes: dict[int, range]) -> range:
    """Goes by the revision that the summary names, else its editor, else the last editor."""
    change, summary, end = changes[revert], changes[revert].summary or "", revert
    if change.revision_id and (named := _UNDONE_REVISION.search(summary)):
        return _between(changes, revert, int(named[1]), int(named[1]))
    if change.revision_id and (named := _RESTORED_REVISION.match(summary)):
        return _between(changes, revert, int(named[1]) + 1, change.revision_id)
    while end - 1 in undoes and changes[end - 1].editor == change.editor:
        end = undoes[end - 1].start  # One who reverts twice is working backwards.
    # "Restored the version by Name" names the editor whose text is kept.
    if not summary.startswith("Restored") and (editors := _LINKED_EDITOR.findall(summary)):
        earlier = reversed(range(max(0, revert - _EDITS_SEARCHED), revert))
        end = next((n + 1 for n in earlier if changes[n].editor in editors), 0)
    start = max(0, end - 1)
    while start and change.editor != changes[start - 1].editor == changes[start].editor:
        start -= 1
    return range(start, end)
