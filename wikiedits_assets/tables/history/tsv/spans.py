"""How the TSV files of one snapshot fit together."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import pairwise

from resources.errors import UserError
from wikiedits_assets.inputs.manifest import TsvFile
from wikiedits_assets.times import end_of, month_after, month_of, start_of


def combined(stored: Iterable[TsvFile], arriving: Iterable[TsvFile]) -> list[TsvFile]:
    """Different spans add up, the same span replaces itself, and an overlap is refused."""
    files = list(stored)
    for new in arriving:
        replaced = [old for old in files if _replaces(new, old)]
        files = [old for old in files if old not in replaced]
        for old in files:
            if new.span.overlaps(old.span) or new.sha256 == old.sha256:
                raise UserError(
                    f"{new.path} overlaps {old.path} in time, so events would count twice. "
                    "To replace the whole snapshot, load one set of files with --complete."
                )
        # A renamed copy holds the span that its original was named for.
        inherited = next((old.named_span for old in replaced), None)
        files.append(new.model_copy(update={"named_span": new.named_span or inherited}))
    return sorted(files, key=lambda file: file.span.first)


def _replaces(new: TsvFile, old: TsvFile) -> bool:
    if new.named_span:
        return new.span == old.span or (not old.named_span and new.span.covers(old.span))
    return new.event_span == old.event_span


def look_whole(files: Sequence[TsvFile], snapshot: str, oldest_page: datetime | None) -> bool:
    """Whether the files run without a gap from the oldest page's first edit to the snapshot."""
    spans = [file.span for file in files]
    starts_early = oldest_page is None or oldest_page >= spans[0].first
    return starts_early and spans[-1].last >= start_of(snapshot) and not has_gap(files)


def has_gap(files: Sequence[TsvFile]) -> bool:
    return any(
        month_of(after.span.first) > month_after(month_of(before.span.last))
        for before, after in pairwise(files)
    )


def complete_until(files: Sequence[TsvFile], snapshot: str) -> datetime | None:
    last = files[-1]
    if last.named_span:
        return end_of(min(snapshot, month_of(last.named_span.last)))
    return min(end_of(snapshot), last.event_span.last) if last.event_span else None
