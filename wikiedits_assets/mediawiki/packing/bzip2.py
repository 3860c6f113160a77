"""Unpacks bzip2 on all cores. Quick to import, so that a command can start on a file early."""

import re
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import islice
from pathlib import Path
from threading import Event

import indexed_bzip2

from resources.files import version_of
from wikiedits_assets.parallel import WORKERS
from wikiedits_assets.progress import note_done

Blocks = Generator[bytes, None, None]

BLOCK_BYTES = 4 * 2**20
_BLOCKS_AHEAD = 96
"""About what one core unpacks while another imports."""
_EMPTY_STREAMS = re.compile(rb"(BZh[1-9]\x17rE8P\x90\0{4})*")


class _ReadAhead:
    def __init__(self, path: Path) -> None:
        self._blocks, self._held = _unpack(path), deque[bytes]()
        self._thread, self._stop = ThreadPoolExecutor(1), Event()
        self.first = self._thread.submit(next, self._blocks, b"")
        self._reading = self._thread.submit(self._read)

    def close(self) -> None:
        self._stop.set()
        # An open reader aborts the process at exit. A second Ctrl-C can stop neither this thread
        # nor Python's own wait for it, unless it interrupts a join.
        closed = self._thread.submit(self._blocks.close)
        self._thread.shutdown(wait=False)
        closed.result()

    def rest(self) -> Blocks:
        self._stop.set()
        self._reading.result()
        while self._held:
            yield self._held.popleft()
        yield from self._blocks

    def _read(self) -> None:
        for block in islice(self._blocks, _BLOCKS_AHEAD):
            self._held.append(block)
            if self._stop.is_set():
                return


_ahead: dict[object, _ReadAhead] = {}


def is_bzip2(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(3) == b"BZh"


@contextmanager
def unpacking_ahead(paths: Sequence[Path]) -> Iterator[None]:
    """In the background, on the core that importing leaves idle.

    Only a lone file: one of several might be read last, and hold its memory until then.
    """
    with ExitStack() as stack:
        # Whoever reads the file later meets the error, and reports it.
        with suppress(OSError, RuntimeError):
            if (
                len(paths) == 1
                and (file := paths[0].expanduser().absolute()).is_file()
                and is_bzip2(file)
            ):
                _ahead[version_of(file)] = stack.enter_context(closing(_ReadAhead(file)))
                stack.callback(_ahead.clear)
        yield


def bzip2_blocks(path: Path) -> Blocks:
    """Readers share the first block. The first to go further takes what was read ahead."""
    if not (ahead := _ahead.get(version := version_of(path))):
        yield from _unpack(path)
        return
    yield ahead.first.result()
    yield from ahead.rest() if _ahead.pop(version, None) else islice(_unpack(path), 1, None)


def _unpack(path: Path) -> Blocks:
    with indexed_bzip2.open(str(path), parallelization=max(WORKERS, 2)) as unpacked:
        while block := unpacked.read(BLOCK_BYTES):
            note_done(path, unpacked.tell_compressed() // 8)
            yield block
        end = unpacked.tell_compressed() // 8
    # At a damaged header of a later stream, the library stops as if at the end.
    with path.open("rb") as file:
        file.seek(end)
        if not _EMPTY_STREAMS.fullmatch(file.read(BLOCK_BYTES)):
            raise EOFError("the packed data stops before the file's end")
