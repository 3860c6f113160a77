"""Streams a file's text as UTF-8, however it is packed, and never mistakes a part for the whole."""

import bz2
import codecs
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np
from backports import zstd

from resources.errors import UserError
from resources.files import version_of
from wikiedits_assets.mediawiki.packing import archives
from wikiedits_assets.mediawiki.packing.bzip2 import BLOCK_BYTES, Blocks, bzip2_blocks, is_bzip2
from wikiedits_assets.mediawiki.packing.signatures import START_BYTES, Format, format_starting_with
from wikiedits_assets.progress import open_with_progress, progress

Decompressor = bz2.BZ2Decompressor | lzma.LZMADecompressor | zstd.ZstdDecompressor


class DamagedFileError(UserError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(f"{path} is cut off or corrupt: {cause}")
        self.path, self.cause = path, str(cause)

    def __reduce__(self) -> tuple[object, ...]:
        return DamagedFileError, (self.path, self.cause)


def text_blocks(path: Path) -> Blocks:
    """Blocks of any size up to BLOCK_BYTES, less a byte-order mark. Of an archive, its dump."""
    try:
        with closing(_content(path)) as blocks, progress(path.name, {path: path.stat().st_size}):
            yield from _as_utf8(blocks)
    except (PermissionError, FileNotFoundError) as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except NotImplementedError as error:
        raise UserError(f"Cannot unpack {path}: {error}. Unpack it first.") from error
    except (
        *(OSError, EOFError, ValueError, RuntimeError),
        *(zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile, tarfile.TarError),
    ) as error:
        raise DamagedFileError(path, str(error).strip() or type(error).__name__) from error


def text_start(path: Path) -> bytes:
    """At least START_BYTES, if the file has as many."""
    with closing(text_blocks(path)) as blocks:
        return _peek(blocks, START_BYTES)[0]


def count_line_feeds(text: bytes) -> int:
    """Four times as fast as `bytes.count`, and other threads run meanwhile."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))


def _peek(blocks: Iterator[bytes], size: int) -> tuple[bytes, Iterator[bytes]]:
    """At least `size` bytes of the start, and all the blocks again."""
    taken, length = [], 0
    while length < size and (block := next(blocks, None)) is not None:
        taken.append(block)
        length += len(block)
    return b"".join(taken), chain(taken, blocks)


def _as_utf8(blocks: Iterator[bytes]) -> Iterator[bytes]:
    first = next(blocks, b"")
    if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # As PowerShell saves text.
        return (text.encode() for text in codecs.iterdecode(chain([first], blocks), "utf-16"))
    return chain([first.removeprefix(codecs.BOM_UTF8)], blocks)


def _content(path: Path) -> Blocks:
    with closing(_unpacked_file(path)) as unpacked:
        start, blocks = _peek(unpacked, tarfile.BLOCKSIZE)
        if not (list_members := _archive_starting_with(start)):
            yield from blocks
            return
    wanted = _dump_in(path, list_members, version_of(path))
    with closing(list_members(path)) as members:
        opener = next(opener for name, opener in members if name == wanted)
        with opener() as member:
            yield from _unpacked(_plain(member))


@lru_cache(maxsize=256)
def _dump_in(path: Path, list_members: Callable[[Path], archives.Members], _version: object) -> str:
    """Remembered, since a tar archive must be read to its end to be listed."""
    with closing(list_members(path)) as members:
        return archives.dump_among(path, members, _format_of_member)


def _format_of_member(opener: archives.Opener) -> Format | None:
    with opener() as member, closing(_unpacked(_plain(member))) as blocks:
        return format_starting_with(_peek(_as_utf8(blocks), START_BYTES)[0])


def _tar_members(path: Path) -> archives.Members:
    with closing(_unpacked_file(path)) as blocks:
        yield from archives.tar_members(io.BufferedReader(_BlockStream(blocks)))


def _archive_starting_with(start: bytes) -> Callable[[Path], archives.Members] | None:
    if start.startswith(b"7z\xbc\xaf\x27\x1c"):
        return archives.seven_zip_members
    if start.startswith(b"PK\x03\x04"):
        return archives.zip_members
    return _tar_members if start[257:265] in (b"ustar\x0000", b"ustar  \0") else None


def _unpacked_file(path: Path) -> Blocks:
    if is_bzip2(path):
        yield from bzip2_blocks(path)
        return
    with open_with_progress(path) as file:
        yield from _unpacked(_plain(file))


def _unpacked(packed: Iterator[bytes]) -> Blocks:
    """By the first bytes, since a renamed file may have any suffix."""
    start, blocks = _peek(packed, 6)
    if start.startswith(b"\x1f\x8b"):
        with gzip.open(_BlockStream(blocks)) as unpacked:
            yield from iter(partial(unpacked.read, BLOCK_BYTES), b"")
    elif start.startswith(b"BZh"):
        yield from _streams(bz2.BZ2Decompressor, blocks)
    elif start.startswith((b"\xfd7zXZ\x00", b"\x5d\x00\x00")):
        yield from _streams(lzma.LZMADecompressor, blocks)
    elif start.startswith(b"\x28\xb5\x2f\xfd"):
        yield from _streams(_long_window_zstd, blocks)
    else:
        yield from blocks


class _BlockStream(io.RawIOBase):
    """Blocks, for a library that wants a file."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._block = blocks, io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not (size := self._block.readinto(buffer)):
            self._block = io.BytesIO(next(self._blocks, b""))
        return size or self._block.readinto(buffer)


def _plain(file: IO[bytes]) -> Blocks:
    while block := file.read(BLOCK_BYTES):
        yield block


def _long_window_zstd() -> zstd.ZstdDecompressor:
    """WikiTeam packs its dumps with --long=31."""
    return zstd.ZstdDecompressor(options={zstd.DecompressionParameter.window_log_max: 31})


def _streams(new_decompressor: Callable[[], Decompressor], blocks: Iterator[bytes]) -> Blocks:
    """Not `lzma.open`, which takes a damaged later stream for padding and drops it."""
    packed = next(blocks, b"")
    while packed:
        decompressor = new_decompressor()
        while not decompressor.eof:
            if decompressor.needs_input and not (packed := packed or next(blocks, b"")):
                raise EOFError("the packed data ends early")
            if block := decompressor.decompress(packed, BLOCK_BYTES):
                yield block
            packed = b""
        packed = decompressor.unused_data or next(blocks, b"")
