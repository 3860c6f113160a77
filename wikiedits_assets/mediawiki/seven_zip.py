"""Extracts the dump from a 7z archive into a stream."""

import struct
from typing import BinaryIO

import py7zr
from py7zr.io import NullIO, Py7zIO, WriterFactory

from resources.errors import UserError


class _Into(NullIO, WriterFactory):
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream

    def create(self, filename: str) -> Py7zIO:
        return self

    def write(self, data: bytes | bytearray) -> int:
        return self._stream.write(data)


def extract_dump(packed: BinaryIO, stream: BinaryIO) -> None:
    """Closes the stream, whatever happens, so that its reader never waits for good."""
    try:
        with stream, py7zr.SevenZipFile(packed) as archive:
            names = [member.filename for member in archive.list() if not member.is_directory]
            dumps = [name for name in names if name.lower().endswith((".xml", ".tsv"))] or names
            if len(dumps) != 1:
                raise UserError(
                    f"{packed.name} holds {len(dumps)} files that could be the dump. "
                    "Unpack it, and load those that you want."
                )
            archive.extract(targets=dumps, factory=_Into(stream))
    except py7zr.PasswordRequired:
        raise UserError(f"{packed.name} needs a password. Unpack it first.") from None
    except (py7zr.exceptions.ArchiveError, struct.error) as error:
        raise ValueError(f"not a sound 7z archive ({type(error).__name__})") from error
