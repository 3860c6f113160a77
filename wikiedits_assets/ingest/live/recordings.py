"""Reads recorded events, as server-sent events or JSON in any layout, packed or not."""

import re
from collections.abc import Generator, Iterator
from contextlib import closing
from datetime import datetime
from io import BytesIO
from itertools import chain, islice
from pathlib import Path

from sseclient import SSEClient

from resources.errors import UserError
from wikiedits_assets.mediawiki.events.json_documents import as_json_lines, is_json_document
from wikiedits_assets.mediawiki.events.reader import decode_lines, why_broken
from wikiedits_assets.mediawiki.packing.unpack import text_blocks
from wikiedits_assets.parallel import in_processes
from wikiedits_assets.tables.edit_events.batch import EventBatch

MAX_EVENT_BYTES = 8 * 2**20
_BATCH_BYTES = 20 * 2**20
_DECODERS = 2
"""More would only wait for the commits."""


def recorded_batches(path: Path) -> Iterator[EventBatch]:
    """The watermark is the events' own, and is shared by the wikis of one recording."""
    wikis, start = set[str](), datetime.max
    for batch in _batches(path):
        batch.drop_odd_dates()
        if rows := batch.rows():
            first, last = batch.span()
            wikis, start = wikis | {*rows["wiki_db"].unique().to_pylist()}, min(start, first)
            batch.covered = dict.fromkeys(wikis, (start, last))
        yield batch
    if not wikis:
        raise UserError(f"{path} holds no readable page_change or recentchange event.{_why(path)}")


def _why(path: Path) -> str:
    with closing(_json_lines(path)) as blocks:
        first = next(blocks, b"").lstrip().partition(b"\n")[0]
    cause = first and why_broken(first)
    return f" Each must be a JSON object. The first: {cause}." if cause else ""


def _batches(path: Path) -> Iterator[EventBatch]:
    batch = EventBatch()
    for rows, skipped in in_processes(decode_lines, _json_lines(path), _DECODERS):
        if sum(table.get_total_buffer_size() for table in batch.packed) >= _BATCH_BYTES:
            yield batch
            batch = EventBatch()
        batch.add(EventBatch(packed=[rows], skipped=skipped))
    yield batch


def _json_lines(path: Path) -> Generator[bytes, None, None]:
    """In blocks of whole lines."""
    with closing(text_blocks(path)) as pieces:
        first = next(pieces)
        if is_json_document(first):
            yield from as_json_lines(path, chain([first], pieces), MAX_EVENT_BYTES)
            return
        blocks = _whole_lines(path, chain([first], pieces))
        if not re.search(rb"(^|[\r\n])data:", first[: 2**16]):
            yield from blocks
            return
        frames = SSEClient(_framed(line) for block in blocks for line in BytesIO(block)).events()
        while batch := [frame.data.replace("\n", " ") for frame in islice(frames, 2000)]:
            yield "\n".join(batch).encode()


def _framed(line: bytes) -> bytes:
    """`grep ^data:` leaves out the blank line that ends a frame."""
    return line + b"\n" if re.fullmatch(rb"data: ?\{.*\}\s*", line) else line


def _whole_lines(path: Path, blocks: Iterator[bytes]) -> Iterator[bytes]:
    held = b""
    for block in blocks:
        block = block if b"\n" in block else block.replace(b"\r", b"\n")
        cut = block.find(b"\n") + 1
        # Any other line lies within one block, and so within the limit.
        if len(held) - held.rfind(b"\n") + (cut - 1 if cut else len(block)) > MAX_EVENT_BYTES + 1:
            raise UserError(f"{path} has a line over the limit of {MAX_EVENT_BYTES // 2**20} MiB.")
        if held and cut:
            yield held + block[:cut]
            held, block = b"", block[cut:]
        held += block
    yield held + b"\n"
