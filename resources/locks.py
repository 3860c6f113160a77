"""A cap on how many processes do something at once."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout


@contextmanager
def one_of(slots: int, stem: Path, on_wait: Callable[[float], None]) -> Iterator[None]:
    """Holds one of so many file locks, which a killed process frees.

    While all are held, `on_wait` hears again and again how many seconds it has been.
    """
    start = time.monotonic()
    for attempt in count():
        lock = FileLock(f"{stem}-{attempt % slots}.lock")
        try:
            lock.acquire(timeout=0.05)
            break
        except Timeout:
            if attempt >= slots - 1:
                on_wait(time.monotonic() - start)
    try:
        yield
    finally:
        lock.release()
