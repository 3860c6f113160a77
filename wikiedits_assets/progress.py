"""One progress bar for a job, whichever of its threads reads or downloads which file."""

import io
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any, Never

from tqdm import tqdm

_Job = tuple["tqdm[Never]", Mapping[Any, int], dict[Hashable, int]]
"""A bar, the size of each task, and how much of each is done."""
_jobs: list[_Job] = []
_counting = Lock()


@contextmanager
def progress(label: str, sizes: Mapping[Any, int]) -> Iterator[None]:
    """Shows a bar over tasks of these sizes, on a terminal. Within a larger job it adds none."""
    with tqdm(
        desc=label,
        total=sum(sizes.values()),
        bar_format="{l_bar}{bar}| {elapsed} so far, {remaining} left",
        disable=bool(_jobs) or None,
        smoothing=0.05,
        delay=1,
        leave=False,
    ) as bar:
        job: _Job = bar, sizes, {}
        _jobs.append(job)
        try:
            yield
        finally:
            _jobs[:] = [other for other in _jobs if other is not job]


def note_done(task: Hashable, size: int | None = None) -> None:
    """Says how much of a task is done, by default all. A task that no job lists is passed over."""
    with _counting:
        for bar, sizes, done in _jobs[:1]:
            if task in sizes:
                before, whole = done.get(task, 0), sizes[task]
                done[task] = max(before, whole if size is None else min(size, whole))
                bar.update(done[task] - before)


def open_with_progress(path: Path) -> io.BufferedReader:
    return io.BufferedReader(_CountingFile(path))


class _CountingFile(io.FileIO):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._path, self._size = path, 0

    def readinto(self, buffer: Any) -> int:
        self._size += (size := super().readinto(buffer))
        note_done(self._path, self._size)
        return size
