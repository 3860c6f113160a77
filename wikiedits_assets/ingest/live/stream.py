"""Reads EventStreams from where the table left off, across disconnects."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from threading import Event as Signal
from time import monotonic

import msgspec

from resources import event_stream
from resources.errors import UserError
from resources.event_stream import EventStream
from wikiedits_assets.ingest.live.follower import Deliver
from wikiedits_assets.mediawiki.events.reader import decode
from wikiedits_assets.notices import notices
from wikiedits_assets.tables.edit_events.batch import EventBatch
from wikiedits_assets.tables.edit_events.checkpoint import EventsCheckpoint, Gap
from wikiedits_assets.times import FIRST_WIKI_EDIT, from_epoch, in_epoch, in_utc, tomorrow, utc_now

STREAMS = (
    "mediawiki.page_change.v1",
    "mediawiki.revision-visibility-change",
    "mediawiki.revision-tags-change",
)
REWIND = timedelta(minutes=2)
"""A resumed stream can skip events that were out of order or shared a millisecond."""
WARM_UP = timedelta(hours=1)
"""How far back a newly followed wiki starts, so that its first list is full."""
RETENTION = timedelta(days=7)
RECONNECTS_FOR_SECONDS = 600
"""A later disconnect is the server's own cut, and ends the run."""
_NOTHING_NEW = "The stream accepts connections, but sends no new edit."


class _Position(msgspec.Struct):
    topic: str
    timestamp: int | None = None


def _ms(time: datetime) -> int:
    return int(in_epoch(time) * 1000)


def _time(ms: int) -> datetime:
    return from_epoch(ms / 1000)


def _is_possible(time: datetime) -> bool:
    return FIRST_WIKI_EDIT.replace(tzinfo=UTC) <= time < tomorrow().replace(tzinfo=UTC)


def _start(wikis: Sequence[str], checkpoint: EventsCheckpoint) -> datetime:
    """Where the edits were last read, or earlier for a wiki that was not followed then."""
    warm_up = utc_now() - WARM_UP
    # The other streams may be ahead of the edits, or be kept for longer.
    times = [_time(ms) for topic, ms in checkpoint.topics.items() if topic.endswith(STREAMS[0])]
    if not times or not checkpoint.wikis:
        return warm_up
    starts = [min(max(times), max(progress.watermark for progress in checkpoint.wikis.values()))]
    for wiki in wikis:
        progress = checkpoint.wikis.get(wiki)
        # A warm-up that was cut short goes on from where it stopped.
        is_recent = progress and progress.watermark > warm_up - WARM_UP
        starts.append(progress.watermark if progress and is_recent else warm_up)
    return min(starts)


class StreamSource:
    def __init__(
        self, stream: EventStream, wikis: Sequence[str], checkpoint: EventsCheckpoint
    ) -> None:
        self._stream, self._wikis = stream, frozenset(wikis)
        self._start = self._newest_edit = _start(wikis, checkpoint)
        self._topics = {topic: min(ms, _ms(self._start)) for topic, ms in checkpoint.topics.items()}
        self._may_have_lost_events = utc_now() - self._start > RETENTION
        self._deadline = monotonic() + RECONNECTS_FOR_SECONDS
        self._reached, self._moved = datetime.min, 0.0
        """The newest edit of this connection, repeats included, and when that last changed."""

    def read(self, deliver: Deliver, stop: Signal) -> None:
        """Connects again after each cut. One that is cut with no event is an error."""
        while True:
            topics = {topic: _ms(_time(ms) - REWIND) for topic, ms in self._topics.items()}
            since = self._newest_edit - REWIND if topics else self._start
            before, has_events, said = self._newest_edit, False, "nothing"
            self._reached, self._moved = datetime.min, monotonic()
            for frame in self._stream.frames(STREAMS, topics, _ms(since), self._is_moving):
                if stop.is_set():
                    return
                if frame.event == "message":
                    deliver(self._batch(frame.data, frame.id))
                    has_events = True
                else:
                    said = repr(frame.data[:200])
            # A stalled stream is tried again at once, so that no new event is kept waiting.
            is_stalled = not self._is_moving()
            if is_stalled or (has_events and self._newest_edit == before):
                deliver(EventBatch(problems=dict.fromkeys(self._wikis, _NOTHING_NEW)))
            if monotonic() > self._deadline or stop.wait(0.5 * has_events):
                return
            if not (is_stalled or has_events):
                raise UserError(f"A connection to the stream gave no event. It said {said}.")

    def _is_moving(self) -> bool:
        return monotonic() - self._moved < event_stream.SILENT_SECONDS

    def _batch(self, data: str, frame_id: str | None) -> EventBatch:
        batch = EventBatch()
        events = decode(data, batch.skipped)
        if events and not _is_possible(events[0].event_dt):
            batch.skipped["oddly dated"], events = len(events), []
        is_edit = events and events[0].page_title
        if is_edit and (time := in_utc(events[0].event_dt)) > self._start - RETENTION:
            if time > self._reached:
                self._reached, self._moved = time, monotonic()
            # Each connection starts with repeats, which are no sign of life.
            if (time := min(time, utc_now())) > self._newest_edit:
                self._newest_edit = time
                batch.covered = dict.fromkeys(self._wikis, (self._start, time))
            batch.gaps = [(wiki, gap) for gap in self._lost_before(time) for wiki in self._wikis]
        # Half a frame may come with a whole id, which must not take the position past it.
        if "broken" not in batch.skipped:
            self._advance(frame_id)
            batch.topics = dict(self._topics)
        batch.events = [event for event in events if event.wiki_db in self._wikis]
        return batch

    def _advance(self, frame_id: str | None) -> None:
        try:
            positions = msgspec.json.decode(frame_id or "[]", type=list[_Position])
        except msgspec.MsgspecError:
            return
        now = _ms(utc_now() + REWIND / 2)
        for position in positions:
            # A silent topic has no time yet. It keeps ours, so that it is not skipped on waking.
            known = self._topics.setdefault(position.topic, _ms(self._start))
            if position.timestamp and known < position.timestamp <= now:
                # In a catch-up, the idle datacentre's canaries are days ahead of the edits.
                self._topics[position.topic] = min(position.timestamp, _ms(self._newest_edit))

    def _lost_before(self, first_event: datetime) -> list[Gap]:
        is_lost = self._may_have_lost_events and first_event > self._start + REWIND
        self._may_have_lost_events = False
        if is_lost:
            notices.warning(f"The stream no longer holds the events before {first_event:%F %R}.")
        return [Gap(since=self._start, until=first_event)] if is_lost else []
