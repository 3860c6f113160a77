"""Which of a wiki's dumps a merge reads, and what their silence removes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from wikiedits_assets.inputs.sources.source import Source
from wikiedits_assets.inputs.staged.revisions import Staged


@dataclass(frozen=True)
class MergePlan:
    lenders: list[Source]
    """Older dumps, which only lend their text to the revisions that the others have too."""
    givers: list[Source]
    """In order. The last row of each revision counts."""
    listers: list[Source]
    """The givers whose pages exist: the last whole dump, and those after it."""
    removes_pages: Source | None
    """The dump that shows every other page to be gone."""
    removes_revisions: Source | None
    """The dump that shows every other revision to be gone."""


def plan_merge(dumps: Sequence[Source], staged: Staged, due: Collection[Source]) -> MergePlan:
    """Plans to merge the first dump that is due, and all after it.

    A whole history outdates all before it. A dump that is no longer staged has been merged, but
    cannot say again what it gave, so nothing is removed for being absent from the others.
    """
    wholes = [n for n, dump in enumerate(dumps) if dump.scope == "complete"]
    histories = [n for n in wholes if not dumps[n].is_current_only]
    unreadable = [n + 1 for n in wholes[-1:] if dumps[n].prefix not in staged]
    start = max([min(map(dumps.index, due), default=len(dumps)), *histories, *unreadable])

    def readable(first: int) -> list[Source]:
        return [dump for dump in dumps[max(start, first) :] if dump.prefix in staged]

    def removing(places: list[int]) -> Source | None:
        is_read = places and len(readable(places[-1])) == len(dumps) - places[-1]
        return dumps[places[-1]] if is_read else None

    return MergePlan(
        lenders=[dump for dump in dumps[:start] if staged.get(dump.prefix)],
        givers=readable(0),
        listers=readable(max(wholes, default=0)),
        removes_pages=removing(wholes),
        removes_revisions=removing(histories),
    )
