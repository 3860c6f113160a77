"""Reads a pages-logging dump."""

from collections.abc import Iterator
from pathlib import Path

import phpserialize
import pyarrow as pa
from lxml import etree

from resources.action_api import Json
from resources.errors import UserError
from wikiedits_assets.mediawiki.logs.items import LogItem, as_arrow
from wikiedits_assets.mediawiki.titles import Titles
from wikiedits_assets.mediawiki.xml.chunks import Chunk, chunks, read_header
from wikiedits_assets.mediawiki.xml.repairs import parse_leniently
from wikiedits_assets.times import parsed_time


def read_log_dump(path: Path, titles: Titles) -> Iterator[pa.Table]:
    for chunk in chunks(path, read_header(path)):
        elements = parse_leniently(chunk).iter("{*}logitem")
        yield as_arrow(_item(chunk, element, titles) for element in elements)


def _item(chunk: Chunk, element: etree._Element, titles: Titles) -> LogItem:
    children = _children(element)
    if "contributor" in children:
        children |= _children(children["contributor"], "contributor/")
    text = {name: child.text for name, child in children.items()}.get
    title, parameters = text("logtitle"), _parameters(text("params") or "")
    is_comment_hidden = "comment" in children and "deleted" in children["comment"].attrib
    try:
        item = LogItem(
            id=_number(text("id") or ""),
            time=parsed_time((text("timestamp") or "").strip()),
            type=text("type") or "",
            action=text("action") or "",
            actor_id=_number(user_id) if (user_id := text("contributor/id")) else None,
            actor_text=text("contributor/username") or text("contributor/ip"),
            comment=None if is_comment_hidden else text("comment") or "",
            title=titles.split(title) if title else None,
            parameters=parameters,
        )
    except (ValueError, UserError):
        raise chunk.error(element.sourceline, "a log item has no usable id or time") from None
    if target := item.parameter("target" if item.type == "move" else "dest", 0):
        item.target = titles.split(str(target))
    return item


def _children(element: etree._Element, prefix: str = "") -> dict[str, etree._Element]:
    return {prefix + str(child.tag).rpartition("}")[2]: child for child in element}


def _number(digits: str) -> int:
    if (number := int(digits)).bit_length() > 63:
        raise ValueError(digits)
    return number


def _parameters(text: str) -> Json:
    """A PHP array with keys such as `4::target` or, in old items, a value on each line."""
    if text.startswith("a:"):
        try:
            array = phpserialize.loads(text.encode(), decode_strings=True, errors="replace")
            return {str(key).rpartition(":")[2]: value for key, value in array.items()}
        except (ValueError, TypeError, RecursionError):
            return {}
    return {str(position): line for position, line in enumerate(text.split("\n"))} if text else {}
