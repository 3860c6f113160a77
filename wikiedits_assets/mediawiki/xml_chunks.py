"""Cuts an XML dump, between revisions, into documents that can be parsed side by side."""

import re
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from urllib.parse import urlsplit

from lxml import etree

from resources.errors import UserError
from wikiedits_assets.mediawiki.origin import Origin
from wikiedits_assets.mediawiki.unpack import text_blocks

MAX_REVISION_BYTES = 256 * 2**20
MAX_HEADER_BYTES = 2**20

_END_OF_REVISION = b"</revision>"
_END_OF_HEADER = re.compile(rb"<(page|logitem)[\s>]|</mediawiki>")
_PAGE_OPENING = re.compile(rb"<page[\s>].*?(?=<revision[\s>])", re.DOTALL)
_MAY_BE_OPAQUE = re.compile(rb"<!")  # Many times faster than looking for either.
_OPAQUE = ((b"<![CDATA[", b"]]>"), (b"<!--", b"-->"))


@dataclass(frozen=True)
class Header:
    origin: Origin
    namespaces: dict[str, int]
    marks_redirects: bool
    size: int


@dataclass(frozen=True)
class Chunk:
    path: Path
    xml: bytes
    first_line: int

    def parse(self) -> etree._Element:
        parser = etree.XMLParser(
            encoding="utf-8",
            huge_tree=True,
            resolve_entities=False,
            collect_ids=False,
            remove_comments=True,
            remove_pis=True,
        )
        try:
            return etree.fromstring(self.xml, parser)
        except etree.XMLSyntaxError as error:
            # The library's own line numbers count from the chunk's start.
            cause = re.sub(r",? line \d+(, column \d+)?", "", error.msg).strip()
            raise self.error(error.lineno, f"the XML is cut off or broken ({cause})") from None

    def error(self, line: int | None, cause: str) -> UserError:
        return UserError(f"{self.path}, line {self.first_line + (line or 1) - 1:,}: {cause}.")


def read_header(path: Path) -> Header:
    start = b""
    with closing(text_blocks(path)) as blocks:
        for block in blocks:
            if len(start := start + block) > MAX_HEADER_BYTES:
                break
    end = _END_OF_HEADER.search(start)
    text = start[: end.start() if end else MAX_HEADER_BYTES]
    if b"<!DOCTYPE" in text or b"<!ENTITY" in text:
        raise UserError(f"{path} has a DTD or an entity declaration, as no MediaWiki dump does.")
    if b"<mediawiki" not in text:
        raise UserError(f"{path} is XML, but not a MediaWiki dump.")
    if not end:
        raise UserError(f"{path} is cut off or broken: no page follows its header.")
    if end[1] == b"logitem":
        raise UserError(f"{path} is a log dump, and holds no pages. Use pages-meta-history.")
    stripped = text.lstrip()
    first_line = 1 + text.count(b"\n") - stripped.count(b"\n")
    root = Chunk(path, stripped + b"</mediawiki>", first_line).parse()
    return Header(
        origin=Origin(
            database=root.findtext("{*}siteinfo/{*}dbname") or None,
            host=urlsplit(root.findtext("{*}siteinfo/{*}base", "").replace("[", "")).hostname,
            title=root.findtext("{*}siteinfo/{*}sitename") or None,
        ),
        namespaces={
            namespace.text.replace(" ", "_"): int(key)
            for namespace in root.iter("{*}namespace")
            if namespace.text and (key := namespace.get("key", "")).isdecimal()
        },
        marks_redirects=root.get("version") not in ("0.1", "0.2", "0.3"),
        size=end.start(),
    )


def chunks(path: Path, header: Header) -> Generator[Chunk, None, None]:
    """A page that a cut falls in is closed there, and opened again with its title and id."""
    with closing(text_blocks(path)) as blocks:
        start = b""
        while len(start) < header.size:
            start += next(blocks)
        line = 1 + start.count(b"\n", 0, header.size)
        held: list[bytes | memoryview] = [b"<mediawiki>"]
        for block in chain([start[header.size :]], blocks):
            if (found := block.rfind(_END_OF_REVISION)) >= 0:
                cut = found + len(_END_OF_REVISION)
                xml = b"".join([*held, memoryview(block)[:cut], b"</page></mediawiki>"])
                if not _is_opaque(xml, len(xml)):
                    yield Chunk(path, xml, line)
                    reopening = b"<mediawiki>" + _last_page_opening(xml)
                    line += xml.count(b"\n") - reopening.count(b"\n")
                    held, block = [reopening], block[cut:]
            held.append(block)
            if sum(map(len, held)) > MAX_REVISION_BYTES:
                raise UserError(
                    f"{path}, after line {line:,}: a revision is over the limit of "
                    f"{MAX_REVISION_BYTES // 2**20} MiB of XML."
                )
        yield Chunk(path, b"".join(held), line)


def _last_page_opening(xml: bytes) -> bytes:
    position = len(xml)
    while (position := xml.rfind(b"<page", 0, position)) >= 0:
        if (opening := _PAGE_OPENING.match(xml, position)) and not _is_opaque(xml, position):
            return opening[0]
    return b""


def _is_opaque(xml: bytes, position: int) -> bool:
    """Only in CDATA or a comment can what looks like a tag be none."""
    return bool(_MAY_BE_OPAQUE.search(xml, 0, position)) and any(
        (opened := xml.rfind(start, 0, position)) >= 0 and xml.find(end, opened, position) < 0
        for start, end in _OPAQUE
    )
