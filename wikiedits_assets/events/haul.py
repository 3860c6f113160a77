"""What a source has brought since the last commit."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import groupby
from statistics import median_low

from wikiedits_assets.core.months import FIRST_WIKI_EDIT, in_utc, tomorrow
from wikiedits_assets.events.record import EventsRecord, Gap, WikiProgress
from wikiedits_assets.events.table import Event

MAX_EVENTS = 50_000
_FAR = timedelta(days=300)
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

    def drop_odd_dates(self) -> None:
        """So that none moves the clock: impossible times, and lone ones years from the rest."""
        earliest, latest = FIRST_WIKI_EDIT.replace(tzinfo=UTC), tomorrow().replace(tzinfo=UTC)
        possible = [event for event in self.events if earliest <= event.event_dt <= latest]
        kept: list[Event] = []
        if possible:
            middle = median_low(event.event_dt for event in possible)
            early, late = middle - _FAR, middle + _FAR
            for is_near, run in groupby(possible, lambda event: early <= event.event_dt <= late):
                events = list(run)
                kept += events if is_near or len(events) >= _EVENTS_THAT_PROVE_A_JUMP else []
        self.skipped += Counter({"oddly dated": len(self.events) - len(kept)})
        self.events = kept

    def span(self) -> tuple[datetime, datetime]:
        times = [event.event_dt for event in self.events]
        return in_utc(min(times)), in_utc(max(times))

    def advance(self, record: EventsRecord) -> None:
        for topic, time in self.topics.items():
            record.topics[topic] = max(time, record.topics.get(topic, time))
        for wiki, (since, until) in self.covered.items():
            progress = record.wikis.setdefault(wiki, WikiProgress(since=since, clock=until))
            progress.since, progress.clock = min(progress.since, since), max(progress.clock, until)
            record.problems.pop(wiki, None)
        record.problems |= self.problems
        for wiki, gap in self.filled:
            record.wikis[wiki].gaps = [other for other in record.wikis[wiki].gaps if other != gap]
        for wiki, gap in self.gaps:
            if wiki in record.wikis and gap not in record.wikis[wiki].gaps:
                record.wikis[wiki].gaps.append(gap)
        for wiki, domain in {event.wiki_db: event.domain for event in self.events}.items():
            if wiki in record.wikis:
                record.wikis[wiki].domain = record.wikis[wiki].domain or domain
        for wiki, domain in self.domains.items():
            record.wikis[wiki].domain = domain
