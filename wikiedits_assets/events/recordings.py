"""Reads recorded events, as server-sent events or JSON Lines, packed or not."""

import re
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from itertools import chain
from pathlib import Path

from sseclient import SSEClient

from resources.errors import UserError
from wikiedits_assets.core.parallel import one_ahead
from wikiedits_assets.dumps.unpack import text_blocks
from wikiedits_assets.events.decode import decode
from wikiedits_assets.events.haul import Haul

MAX_EVENT_BYTES = 8 * 2**20
_HAUL_BYTES = 32 * 2**20
_EVENTS_PACKED_AT_ONCE = 2000


def recorded_hauls(path: Path) -> Iterator[Haul]:
    """The clock is the events' own, and is shared by the wikis of one recording."""
    wikis, start = set[str](), datetime.max
    for haul in one_ahead(_hauls(path)):
        haul.drop_odd_dates()
        if rows := haul.rows():
            first, last = haul.span()
            wikis, start = wikis | {*rows["wiki_db"].unique().to_pylist()}, min(start, first)
            haul.covered = dict.fromkeys(wikis, (start, last))
        yield haul
    if not wikis:
        raise UserError(f"{path} holds no readable page_change or recentchange event.")


def _hauls(path: Path) -> Iterator[Haul]:
    haul, size = Haul(), 0
    for message in _messages(path):
        if size >= _HAUL_BYTES:
            yield haul
            haul, size = Haul(), 0
        haul.events += decode(message, haul.skipped)
        if len(haul.events) >= _EVENTS_PACKED_AT_ONCE:
            haul.pack()
            size += haul.packed[-1].get_total_buffer_size()
    yield haul


def _messages(path: Path) -> Iterator[bytes | str]:
    with closing(text_blocks(path)) as blocks:
        first = next(blocks)
        lines = _lines(path, chain([first], blocks))
        if re.search(rb"(^|[\r\n])data:", first[: 2**16]):
            frames = SSEClient(line + b"\n" for line in lines).events()
            yield from (frame.data for frame in frames)
        else:
            yield from (line for line in lines if line and not line.isspace())


def _lines(path: Path, blocks: Iterator[bytes]) -> Iterator[bytes]:
    rest = b""
    for block in blocks:
        lines = block.split(b"\n")
        lines[0] = rest + lines[0]
        if len(rest := lines.pop()) > MAX_EVENT_BYTES:
            raise UserError(f"{path} has a line over the limit of {MAX_EVENT_BYTES // 2**20} MiB.")
        yield from lines
    yield rest
