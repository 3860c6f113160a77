"""What a file's first bytes and its name show of the kind of dump that it is."""

import re
from pathlib import PurePath
from typing import Literal

Format = Literal["tsv", "xml", "log"]

START_BYTES = 2**20
"""How much of a file is looked at. PHP may print many notices before a dump begins."""
XML_ROOT = re.compile(rb"<mediawiki[\s>]")
END_OF_XML_HEADER = re.compile(rb"<(page|logitem)[\s>]|</mediawiki>")

_FLOW_ROOT = re.compile(rb"<mediawiki\s[^>]*/xml/flow-")
"""Flow dumps its discussion boards under the same root, but with no pages."""
_LINE_OF_HISTORY = re.compile(
    rb"""(?:^|\r)(?:[\w".:+ -]{0,64}[\t,;]){0,4}
    (?:\ ?"?(?:revision|page|user)"?[\t,;]\ ?"?[\w-]+"?(?:[\t,;][^\t,;\r\n]*+){20}
    |"?event_entity"?[\t,;])""",
    re.MULTILINE | re.VERBOSE | re.IGNORECASE,
)
_NUMBERED_HEADER = re.compile(rb'[\w"\t,;]*[\t,;]"?[XV]?68"?[\t,;]"?[XV]?69[\w"\t,;]*+\s*')
"""All that pandas or R saves of a history when a filter leaves no rows."""
_DUMP_SUFFIX = re.compile(
    r"\.(?:(?:xml(?:-p\d+p\d+)?|tsv)(?:\.(?:bz2|gz|xz|lzma|zst))?|7z|zip|tar(?:\.\w+)?|t[gx]z)$",
    re.IGNORECASE,
)


def format_starting_with(start: bytes) -> Format | None:
    root = XML_ROOT.search(start)
    line = _LINE_OF_HISTORY.search(start, 0, 2**16)
    if line and (not root or line.start() < root.start()):
        return "tsv"
    if not root:
        return "tsv" if len(start) < 2**10 and _NUMBERED_HEADER.fullmatch(start) else None
    if _FLOW_ROOT.match(start, root.start()):
        return None
    first = END_OF_XML_HEADER.search(start, root.end())
    return "log" if first and first[1] == b"logitem" else "xml"


def is_named_like_a_dump(path: PurePath) -> bool:
    return bool(_DUMP_SUFFIX.search(path.name))


def is_aside(path: PurePath) -> bool:
    """For a path within a folder or archive. WikiTeam's tools keep a wiki's uploads in images/."""
    return any(part.startswith(".") for part in path.parts) or "images" in path.parts[:-1]
