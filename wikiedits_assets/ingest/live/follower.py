"""Gathers what sources bring, each in a thread of its own, into batches to commit."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from queue import Empty, Queue
from threading import Event as Signal
from threading import Thread
from typing import Protocol

from wikiedits_assets.tables.edit_events.batch import EventBatch

MAX_EVENTS = 50_000
SECONDS_BETWEEN_COMMITS = 10
SECONDS_TO_FIRST_COMMIT = 2
"""Events have been waiting since the last run ended."""
LONGEST_RUN_SECONDS = 20 * 60

Deliver = Callable[[EventBatch], None]


class Source(Protocol):
    def read(self, deliver: Deliver, stop: Signal) -> None:
        """Delivers until told to stop. Returning earlier ends the run."""


def followed_batches(
    sources: Sequence[Source], is_outdated: Callable[[], bool]
) -> Iterator[EventBatch]:
    """Yields a batch for each commit, until a source ends. Its failure is raised last."""
    inbox: Queue[EventBatch] = Queue(maxsize=10_000)
    stop, ended = Signal(), Signal()
    errors: list[Exception] = []

    def read(source: Source) -> None:
        try:
            source.read(inbox.put, stop)
        except Exception as error:
            errors.append(error)
        finally:
            ended.set()

    for source in sources:
        Thread(target=read, args=[source], daemon=True).start()
    start = time.monotonic()
    deadline, due = start + LONGEST_RUN_SECONDS, start + SECONDS_TO_FIRST_COMMIT
    try:
        while not (ended.is_set() and inbox.empty()) and time.monotonic() < deadline:
            batch = _gathered(inbox, max(due, time.monotonic() + 1), ended)
            due = time.monotonic() + SECONDS_BETWEEN_COMMITS
            yield batch
            if is_outdated():
                break
    finally:
        stop.set()
    if errors:
        raise errors[0]


def _gathered(inbox: Queue[EventBatch], until: float, ended: Signal) -> EventBatch:
    batch = EventBatch()
    while time.monotonic() < until and len(batch.events) < MAX_EVENTS:
        if ended.is_set() and inbox.empty():
            break
        with suppress(Empty):
            batch.add(inbox.get(timeout=0.1))
    return batch
