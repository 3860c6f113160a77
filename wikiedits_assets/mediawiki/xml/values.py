"""Numbers and times from an XML dump, a column at a time, or one by one if any is unusual."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.compute as pc

from wikiedits_assets.lakehouse.schema import BIGINT, TIMESTAMP
from wikiedits_assets.mediawiki.xml.tree import Elements, Tree

_ZONED = pa.timestamp("us", "UTC")


def numbers(
    tree: Tree, elements: Elements, kind: pa.DataType = BIGINT, attribute: str | None = None
) -> pa.Array:
    def number(digits: str) -> int | None:
        if not digits.strip():
            return None
        if int(digits).bit_length() >= kind.bit_width:
            raise OverflowError
        return int(digits)

    cells = tree.attribute(elements, attribute) if attribute else tree.text(elements)
    with suppress(pa.ArrowInvalid):
        if pc.all(pc.ascii_is_decimal(cells), min_count=0).as_py():  # Arrow would read 0x10 too.
            return cells.cast(kind)
    return _one_by_one(tree, elements, cells, number, kind, "{} in <{}> is no usable number")


def times(tree: Tree, elements: Elements) -> pa.Array:
    def time(text: str) -> datetime:
        parsed = datetime.fromisoformat(text.strip())
        return parsed.astimezone(UTC) if parsed.tzinfo else parsed

    cells = tree.text(elements)
    with suppress(pa.ArrowInvalid):
        if pc.all(pc.starts_with(cells, "2"), min_count=0).as_py():  # Arrow has a year 0.
            return cells.cast(_ZONED).cast(TIMESTAMP)
    return _one_by_one(tree, elements, cells, time, TIMESTAMP, "{} is not a time")


def _one_by_one(
    tree: Tree,
    elements: Elements,
    cells: pa.StringArray,
    convert: Callable[[str], object],
    kind: pa.DataType,
    refusal: str,
) -> pa.Array:
    values = []
    for element, cell in zip(elements.tolist(), cells.to_pylist(), strict=True):
        try:
            values.append(None if cell is None else convert(cell))
        except (ValueError, OverflowError):
            raise tree.error(element, refusal.format(repr(cell[:40]), tree.name(element))) from None
    return pa.array(values, kind)
