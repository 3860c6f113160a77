"""Reads EventStreams from where the table left off, across disconnects."""

import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from threading import Event as Signal

import msgspec

from resources.errors import UserError
from resources.event_stream import EventStream
from wikiedits_assets.mediawiki.event_reader import decode
from wikiedits_assets.notices import notices
from wikiedits_assets.tables.edit_events.batch import EventBatch
from wikiedits_assets.tables.edit_events.checkpoint import EventsCheckpoint, Gap
from wikiedits_assets.times import FIRST_WIKI_EDIT, in_utc, tomorrow, utc_now

STREAMS = (
    "mediawiki.page_change.v1",
    "mediawiki.revision-visibility-change",
    "mediawiki.revision-tags-change",
)
REWIND = timedelta(minutes=2)
"""A resumed stream can skip events that were out of order or shared a millisecond."""
WARM_UP = timedelta(hours=1)
"""How far back a new lake starts, so that its first list is full."""
RETENTION = timedelta(days=7)
MAX_FRUITLESS_CONNECTIONS = 5
RECONNECTS_FOR_SECONDS = 600
"""A later disconnect is the server's own cut, and ends the run."""


class _Position(msgspec.Struct):
    topic: str
    timestamp: int | None = None


def _ms(time: datetime) -> int:
    return int(time.replace(tzinfo=UTC).timestamp() * 1000)


def _time(ms: int) -> datetime:
    return in_utc(datetime.fromtimestamp(ms / 1000, UTC))


def _is_possible(time: datetime) -> bool:
    return FIRST_WIKI_EDIT.replace(tzinfo=UTC) <= time < tomorrow().replace(tzinfo=UTC)


class StreamSource:
    def __init__(
        self, stream: EventStream, wikis: Sequence[str], checkpoint: EventsCheckpoint
    ) -> None:
        self._stream, self._wikis = stream, frozenset(wikis)
        self._topics = dict(checkpoint.topics)
        self._start = self._position() or utc_now() - WARM_UP
        self._may_have_lost_events = utc_now() - self._start > RETENTION

    def _position(self) -> datetime | None:
        """That of the edits. The other streams may be ahead, or be kept for longer."""
        times = [ms for topic, ms in self._topics.items() if topic.endswith(STREAMS[0])]
        return _time(max(times)) if times else None

    def read(self, deliver: Callable[[EventBatch], None], stop: Signal) -> None:
        deadline, fruitless, said = time.monotonic() + RECONNECTS_FOR_SECONDS, 0, "nothing"
        while True:
            topics = {topic: _ms(_time(ms) - REWIND) for topic, ms in self._topics.items()}
            since = position - REWIND if (position := self._position()) else self._start
            fruitless += 1
            for frame in self._stream.frames(STREAMS, topics, _ms(since)):
                if stop.is_set():
                    return
                if frame.event == "message":
                    deliver(self._batch(frame.data, frame.id))
                    fruitless = 0
                else:
                    said = repr(frame.data[:200])
            if fruitless == MAX_FRUITLESS_CONNECTIONS:
                raise UserError(
                    f"{fruitless} connections to the stream gave no event. It said {said}."
                )
            if time.monotonic() > deadline or stop.wait(2**fruitless / 2):
                return

    def _batch(self, data: str, frame_id: str | None) -> EventBatch:
        batch = EventBatch()
        events = decode(data, batch.skipped)
        if events and not _is_possible(events[0].event_dt):
            batch.skipped["oddly dated"], events = len(events), []
        # Half a frame may come with a whole id, which must not take the position past it.
        if "broken" not in batch.skipped:
            self._advance(frame_id)
            batch.topics = dict(self._topics)
        is_edit = events and events[0].page_title
        if is_edit and (time := in_utc(events[0].event_dt)) > self._start - RETENTION:
            batch.covered = dict.fromkeys(self._wikis, (self._start, min(time, utc_now())))
            batch.gaps = [(wiki, gap) for gap in self._lost_before(time) for wiki in self._wikis]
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
                self._topics[position.topic] = position.timestamp

    def _lost_before(self, first_event: datetime) -> list[Gap]:
        is_lost = self._may_have_lost_events and first_event > self._start + REWIND
        self._may_have_lost_events = False
        if is_lost:
            notices.warning(f"The stream no longer holds the events before {first_event:%F %R}.")
        return [Gap(since=self._start, until=first_event)] if is_lost else []
