"""The files in a zip, tar or 7z archive, and which of them is the dump."""

import io
import os
import tarfile
import zipfile
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from resources.errors import UserError
from wikiedits_assets.mediawiki.packing.signatures import Format, is_aside, is_named_like_a_dump
from wikiedits_assets.notices import counted, notices

Opener = Callable[[], AbstractContextManager[IO[bytes]]]
Members = Generator[tuple[str, Opener], None, None]
"""A member can be opened only until the next is taken."""


class NoDumpError(UserError):
    pass


def dump_among(path: Path, members: Members, format_of: Callable[[Opener], Format | None]) -> str:
    """By content. Of an archive with many files, only those named like a dump are looked into."""
    formats: dict[str, Format | None] = {}
    names = []
    for name, opener in members:
        names.append(name)
        member = PurePosixPath(name)
        if not is_aside(member) and (len(formats) < 10 or is_named_like_a_dump(member)):
            formats[name] = format_of(opener)
    dumps = _with_format(formats, "xml", "tsv") or _with_format(formats, "log")
    if len(dumps) > 1:
        raise UserError(
            f"{path} holds {len(dumps)} files that are dumps, such as {dumps[0]!r} and "
            f"{dumps[1]!r}. Unpack it, and load the folder or those that you want."
        )
    if not dumps and len(formats) != 1:  # A file that is alone may be a recording.
        raise NoDumpError(f"{path} is an archive with no dump in it.")
    (chosen,) = dumps or formats
    mention_passed_over(path, [name for name in names if name != chosen])
    return chosen


def mention_passed_over(place: Path, names: list[str]) -> None:
    if names:
        some = ", ".join(map(repr, names[:3])) + ", …" * (len(names) > 3)
        notices.info(f"Passed over {counted(len(names), 'other file')} in {place}: {some}")


def _with_format(formats: Mapping[str, Format | None], *wanted: Format) -> list[str]:
    return [name for name, found in formats.items() if found in wanted]


def zip_members(path: Path) -> Members:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if member.flag_bits & 1:
                raise UserError(f"{path} needs a password. Unpack it first.")
            if not member.is_dir():
                yield member.filename, partial(archive.open, member)


def tar_members(stream: io.BufferedReader) -> Members:
    with tarfile.open(fileobj=stream, mode="r|", bufsize=2**16) as archive:
        for member in archive:
            if member.isfile() and (file := archive.extractfile(member)):
                yield member.name, partial(_itself, file)
    while stream.read(2**20):  # The packing's checksum comes after the archive's end.
        pass


def _itself(file: IO[bytes]) -> IO[bytes]:
    return file


def seven_zip_members(path: Path) -> Members:
    from wikiedits_assets.mediawiki.packing import seven_zip  # Slow to import, and seldom used.

    @contextmanager
    def opened(name: str) -> Generator[IO[bytes], None, None]:
        """py7zr can only push, so a thread extracts into a pipe."""
        reading, writing = os.pipe()
        with ThreadPoolExecutor(1) as thread, os.fdopen(reading, "rb") as pipe:
            extraction = thread.submit(seven_zip.extract, path, name, os.fdopen(writing, "wb"))
            yield pipe
            if not pipe.read(1):
                extraction.result()

    for name in seven_zip.names_in(path):
        yield name, partial(opened, name)
