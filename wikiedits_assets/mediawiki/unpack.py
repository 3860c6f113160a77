"""Streams a file's text as UTF-8, however it is packed, and never mistakes a part for the whole."""

import codecs
import gzip
import lzma
import os
import zlib
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import indexed_bzip2
from backports import zstd

from resources.errors import UserError
from wikiedits_assets.notices import byte_progress
from wikiedits_assets.parallel import WORKERS

BLOCK_BYTES = 4 * 2**20
PACKED_SUFFIXES = (".bz2", ".gz", ".7z", ".xz", ".lzma", ".zst")

Blocks = Generator[bytes, None, None]


class DamagedFileError(UserError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(f"{path} is cut off or corrupt: {cause}")
        self.path, self.cause = path, str(cause)

    def __reduce__(self) -> tuple[object, ...]:
        return DamagedFileError, (self.path, self.cause)


@contextmanager
def discarding_damaged_downloads(home: Path) -> Iterator[None]:
    """History has no checksums, so damage shows only on reading. The next build fetches anew."""
    try:
        yield
    except DamagedFileError as error:
        if error.path.is_relative_to(home / "downloads"):
            error.path.unlink(missing_ok=True)
        raise


def text_blocks(path: Path) -> Blocks:
    """Blocks of any size up to BLOCK_BYTES, less a byte-order mark."""
    try:
        with (
            path.open("rb") as file,
            closing(_unpacker(file)(file)) as blocks,
            byte_progress(path.name, total=None) as bar,
        ):
            for block in _as_utf8(blocks):
                bar.update(len(block))
                yield block
    except (PermissionError, FileNotFoundError) as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except (
        *(OSError, EOFError, ValueError, RuntimeError),
        *(zlib.error, lzma.LZMAError, zstd.ZstdError),
    ) as error:
        raise DamagedFileError(path, str(error).strip() or type(error).__name__) from error


def _as_utf8(blocks: Iterator[bytes]) -> Iterator[bytes]:
    first = next(blocks, b"")
    if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # As PowerShell saves text.
        return (text.encode() for text in codecs.iterdecode(chain([first], blocks), "utf-16"))
    return chain([first.removeprefix(codecs.BOM_UTF8)], blocks)


def _unpacker(file: BinaryIO) -> Callable[[BinaryIO], Blocks]:
    """By the first bytes, since a renamed file may have any suffix."""
    start = os.pread(file.fileno(), 6, 0)
    by_signature: dict[bytes, Callable[[BinaryIO], Blocks]] = {
        b"BZh": _bzip2,
        b"\x1f\x8b": _gzip,
        b"7z\xbc\xaf\x27\x1c": _seven_zip,
        b"\xfd7zXZ\x00": partial(_streams, lzma.LZMADecompressor),
        b"\x5d\x00\x00": partial(_streams, lzma.LZMADecompressor),
        b"\x28\xb5\x2f\xfd": partial(_streams, _long_window_zstd),
    }
    return next((read for magic, read in by_signature.items() if start.startswith(magic)), _plain)


def _plain(file: BinaryIO) -> Blocks:
    while block := file.read(BLOCK_BYTES):
        yield block


def _gzip(file: BinaryIO) -> Blocks:
    with gzip.open(file) as unpacked:
        yield from iter(partial(unpacked.read, BLOCK_BYTES), b"")


def _bzip2(file: BinaryIO) -> Blocks:
    with indexed_bzip2.open(file.name, parallelization=max(WORKERS, 2)) as unpacked:
        yield from _plain(unpacked)
        # At a damaged header of a later stream, the library stops as if at the end.
        if unpacked.tell_compressed() != 8 * os.fstat(file.fileno()).st_size:
            raise EOFError("the packed data stops before the file's end")


def _long_window_zstd() -> zstd.ZstdDecompressor:
    """WikiTeam packs its dumps with --long=31."""
    return zstd.ZstdDecompressor(options={zstd.DecompressionParameter.window_log_max: 31})


def _streams(
    new_decompressor: Callable[[], lzma.LZMADecompressor | zstd.ZstdDecompressor], file: BinaryIO
) -> Blocks:
    """Not `lzma.open`, which takes a damaged later stream for padding and drops it."""
    packed = file.read(BLOCK_BYTES)
    while packed:
        decompressor = new_decompressor()
        while not decompressor.eof:
            if decompressor.needs_input and not (packed := packed or file.read(BLOCK_BYTES)):
                raise EOFError("the packed data ends early")
            if block := decompressor.decompress(packed, BLOCK_BYTES):
                yield block
            packed = b""
        packed = decompressor.unused_data or file.read(BLOCK_BYTES)


def _seven_zip(file: BinaryIO) -> Blocks:
    """py7zr can only push, so a thread extracts into a pipe."""
    from wikiedits_assets.mediawiki.seven_zip import (
        extract_dump,  # Slow to import, and seldom used.
    )

    reading, writing = os.pipe()
    with ThreadPoolExecutor(1) as thread, os.fdopen(reading, "rb") as pipe:
        extraction = thread.submit(extract_dump, file, os.fdopen(writing, "wb"))
        yield from _plain(pipe)
        extraction.result()
