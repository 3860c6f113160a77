"""What a source has brought since the last commit."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from wikiedits_assets.core.months import FIRST_WIKI_EDIT, in_utc, tomorrow
from wikiedits_assets.events.record import EventsRecord, Gap, WikiProgress
from wikiedits_assets.events.table import Event

MAX_EVENTS = 50_000
_FAR = timedelta(days=30)
_SEAM = timedelta(minutes=2)
"""Spans that come this close are taken to touch."""
_EVENTS_THAT_PROVE_A_JUMP = 20


@dataclass
class Haul:
    events: list[Event] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    covered: dict[str, tuple[datetime, datetime]] = field(default_factory=dict)
    """By wiki, the span of which the source has now given every event."""
    gaps: list[tuple[str, Gap]] = field(default_factory=list)
    filled: list[tuple[str, Gap]] = field(default_factory=list)
    topics: dict[str, int] = field(default_factory=dict)
    domains: dict[str, str] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)

    def add(self, later: "Haul") -> None:
        self.events += later.events
        self.skipped += later.skipped
        self.gaps += later.gaps
        self.filled += later.filled
        self.topics |= later.topics
        self.domains |= later.domains
        self.problems = {
            w: p for w, p in self.problems.items() if w not in later.covered
        } | later.problems
        for wiki, (since, until) in later.covered.items():
            first, last = self.covered.get(wiki, (since, until))
            self.covered[wiki] = min(first, since), max(last, until)

    def drop_impossible_dates(self) -> None:
        earliest, latest = FIRST_WIKI_EDIT.replace(tzinfo=UTC), tomorrow().replace(tzinfo=UTC)
        self._keep([e for e in self.events if earliest <= e.event_dt <= latest], "oddly dated")

    def drop_stray_dates(self) -> None:
        """A recording has no clock but its events, so a few that lie far from the rest must go."""
        times = sorted(event.event_dt for event in self.events)
        cuts = [n for n, (a, b) in enumerate(pairwise(times), start=1) if b - a > _FAR]
        clusters = [times[start:end] for start, end in pairwise([0, *cuts, len(times)])]
        largest = max(clusters, key=len)
        sound = {
            t for c in clusters if c is largest or len(c) >= _EVENTS_THAT_PROVE_A_JUMP for t in c
        }
        self._keep([event for event in self.events if event.event_dt in sound], "oddly dated")

    def drop_namesakes(self, record: EventsRecord) -> None:
        """Two sites may share a name, and a private one's titles must not join a public list."""
        domains = {wiki: progress.domain for wiki, progress in record.wikis.items()}
        ours = [
            e
            for e in self.events
            if not e.page_title or domains.get(e.wiki_db, e.domain) == e.domain
        ]
        self._keep(ours, "from another site of the same name")

    def _keep(self, events: list[Event], why_not_the_rest: str) -> None:
        self.skipped += Counter({why_not_the_rest: len(self.events) - len(events)})
        self.events = events

    def span(self) -> tuple[datetime, datetime]:
        times = [event.event_dt for event in self.events]
        return in_utc(min(times)), in_utc(max(times))

    def advance(self, record: EventsRecord) -> None:
        for topic, time in self.topics.items():
            record.topics[topic] = max(time, record.topics.get(topic, time))
        for wiki, (since, until) in self.covered.items():
            progress = record.wikis.setdefault(wiki, WikiProgress(since=since, clock=until))
            between = Gap(since=min(until, progress.clock), until=max(since, progress.since))
            if between.until - between.since > _SEAM:
                progress.gaps.append(between)
            progress.since, progress.clock = min(progress.since, since), max(progress.clock, until)
            record.problems.pop(wiki, None)
        record.problems |= self.problems
        for wiki, gap in self.filled:
            record.wikis[wiki].gaps = [other for other in record.wikis[wiki].gaps if other != gap]
        for wiki, gap in self.gaps:
            if wiki in record.wikis and gap not in record.wikis[wiki].gaps:
                record.wikis[wiki].gaps.append(gap)
        first_domains = {e.wiki_db: e.domain for e in reversed(self.events) if e.page_title}
        for wiki, domain in first_domains.items():
            if wiki in record.wikis:
                record.wikis[wiki].domain = record.wikis[wiki].domain or domain
        for wiki, domain in self.domains.items():
            record.wikis[wiki].domain = domain
