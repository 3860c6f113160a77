"""Spreading work over the cores, a few items at a time, so that memory stays flat."""

import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain, islice
from multiprocessing import resource_tracker
from typing import TypeVar

import loky

from resources.machine import worker_count

Item = TypeVar("Item")
Result = TypeVar("Result")

WORKERS = worker_count()


def in_threads(
    work: Callable[[Item], Result], items: Iterable[Item], workers: int = WORKERS, waiting: int = 2
) -> Iterator[Result]:
    """For work that lets go of the interpreter lock. `waiting` items queue for a free worker."""
    with ThreadPoolExecutor(workers) as pool:
        yield from in_order(pool, work, items, workers + waiting)


def in_processes(
    work: Callable[[Item], Result], items: Iterable[Item], workers: int = WORKERS
) -> Iterator[Result]:
    """For work in Python. A single item is not worth starting a process for."""
    items = iter(items)
    if len(first_two := deque(islice(items, 2))) < 2:
        yield from map(work, first_two)
        return
    resource_tracker.ensure_running()  # If a worker started it, that would lift the mask below.
    # Idle workers end by themselves, so a killed command leaves none behind.
    with loky.ProcessPoolExecutor(workers, timeout=20) as pool:
        items = chain((first_two.popleft() for _ in range(2)), items)
        yield from in_order(pool, work, items, workers + 2)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Ctrl-C reaches every process. Workers that start in here inherit a mask against it."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def in_order(
    pool: Executor, work: Callable[[Item], Result], items: Iterable[Item], most: int
) -> Iterator[Result]:
    """Yields the results, with at most so many items taken and not yet given back."""
    pending: deque[Future[Result]] = deque()
    for item in items:
        with _interrupts_held():
            pending.append(pool.submit(work, item))
        if len(pending) >= most:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
