"""Lists a 7z archive, and extracts one of its files into a stream."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import py7zr
from py7zr.io import NullIO, Py7zIO, WriterFactory

from resources.errors import UserError
from wikiedits_assets.progress import open_with_progress


class _Into(NullIO, WriterFactory):
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream

    def create(self, filename: str) -> Py7zIO:
        return self

    def write(self, data: bytes | bytearray) -> int:
        return self._stream.write(data)


def names_in(path: Path) -> list[str]:
    with _opened(path) as archive:
        return [member.filename for member in archive.list() if not member.is_directory]


def extract(path: Path, name: str, stream: BinaryIO) -> None:
    """Closes the stream, whatever happens, so that its reader never waits for good."""
    with stream, _opened(path) as archive:
        archive.extract(targets=[name], factory=_Into(stream))


@contextmanager
def _opened(path: Path) -> Iterator[py7zr.SevenZipFile]:
    try:
        # Given a path, the library would extract in threads of its own.
        with open_with_progress(path) as file, py7zr.SevenZipFile(file) as archive:
            yield archive
    except py7zr.PasswordRequired:
        raise UserError(f"{path} needs a password. Unpack it first.") from None
    except (py7zr.exceptions.ArchiveError, struct.error) as error:
        raise ValueError(f"not a sound 7z archive ({type(error).__name__})") from error
