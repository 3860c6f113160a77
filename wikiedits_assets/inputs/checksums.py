"""Files' checksums, each worked out once. Quick to import, so that a command can start on them."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from threading import Lock, Thread

from resources.files import version_of

_BLOCK_BYTES = 8 * 2**20
"""Large, since a thread waits for the interpreter lock after each."""
_one_at_a_time = Lock()


def checksum(path: Path, algorithm: str = "sha256") -> str:
    with _one_at_a_time:
        return _checksum(path, algorithm, version_of(path))


def start_checksums(paths: Iterable[Path]) -> None:
    """In the background, on the core that importing leaves idle."""

    def work() -> None:
        for path in paths:
            # Whoever asks for the checksum later meets the error, and reports it.
            with suppress(OSError, RuntimeError):
                if (file := path.expanduser().absolute()).is_file():
                    checksum(file)

    Thread(target=work, daemon=True).start()


@lru_cache(maxsize=4096)
def _checksum(path: Path, algorithm: str, _version: object) -> str:
    digest = hashlib.new(algorithm)
    with path.open("rb") as file:
        for block in iter(partial(file.read, _BLOCK_BYTES), b""):
            digest.update(block)
    return digest.hexdigest()
