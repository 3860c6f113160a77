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
from wikiedits_assets.events.haul import MAX_EVENTS, Haul

MAX_EVENT_BYTES = 8 * 2**20


def recorded_hauls(path: Path) -> Iterator[Haul]:
    """The clock is the events' own, and is shared by the wikis of one recording."""
    wikis, start = set[str](), datetime.max
    for haul in one_ahead(_hauls(path)):
        haul.drop_impossible_dates()
        haul.drop_stray_dates()
        wikis |= {event.wiki_db for event in haul.events}
        if haul.events:
            start = min(start, haul.span()[0])
            haul.covered = dict.fromkeys(wikis, (start, haul.span()[1]))
        yield haul
    if not wikis:
        raise UserError(f"{path} holds no readable page_change or recentchange event.")


def _hauls(path: Path) -> Iterator[Haul]:
    haul = Haul()
    for message in _messages(path):
        if len(haul.events) >= MAX_EVENTS:
            yield haul
            haul = Haul()
        haul.events += decode(message, haul.skipped)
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
