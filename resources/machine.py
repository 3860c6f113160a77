"""The cores and memory that this process may use, and what is sized by them."""

import os
from contextlib import suppress
from pathlib import Path

import loky

_BYTES_PER_WORKER = 2**30
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def usable_memory() -> int:
    """Returns the machine's memory in bytes, or a container's limit if that is lower."""
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limits)


def worker_count() -> int:
    """Returns the setting, or else a worker for each usable core that has its memory."""
    # Read here, since unpacking starts before the settings are loaded. They refuse a wrong value.
    if (chosen := os.environ.get("WIKIEDITS_WORKERS", "")).isdecimal():
        return max(1, int(chosen))
    return max(1, min(int(loky.cpu_count()), round(usable_memory() / _BYTES_PER_WORKER)))


def default_memory_limit() -> int:
    """Returns DuckDB's half of the workers' memory."""
    return min(max(2, worker_count()) * _BYTES_PER_WORKER, usable_memory()) // 2
