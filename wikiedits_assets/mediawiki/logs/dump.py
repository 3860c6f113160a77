"""Reads a pages-logging dump."""

from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path

import phpserialize
import pyarrow as pa
from lxml import etree

from resources.action_api import Json
from resources.errors import UserError
from wikiedits_assets.mediawiki.logs.items import LogItem, as_arrow
from wikiedits_assets.mediawiki.packing.signatures import XML_ROOT
from wikiedits_assets.mediawiki.packing.unpack import text_blocks
from wikiedits_assets.mediawiki.titles import Titles
from wikiedits_assets.times import parsed_time


def read_log_dump(path: Path, titles: Titles) -> Iterator[pa.Table]:
    parser = etree.XMLPullParser(
        ["end"], tag="{*}logitem", encoding="utf-8", resolve_entities=False, remove_comments=True
    )
    try:
        with closing(text_blocks(path)) as blocks:
            start = next(blocks, b"")
            # PHP may have printed notices before the dump and after it.
            root = XML_ROOT.search(start)
            for block in chain([start[root.start() if root else 0 :]], blocks):
                xml, end, _ = block.partition(b"</mediawiki>")
                parser.feed(xml + end)
                yield as_arrow(_item(path, found, titles) for _, found in parser.read_events())
        parser.close()
    except etree.XMLSyntaxError as error:
        raise UserError(f"{path}: the XML is cut off or broken ({error.msg}).") from None


def _item(path: Path, element: etree._Element, titles: Titles) -> LogItem:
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
        raise UserError(
            f"{path}, line {element.sourceline:,}: a log item has no usable id or time."
        ) from None
    if target := item.parameter("target" if item.type == "move" else "dest", 0):
        item.target = titles.split(str(target))
    element.clear()
    while (earlier := element.getprevious()) is not None:
        earlier.getparent().remove(earlier)  # type: ignore[union-attr]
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
