"""Cuts an XML dump, between revisions or log items, into documents that parse side by side."""

import re
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import numpy as np
from lxml import etree

from resources.errors import UserError
from wikiedits_assets.mediawiki.namespaces import Namespace, namespaces_of_dump
from wikiedits_assets.mediawiki.origin import Origin
from wikiedits_assets.mediawiki.packing.signatures import END_OF_XML_HEADER, START_BYTES, XML_ROOT
from wikiedits_assets.mediawiki.packing.unpack import count_line_feeds, text_blocks, text_start
from wikiedits_assets.mediawiki.site import Site, article_url_of
from wikiedits_assets.mediawiki.titles import Titles, canonical_namespaces
from wikiedits_assets.mediawiki.wikitext.redirects import REDIRECT_WORD
from wikiedits_assets.mediawiki.xml.redirects import words_marked_in, words_saved_beside
from wikiedits_assets.notices import notices

MAX_REVISION_BYTES = 256 * 2**20
CHUNK_BYTES = 8 * 2**20
"""Each chunk costs some milliseconds of Python, and a larger one more in fresh memory."""

_END_OF_DUMP = b"</mediawiki>"
_PROLOG = re.compile(rb"<\?xml.*?(?:\?>|\Z)|<!--.*?(?:-->|\Z)|<br ?/?>|</?b>", re.DOTALL)
_PART_OF_A_DUMP = re.compile(rb"</?(mediawiki|page|revision|logitem)[\s>]")
_WRITTEN_FROM_THE_API = re.compile(rb"<page arvcontinue=|<sha1>[0-9a-f]{40}<")
_PAGE_OPENING = re.compile(rb"<page[\s>].*?(?=<revision[\s>])", re.DOTALL)
_OPAQUE = ((b"<![CDATA[", b"]]>"), (b"<!--", b"-->"))


class Listing(NamedTuple):
    """The namespaces and settings that a dump's header lists."""

    namespaces: list[Namespace]
    site: Site


@dataclass(frozen=True)
class Header:
    origin: Origin
    titles: Titles
    site: Site
    marks_redirects: bool | None
    """None if its version has <redirect>, but no page at its start does."""
    redirect_words: frozenset[str]
    """In lower case."""
    size: int
    is_log: bool

    @property
    def listing(self) -> Listing | None:
        lists_none = self.titles.namespaces == canonical_namespaces(self.origin.title)
        return None if lists_none else Listing(namespaces_of_dump(self.titles), self.site)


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

    def place(self, line: int | None) -> str:
        return f"{self.path}, line {self.first_line + (line or 1) - 1:,}"

    def error(self, line: int | None, cause: str) -> UserError:
        return UserError(f"{self.place(line)}: {cause}.")


def read_header(path: Path) -> Header:
    start = text_start(path)[:START_BYTES]
    if not (opening := XML_ROOT.search(start)):
        raise UserError(f"{path} is not a MediaWiki dump.")
    end = END_OF_XML_HEADER.search(start, opening.start())
    if re.search(rb"<!(DOCTYPE|ENTITY)", start[: end.start() if end else START_BYTES]):
        raise UserError(f"{path} has a DTD or an entity declaration, as no MediaWiki dump does.")
    if not end:
        raise UserError(f"{path} is cut off or broken: no page follows its header.")
    first_line = 1 + start.count(b"\n", 0, opening.start())
    root = Chunk(path, start[opening.start() : end.start()] + _END_OF_DUMP, first_line).parse()
    is_old = root.get("version") in ("0.1", "0.2", "0.3")
    may_mark = not is_old and not _WRITTEN_FROM_THE_API.search(start)
    return Header(
        origin=Origin(
            database=root.findtext("{*}siteinfo/{*}dbname") or None,
            host=urlsplit(root.findtext("{*}siteinfo/{*}base", "").replace("[", "")).hostname,
            title=root.findtext("{*}siteinfo/{*}sitename") or None,
        ),
        titles=(titles := _titles(root)),
        site=Site(
            article_url=article_url_of(root.findtext("{*}siteinfo/{*}base", "")),
            language=root.get("{http://www.w3.org/XML/1998/namespace}lang"),
            case_sensitive=tuple(sorted(titles.case_sensitive)),
        ),
        marks_redirects=may_mark and (b"<redirect" in start or None),
        redirect_words=frozenset(
            {REDIRECT_WORD, *words_saved_beside(path), *words_marked_in(start)}
        ),
        size=end.start(),
        is_log=end[1] == b"logitem",
    )


def _titles(root: etree._Element) -> Titles:
    listed = {
        int(key): namespace
        for namespace in root.iter("{*}namespace")
        if re.fullmatch("-?[0-9]{1,9}", key := namespace.get("key", ""))
    }
    names = {space.text.replace(" ", "_"): key for key, space in listed.items() if space.text}
    case = root.findtext("{*}siteinfo/{*}case")
    return Titles(
        names or canonical_namespaces(root.findtext("{*}siteinfo/{*}sitename")),
        frozenset(key for key in listed if listed[key].get("case", case) == "case-sensitive"),
    )


def chunks(path: Path, header: Header) -> Generator[Chunk, None, None]:
    """A page that a cut falls in is closed there, and opened again with its title and id."""
    what, end_tag, closing_tags = (
        ("log item", b"</logitem>", _END_OF_DUMP)
        if header.is_log
        else ("revision", b"</revision>", b"</page>" + _END_OF_DUMP)
    )
    with closing(text_blocks(path)) as blocks:
        start = b""
        while len(start) < header.size:
            start += next(blocks)
        _mention_stray(path, "before", XML_ROOT.split(start[: header.size], 1)[0])
        line = 1 + start.count(b"\n", 0, header.size)
        held: list[bytes | memoryview] = [b"<mediawiki>"]
        ended = 0  # How many of the held bytes are whole revisions or items.
        for block in chain([start[header.size :]], blocks):
            size = sum(map(len, held))
            if size - ended + _bytes_before(end_tag, block) > MAX_REVISION_BYTES:
                raise UserError(
                    f"{path}, after line {line:,}: a {what} is over the limit of "
                    f"{MAX_REVISION_BYTES // 2**20} MiB of XML."
                )
            found = block.rfind(end_tag)
            cut = found + len(end_tag)
            if found >= 0 and size + cut < CHUNK_BYTES:
                ended = size + cut
            elif found >= 0:
                xml = b"".join([*held, memoryview(block)[:cut], closing_tags])
                is_plain = not _has_comment_or_cdata(xml)
                if is_plain or not _is_opaque(xml, len(xml)):
                    yield Chunk(path, xml, line)
                    reopening = b"<mediawiki>" + _last_page_opening(xml, is_plain)
                    line += count_line_feeds(xml) - reopening.count(b"\n")
                    held, ended, block = [reopening], 0, block[cut:]
            held.append(block)
        rest, end, stray = b"".join(held).rpartition(_END_OF_DUMP)
        if end and not _PART_OF_A_DUMP.search(stray):
            _mention_stray(path, "after", stray)
            stray = b""
        yield Chunk(path, rest + end + stray, line)


def _bytes_before(tag: bytes, block: bytes) -> int:
    return found if (found := block.find(tag)) >= 0 else len(block)


def _mention_stray(path: Path, where: str, text: bytes) -> None:
    """PHP prints its notices to the stream that the dump is written to."""
    if lines := _PROLOG.sub(b"", text).strip().splitlines():
        first = lines[0].decode(errors="replace")[:200]
        notices.warning(f"{path}: passed over stray text {where} the dump: {first!r}")


def _last_page_opening(xml: bytes, is_plain: bool) -> bytes:
    position = len(xml)
    while (position := xml.rfind(b"<page", 0, position)) >= 0:
        opening = _PAGE_OPENING.match(xml, position)
        if opening and (is_plain or not _is_opaque(xml, position)):
            return opening[0]
    return b""


def _has_comment_or_cdata(xml: bytes) -> bool:
    """Comparing pairs of bytes is many times faster than searching for `<!`."""
    pairs = (np.frombuffer(xml, "<u2", (len(xml) - odd) // 2, odd) for odd in (0, 1))
    return any((some == int.from_bytes(b"<!", "little")).any() for some in pairs)


def _is_opaque(xml: bytes, position: int) -> bool:
    """Only in CDATA or a comment can what looks like a tag be none."""
    return any(
        (opened := xml.rfind(start, 0, position)) >= 0 and xml.find(end, opened, position) < 0
        for start, end in _OPAQUE
    )
