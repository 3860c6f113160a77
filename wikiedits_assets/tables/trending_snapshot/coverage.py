"""What a list rests on: the part of its period that the events cover."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from wikiedits_assets.notices import in_words
from wikiedits_assets.tables.edit_events.checkpoint import SEAM, EventsCheckpoint, Gap, WikiProgress

_MAX_NAMED = 3


@dataclass(frozen=True)
class ListCoverage:
    since: datetime
    until: datetime
    missing: dict[str, list[Gap]]
    """For each wiki on the list, the spans of the period that have no events."""

    @property
    def is_complete(self) -> bool:
        return not any(self.missing.values())

    @property
    def covered(self) -> timedelta:
        """For the wiki that lacks least."""
        lacking = (
            sum((g.until - g.since for g in gaps), timedelta()) for gaps in self.missing.values()
        )
        return self.until - self.since - min(lacking)

    def caveat(self, label: Callable[[str], str] = str) -> str | None:
        wikis_by_gap: dict[str, list[str]] = defaultdict(list)
        for wiki, gaps in self.missing.items():
            for gap in gaps:
                wikis_by_gap[str(gap)].append(label(wiki))
        spans = [
            f"{gap} UTC" + (f" on {some_of(wikis)}" if len(wikis) < len(self.missing) else "")
            for gap, wikis in wikis_by_gap.items()
        ]
        if not spans:
            return None
        if not self.covered:
            return "The lake has no events of this period."
        extent = f"The events cover only {_length(self.covered)} of this period. "
        is_short = self.covered < self.until - self.since
        return f"{extent if is_short else ''}There are none from {some_of(spans)}."


def list_coverage(
    checkpoint: EventsCheckpoint,
    wikis: Sequence[str],
    at: datetime,
    hours: int,
    retention_days: int,
) -> ListCoverage:
    period, retention = Gap(since=at - timedelta(hours=hours), until=at), timedelta(retention_days)
    missing = {wiki: _missing(checkpoint.wikis.get(wiki), period, retention) for wiki in wikis}
    return ListCoverage(period.since, at, missing)


def _missing(progress: WikiProgress | None, period: Gap, retention: timedelta) -> list[Gap]:
    if not progress:
        return [period]
    kept_since = max(progress.since, progress.watermark - retention)
    # Sources are read in turn, so at either end one is always a little behind another.
    ends = [(period.since, kept_since), (progress.watermark, period.until)]
    spans = [(since, until) for since, until in ends if until - since > SEAM]
    gaps, reached = [], period.since
    for since, until in sorted(spans + [(gap.since, gap.until) for gap in progress.gaps]):
        gap = Gap(since=max(since, reached), until=min(until, period.until))
        if gap.since < gap.until:
            gaps.append(gap)
            reached = gap.until
    return gaps


def _length(span: timedelta) -> str:
    seconds = round(span.total_seconds())
    return f"{seconds} second{'s' * (seconds != 1)}" if seconds < 120 else in_words(span)


def some_of(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
    return ", ".join(names[:_MAX_NAMED]) + more
