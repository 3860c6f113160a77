"""Mends the faults of real dumps that lose nothing, and finds the line of those that do."""

import re
from contextlib import suppress
from dataclasses import replace

from lxml import etree

from resources.errors import UserError
from wikiedits_assets.mediawiki.xml.chunks import Chunk
from wikiedits_assets.notices import notices

_OPAQUE = rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)"
_PAGE_OR_REVISION = re.compile(
    _OPAQUE + rb"|<(/?(?:page|revision))(?:\s[^<>]*)?(?<!/)>(?:\s*<title>([^<]*))?", re.DOTALL
)
_SURROGATE_PAIR = re.compile(
    _OPAQUE
    + rb"|&#(x[Dd][89ABab][0-9A-Fa-f]{2}|5[56]\d{3});&#(x[Dd][C-Fc-f][0-9A-Fa-f]{2}|5[67]\d{3});"
    + rb"|(\xed[\xa0-\xaf][\x80-\xbf]\xed[\xb0-\xbf][\x80-\xbf])",
    re.DOTALL,
)


def parse_leniently(chunk: Chunk) -> etree._Element:
    """Parses a chunk, and mends it first if lxml refuses it. Lines keep their numbers."""
    with suppress(UserError):
        return chunk.parse()
    return replace(chunk, xml=_SURROGATE_PAIR.sub(_joined, _with_pages_closed(chunk))).parse()


def _joined(match: re.Match[bytes]) -> bytes:
    """Programs that count in UTF-16 write a character beyond U+FFFF as two halves."""
    if match[3]:
        halves = match[3].decode(errors="surrogatepass")
    elif match[1]:
        numbers = (int(n[1:], 16) if n.startswith(b"x") else int(n) for n in match.group(1, 2))
        halves = "".join(map(chr, numbers))
    else:
        return match[0]
    try:
        return halves.encode("utf-16", "surrogatepass").decode("utf-16").encode()
    except UnicodeError:
        return match[0]


def _with_pages_closed(chunk: Chunk) -> bytes:
    """A dump that was interrupted and resumed leaves a page open, and begins it again."""
    xml, title, is_in_page, is_in_revision = chunk.xml, None, False, False
    resumptions = []
    for tag in _PAGE_OR_REVISION.finditer(xml):
        if tag[1] in (b"page", b"revision") and is_in_revision:
            cause = f"a revision is cut off, and a <{tag[1].decode()}> is opened inside it"
            raise chunk.error(_line(xml, tag.start()), cause)
        if tag[1] == b"page":
            if is_in_page and (title is None or tag[2] != title):
                cause = "a <page> is opened inside a <page>, which may be cut off"
                raise chunk.error(_line(xml, tag.start()), cause)
            resumptions += [tag.start()] * is_in_page
            title, is_in_page = tag[2], True
        elif tag[1]:
            is_in_page, is_in_revision = is_in_page and tag[1] != b"/page", tag[1] == b"revision"
    if resumptions:
        notices.warning(
            f"{chunk.place(_line(xml, resumptions[0]))}: a page is left open and begun again, "
            "as when a dump is resumed. Each of its revisions is loaded once."
        )
    spans = zip([0, *resumptions], [*resumptions, None], strict=True)
    return b"</page>".join(xml[start:end] for start, end in spans)


def _line(xml: bytes, position: int) -> int:
    return 1 + xml.count(b"\n", 0, position)
