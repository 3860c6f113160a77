"""A page's titles through time, where merges and restores gave it several pages' revisions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from wikiedits_assets.mediawiki.logs.items import LOG_DELAY, Title

SECOND = timedelta(seconds=1)

Revision = tuple[int, int | None, datetime]
"""Its id, its parent's, and its time."""


class Moment(NamedTuple):
    """Times are whole seconds, and the ids of revisions give the order within one."""

    time: datetime
    revision_id: int = 0


START, END = Moment(datetime.min), Moment(datetime.max)


@dataclass(eq=False)
class Span:
    since: Moment
    until: Moment
    title: Title
    doubt: int
    """0 for the page's own title, less for a merged page's, and more for a restored one's."""
    born: datetime = datetime.min
    """When the page that had the title was made, or its merged part began, if the log tells."""


def are_rivals(spans: Sequence[Span]) -> bool:
    return any(span.doubt for span in spans)


def without_overlaps(
    spans: Sequence[Span], revisions: Sequence[Revision]
) -> Iterator[tuple[Moment, Moment, Title]]:
    """Covers all of time. `revisions`, oldest first, tell rivals apart by their parents."""
    roots: dict[int | None, datetime] = {}
    for revision_id, parent_id, time in revisions:
        roots[revision_id] = roots.get(parent_id, time)
    root_at = {time: roots[revision_id] for revision_id, _, time in revisions}
    cuts = {moment for span in spans for moment in (span.since, span.until)}
    cuts |= {Moment(time + step * SECOND) for time in root_at for step in (0, 1)}
    # An import may be older than its page, and then takes the page's first title.
    first = min(spans, key=lambda span: (abs(span.doubt), span.since))
    start, title = START, None
    for since, _ in pairwise(sorted(cuts | {START, END})):
        covering = [span for span in spans if span.since <= since < span.until]
        root = root_at.get(since.time)
        best = min(covering, key=lambda span: (_mismatch(span, root), span.doubt), default=first)
        if title and title != best.title:
            yield start, since, title
            start = since
        title = best.title
    yield start, END, title or first.title


def _mismatch(span: Span, root: datetime | None) -> int:
    """A revision's line of parents goes back to the moment at which its page was made."""
    if root is None or span.born == datetime.min:
        return 1
    return 0 if abs(span.born - root) <= LOG_DELAY else 2
