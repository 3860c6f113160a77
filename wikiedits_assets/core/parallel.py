"""Spreading work over the cores, a few items at a time, so that memory stays flat."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

import loky

Item = TypeVar("Item")
Result = TypeVar("Result")

WORKERS = min(os.cpu_count() or 1, 6)


def in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """For work in Arrow, which lets go of the interpreter lock."""
    with ThreadPoolExecutor(WORKERS) as pool:
        yield from _in_order(pool, work, items)


def in_processes(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """For work in Python. A single item is not worth starting a process for."""
    items = iter(items)
    if len(first_two := deque(islice(items, 2))) < 2:
        yield from map(work, first_two)
        return
    # Idle workers end by themselves, so a killed command leaves none behind.
    with loky.ProcessPoolExecutor(WORKERS, timeout=20) as pool:
        yield from _in_order(pool, work, chain((first_two.popleft() for _ in range(2)), items))


def one_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """Makes the next item in a thread while the caller works on this one. No item may be None."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item


def _in_order(
    pool: Executor, work: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    pending: deque[Future[Result]] = deque()
    for item in items:
        pending.append(pool.submit(work, item))
        if len(pending) >= WORKERS + 2:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
