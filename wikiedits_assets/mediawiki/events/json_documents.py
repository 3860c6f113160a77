"""Events that are not one to a line: a JSON array, or objects printed over several lines."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from resources.errors import UserError

_START = re.compile(rb"\s*(\[\s*\{|\{\s*\n)")
_BETWEEN = re.compile(r"[\s,\[\]]*", re.ASCII)
_CUT_SHORT = re.compile(r'"(?:[^"\\]|\\.)*+\\?|[\w.+\\"-]*\s*')


def is_json_document(start: bytes) -> bool:
    return bool(_START.match(start))


def as_json_lines(path: Path, blocks: Iterator[bytes], limit: int) -> Iterator[bytes]:
    """In blocks of whole lines. An event that the file's end cuts off is a line too."""
    decoder, held, line = json.JSONDecoder(), "", 1
    for block in chain(filter(None, blocks), [b""]):
        held += block.decode("latin-1")  # Only to find where values end. Bytes stay as they are.
        events, position = [], 0
        while (between := _BETWEEN.match(held, position)) and (start := between.end()) < len(held):
            try:
                position = decoder.raw_decode(held, start)[1]
            except (ValueError, RecursionError) as error:
                at = error.pos if isinstance(error, json.JSONDecodeError) else start
                if not _CUT_SHORT.fullmatch(held, at):
                    line += held.count("\n", 0, at)
                    raise UserError(f"{path}, line {line:,}: the JSON is broken.") from None
                if block:
                    break
                position = len(held)
            events.append(held[start:position].replace("\n", " "))
        line, held = line + held.count("\n", 0, position), held[position:]
        if max(map(len, [held, *events])) > limit:
            raise UserError(f"{path} has an event over the limit of {limit // 2**20} MiB.")
        if events:
            yield "\n".join([*events, ""]).encode("latin-1")
