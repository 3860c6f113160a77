"""Reads the chunks of an XML dump as Arrow tables, with one row per revision."""

from datetime import UTC, datetime
from functools import reduce
from typing import Any, NamedTuple

import pyarrow as pa
from lxml.etree import _Element as Element

from wikiedits_assets.lakehouse.parquet import write_parquet
from wikiedits_assets.lakehouse.schema import BIGINT, BOOLEAN, INT, STRING, TIMESTAMP
from wikiedits_assets.lakehouse.storage import Storage
from wikiedits_assets.mediawiki.sha1 import sha1_of
from wikiedits_assets.mediawiki.xml_chunks import Chunk, Header

TEXT_ROW_GROUP_BYTES = 8 * 2**20

SLOT = pa.struct(
    {
        "content_body": STRING,
        "content_format": STRING,
        "content_model": STRING,
        "content_sha1": STRING,
        "content_size": BIGINT,
        "origin_rev_id": BIGINT,
    }
)
SLOTS = pa.map_(STRING, SLOT)
_PAGE = pa.struct(
    {
        "page_id": BIGINT,
        "page_namespace_id": INT,
        "page_title": STRING,
        "page_is_redirect": BOOLEAN,
        "page_redirect_target": STRING,
    }
)
_REVISION = pa.struct(
    {
        "user_id": BIGINT,
        "user_text": STRING,
        "user_is_anonymous": BOOLEAN,
        "user_is_visible": BOOLEAN,
        "revision_id": BIGINT,
        "revision_parent_id": BIGINT,
        "revision_dt": TIMESTAMP,
        "revision_is_minor_edit": BOOLEAN,
        "revision_comment": STRING,
        "revision_comment_is_visible": BOOLEAN,
        "revision_sha1": STRING,
        "revision_size": BIGINT,
        "revision_content_is_visible": BOOLEAN,
        "revision_has_text": BOOLEAN,
        "revision_content_model": STRING,
        "revision_content_format": STRING,
        "revision_content_slots": SLOTS,
    }
)
REVISIONS = pa.schema([*_PAGE, *_REVISION])

Row = tuple[Any, ...]


class _MalformedError(Exception):
    def __init__(self, element: Element, cause: str) -> None:
        self.line, self.cause = element.sourceline, cause


class _Slot(NamedTuple):
    body: bytes | None
    format: str | None
    model: str | None
    sha1: str | None
    size: int | None
    origin: int | None


def read_chunk(header: Header, chunk: Chunk) -> pa.Table:
    pages, page_of_revision, revisions = [], [], []
    try:
        for number, element in enumerate(chunk.parse().iterchildren("page", "revision")):
            if element.tag == "revision":
                raise _MalformedError(element, "a <revision> stands outside any <page>")
            for inner in element.iterdescendants("page"):
                raise _MalformedError(inner, "a <page> is opened inside a <page>")
            pages.append(_page(header, element))
            for revision in element.iterchildren("revision"):
                revisions.append(_revision(revision))
                page_of_revision.append(number)
    except _MalformedError as error:
        raise chunk.error(error.line, error.cause) from None
    page_columns = pa.array(pages, _PAGE).take(pa.array(page_of_revision, INT)).flatten()
    return pa.table([*page_columns, *pa.array(revisions, _REVISION).flatten()], schema=REVISIONS)


def write_chunks(storage: Storage, header: Header, job: tuple[str, list[Chunk]]) -> None:
    """A worker's whole task, kept here so that a worker has little to import."""
    stem, chunks = job
    write_parquet(
        (read_chunk(header, chunk) for chunk in chunks),
        storage,
        stem,
        row_group_bytes=TEXT_ROW_GROUP_BYTES,
        row_groups_per_file=len(chunks),
        repetitive=("page_title", "user_text", "revision_content_model"),
        with_bounds=("page_id", "revision_id"),
    )


def _page(header: Header, page: Element) -> Row:
    parts = {part.tag: part for part in page.iterchildren("title", "ns", "id", "redirect")}
    title, page_id = _text(parts.get("title")), _number(parts.get("id"))
    if not title or page_id is None:
        raise _MalformedError(page, "a page lacks its <title> or <id>")
    title = title.replace(" ", "_")
    if (namespace := _number(parts.get("ns"), bits=31)) is None:
        prefix, colon, _ = title.partition(":")
        namespace = header.namespaces.get(prefix, 0) if colon else 0
    if (redirect := parts.get("redirect")) is None:
        return page_id, namespace, title, False if header.marks_redirects else None, None
    return page_id, namespace, title, True, redirect.get("title", "").replace(" ", "_") or None


def _revision(revision: Element) -> Row:
    parts = {part.tag: part for part in revision}
    if (revision_id := _number(parts.get("id"))) is None:
        raise _MalformedError(revision, "a revision lacks its <id>")
    comment, text = parts.get("comment"), parts.get("text")
    comment_is_visible, text_is_visible = _is_visible(comment), _is_visible(text)
    sha1 = _text(parts.get("sha1")) if text_is_visible else None
    if "content" in parts:
        slots = {"main": _slot(parts, text_is_visible)}
        for content in revision.iterchildren("content"):
            inner = {part.tag: part for part in content}
            if not (role := _text(inner.get("role"))):
                raise _MalformedError(content, "a <content> lacks its <role>")
            slots[role] = _slot(inner, text_is_visible)
        sizes = [slot.size for slot in slots.values() if slot.size is not None]
        size = sum(sizes) if len(sizes) == len(slots) else None
        main, sha1 = slots["main"], sha1 or _combined_sha1(slots)
    else:
        main = _slot(parts, text_is_visible, sha1)
        slots, size, sha1 = {"main": main}, main.size, sha1 or main.sha1
    return (
        *_contributor(parts.get("contributor")),
        revision_id,
        _number(parts.get("parentid")),
        _time(parts.get("timestamp")),
        "minor" in parts,
        (_text(comment) or "") if comment_is_visible else None,
        comment_is_visible,
        sha1,
        size,
        text_is_visible,
        main.body is not None,
        main.model,
        main.format,
        list(slots.items()),
    )


def _contributor(contributor: Element | None) -> Row:
    if contributor is None or not _is_visible(contributor):
        return None, None, None, contributor is None
    parts = {part.tag: part for part in contributor}
    if "ip" in parts:
        return None, _text(parts["ip"]), True, True
    return _number(parts.get("id")), _text(parts.get("username")), False if parts else None, True


def _slot(parts: dict[Any, Element], is_visible: bool, sha1: str | None = None) -> _Slot:
    body = size = None
    if (text := parts.get("text")) is not None:
        size = _whole_number(text, text.get("bytes"))
        if is_visible and _is_visible(text):
            sha1 = text.get("sha1") or sha1
            # A stub's empty element stands for text that is kept elsewhere.
            is_empty = size == 0 or (size is None and text.get("id") is None)
            if (characters := _text(text)) or is_empty:
                body = (characters or "").encode()
    if body is not None:
        size = len(body) if size is None else size
        sha1 = sha1 or sha1_of(body)
    return _Slot(
        body,
        _text(parts.get("format")),
        _text(parts.get("model")),
        sha1,
        None if size is None or size < 0 else size,
        _number(parts.get("origin")),
    )


def _combined_sha1(slots: dict[str, _Slot]) -> str | None:
    """As MediaWiki works it out: slot by slot, in the order of their roles."""
    hashes = [sha1 for role in sorted(slots) if (sha1 := slots[role].sha1)]
    if len(hashes) < len(slots):
        return None
    return reduce(lambda so_far, sha1: sha1_of((so_far + sha1).encode()), hashes)


def _is_visible(element: Element | None) -> bool:
    return element is None or element.get("deleted") is None


def _text(element: Element | None) -> str | None:
    if element is None:
        return None
    if len(element):
        raise _MalformedError(element[0], f"<{element.tag!s}> holds markup that should be escaped")
    return element.text


def _number(element: Element | None, bits: int = 63) -> int | None:
    return None if element is None else _whole_number(element, element.text, bits)


def _whole_number(element: Element, digits: str | None, bits: int = 63) -> int | None:
    if not digits or digits.isspace():
        return None
    try:
        if (number := int(digits)).bit_length() <= bits:
            return number
    except ValueError:
        pass
    raise _MalformedError(element, f"{digits[:40]!r} in <{element.tag!s}> is no usable number")


def _time(element: Element | None) -> datetime | None:
    if element is None or not element.text:
        return None
    try:
        time = datetime.fromisoformat(element.text.strip())
        return time.astimezone(UTC) if time.tzinfo else time
    except (ValueError, OverflowError):
        raise _MalformedError(element, f"{element.text[:40]!r} is not a time") from None
