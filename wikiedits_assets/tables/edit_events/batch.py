"""What a source has brought since the last commit."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import chain, pairwise

import pyarrow as pa
import pyarrow.compute as pc

from wikiedits_assets.lakehouse.schema import BIGINT, STRING, TIMESTAMP
from wikiedits_assets.mediawiki.events.event import Event, as_arrow
from wikiedits_assets.tables.edit_events.checkpoint import (
    SEAM,
    EventsCheckpoint,
    Gap,
    Retry,
    WikiProgress,
)
from wikiedits_assets.times import FIRST_WIKI_EDIT, tomorrow

_FAR_MICROSECONDS = timedelta(days=30) // timedelta(microseconds=1)
_EVENTS_THAT_PROVE_A_JUMP = 20


@dataclass
class EventBatch:
    events: list[Event] = field(default_factory=list)
    packed: list[pa.Table] = field(default_factory=list)
    """Earlier events, in a fraction of the memory."""
    skipped: Counter[str] = field(default_factory=Counter)
    covered: dict[str, tuple[datetime, datetime]] = field(default_factory=dict)
    """By wiki, the span of which the source has now given every event."""
    gaps: list[tuple[str, Gap]] = field(default_factory=list)
    filled: list[tuple[str, Gap]] = field(default_factory=list)
    topics: dict[str, int] = field(default_factory=dict)
    domains: dict[str, str] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)
    retries: dict[str, Retry] = field(default_factory=dict)

    def add(self, later: "EventBatch") -> None:
        self.events += later.events
        self.packed += later.packed
        self.skipped += later.skipped
        self.gaps += later.gaps
        self.filled += later.filled
        self.topics |= later.topics
        self.domains |= later.domains
        for wiki, (since, until) in later.covered.items():
            self.problems.pop(wiki, None)
            first, last = self.covered.get(wiki, (since, until))
            self.covered[wiki] = min(first, since), max(last, until)
        self.problems |= later.problems
        self.retries = later.after(self.retries)

    def after(self, retries: dict[str, Retry]) -> dict[str, Retry]:
        """Returns the earlier retries with this batch's. One ends with the problem that set it."""
        return {wiki: retries[wiki] for wiki in retries.keys() - self.problems} | self.retries

    def pack(self) -> None:
        self.packed.append(as_arrow(self.events))
        self.events = []

    def rows(self) -> pa.Table:
        if self.events or len(self.packed) != 1:
            self.pack()
            self.packed = [pa.concat_tables(self.packed).combine_chunks()]
        return self.packed[0]

    def span(self) -> tuple[datetime, datetime]:
        first, last = pc.min_max(self.rows()["event_dt"]).as_py().values()
        return first, last

    def drop_odd_dates(self) -> None:
        """Impossible times, and a few that lie far from the rest, must not move the watermark."""
        times = self.rows()["event_dt"]
        is_possible = pc.and_(pc.greater_equal(times, FIRST_WIKI_EDIT), pc.less(times, tomorrow()))
        possible = times.filter(is_possible).sort().cast(BIGINT).to_pylist()
        cuts = [n for n, (a, b) in enumerate(pairwise(possible), 1) if b - a > _FAR_MICROSECONDS]
        clusters = [possible[start:end] for start, end in pairwise([0, *cuts, len(possible)])]
        largest = max(clusters, key=len)
        sound = chain(*(c for c in clusters if c is largest or len(c) >= _EVENTS_THAT_PROVE_A_JUMP))
        self._keep(pc.is_in(times, pa.array(sound, TIMESTAMP)), "oddly dated")

    def drop_namesakes(self, checkpoint: EventsCheckpoint) -> None:
        """Two sites may share a name, and a private one's titles must not join a public list."""
        rows = self.rows()
        domains = pa.array(
            [progress.domain or "" for progress in checkpoint.wikis.values()], STRING
        )
        known = domains.take(pc.index_in(rows["wiki_db"], pa.array(checkpoint.wikis, STRING)))
        is_ours = pc.equal(rows["domain"].fill_null(""), known).fill_null(True)
        self._keep(
            pc.or_(is_ours, rows["page_title"].is_null()), "from another site of the same name"
        )

    def _keep(self, is_kept: pa.ChunkedArray, why_not_the_rest: str) -> None:
        if dropped := pc.sum(pc.invert(is_kept)).as_py():
            self.skipped[why_not_the_rest] += dropped
            self.packed = [self.rows().filter(is_kept)]

    def advance(self, checkpoint: EventsCheckpoint, retention: timedelta) -> None:
        for topic, time in self.topics.items():
            checkpoint.topics[topic] = max(time, checkpoint.topics.get(topic, time))
        for wiki, (since, until) in self.covered.items():
            is_first = wiki not in checkpoint.wikis
            progress = checkpoint.wikis.setdefault(wiki, WikiProgress(since=since, watermark=until))
            is_live = bool(checkpoint.topics) or progress.is_polled
            if until < progress.since - SEAM and (
                is_live or until < progress.watermark - retention
            ):
                continue  # An old recording. The time since then was never meant to be covered.
            if is_first or until > progress.watermark:  # Repeats and the past mend no source.
                checkpoint.problems.pop(wiki, None)
            progress.extend(since, until, retention)
        checkpoint.problems |= self.problems
        retries = self.after(checkpoint.retries)
        checkpoint.retries = {
            wiki: retries[wiki] for wiki in retries if wiki in checkpoint.problems
        }
        for wiki, gap in self.filled:
            checkpoint.wikis[wiki].gaps = [
                other for other in checkpoint.wikis[wiki].gaps if other != gap
            ]
        for wiki, gap in self.gaps:
            if wiki in checkpoint.wikis and gap not in checkpoint.wikis[wiki].gaps:
                checkpoint.wikis[wiki].gaps.append(gap)
        self._learn_domains(checkpoint)

    def _learn_domains(self, checkpoint: EventsCheckpoint) -> None:
        """A wiki's first event tells its domain, unless its API does."""
        rows = self.rows()
        sites = rows.select(["wiki_db", "domain"]).filter(rows["page_title"].is_valid())
        for site in firsts(sites, "wiki_db").to_pylist():
            if progress := checkpoint.wikis.get(site["wiki_db"]):
                progress.domain = progress.domain or site["domain"]
        for wiki, domain in self.domains.items():
            checkpoint.wikis[wiki].domain, checkpoint.wikis[wiki].is_polled = domain, True


def firsts(rows: pa.Table, key: str) -> pa.Table:
    """The first row with each value of the key."""
    values = pc.unique(rows[key])
    return rows if len(values) == rows.num_rows else rows.take(pc.index_in(values, rows[key]))
