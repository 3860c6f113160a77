"""Parses the plain XML that dumps are written in, with array operations and no loop over it.

In such XML `<` and `>` occur only around tags, so their positions cut it into tags and texts.
Everything that XML requires is checked. Whatever else is met, be it broken or only unusual
(CDATA, comments, single quotes, most numeric references), is left to lxml.
"""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wikiedits_assets.mediawiki.xml.tree import ABSENT, Elements, Tree

_MAX_BYTES = 32 * 2**20
"""The arrays can take many times the size of the XML."""
_MAX_DEPTH = 16
_MAX_SHAPES = 200
_NAME = "(?![Xx][Mm][Ll])[A-Za-z][A-Za-z0-9]{0,40}"
_ATTRIBUTE = f"{_NAME}|xml:space|xmlns|xmlns:xsi"
_SHAPE = re.compile(rf'<({_NAME})((?: (?:{_ATTRIBUTE})=")*) ?(/?)>|</({_NAME})>')
_NAMESPACE = r"^http://www\.(mediawiki\.org/xml/export-0\.\d+/|w3\.org/2001/XMLSchema-instance)$"
_REFERENCES = {
    b"&quot;": b'"',
    b"&lt;": b"<",
    b"&gt;": b">",
    b"&amp;": b"&",
    b"&#039;": b"'",
    b"&apos;": b"'",
    b"&#13;": b"\r",
    b"&#10;": b"\n",
    b"&#9;": b"\t",
}

Bytes = NDArray[np.uint8]


class NotPlainError(Exception):
    """The XML may be sound or broken."""


@dataclass(frozen=True)
class _Shape:
    """A tag without its attributes' values. A dump has a few dozen."""

    name: str
    attributes: list[str]
    depth_change: int

    @classmethod
    def of(cls, outline: str) -> "_Shape":
        if not (match := _SHAPE.fullmatch(outline)):
            raise NotPlainError
        if match[4]:
            return cls(match[4], [], -1)
        attributes = match[2].replace('="', "").split()
        _require(len(set(attributes)) == len(attributes))
        return cls(match[1], attributes, 0 if match[3] else 1)


class ScannedTree(Tree):
    def __init__(self, xml: bytes) -> None:
        _require(len(xml) <= _MAX_BYTES)
        self._xml = xml
        if b"\r" in xml:  # XML reads every line break as LF.
            xml = xml.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        _check_characters(xml)
        bounds = _bounds(xml)
        pieces = _strings(bounds, xml)  # A tag, the text after it, a tag, and so on.
        self._pieces = _unescaped(pieces)
        tags = pieces.take(np.arange(0, len(pieces), 2)).dictionary_encode()
        shape_of_distinct = self._read_tags(tags.dictionary)
        distinct_of_tag = tags.indices.to_numpy()
        shape_of_tag = shape_of_distinct[distinct_of_tag]

        codes: dict[str, int] = {}
        names = np.array([codes.setdefault(shape.name, len(codes)) for shape in self._shapes])
        changes = np.array([shape.depth_change for shape in self._shapes], np.int8)
        names, changes = names[shape_of_tag], changes[shape_of_tag]
        levels = _levels(names, changes)

        # From here on there is an entry for each element, not for each tag.
        self._tag = np.flatnonzero(changes >= 0)
        self._distinct, self._shape = distinct_of_tag[self._tag], shape_of_tag[self._tag]
        is_empty = bounds[2 * self._tag + 1] == bounds[2 * self._tag + 2]
        self._has_text = (changes[self._tag] == 1) & ~is_empty
        super().__init__(codes, names[self._tag], _parents(levels[self._tag]))
        self._check_namespaces()

    def _check_namespaces(self) -> None:
        """Scripts that copy pages out of a dump declare its namespaces again on each."""
        for name in {"xmlns", "xmlns:xsi"} & {a for s in self._shapes for a in s.attributes}:
            declares = np.array([name in shape.attributes for shape in self._shapes])
            addresses = self.attribute(np.flatnonzero(declares[self._shape]), name).unique()
            _require(not pc.match_substring_regex(addresses, _NAMESPACE).false_count)

    def _read_tags(self, tags: pa.StringArray) -> Elements:
        """Cuts the tags at their quotes, into values and what lies between. Gives their shapes."""
        characters = tags.buffers()[2].to_pybytes()
        _require(b"\n" not in characters and b"\t" not in characters)  # Read as spaces in values.
        parts = pc.split_pattern(tags, '"')
        self._first_part = first = parts.offsets.to_numpy()
        counts = np.diff(first)
        _require((counts % 2 == 1).all())
        is_between = (np.arange(first[-1]) - np.repeat(first[:-1], counts)) % 2 == 0
        between = pa.ListArray.from_arrays(
            np.append(0, np.cumsum(counts // 2 + 1)), parts.values.filter(is_between)
        )
        outlines = pc.binary_join(between, '"').dictionary_encode()
        _require(len(outlines.dictionary) <= _MAX_SHAPES)
        self._shapes = [_Shape.of(outline) for outline in outlines.dictionary.to_pylist()]
        self._parts = _unescaped(parts.values)
        return np.asarray(outlines.indices, np.intp)

    def attribute(self, elements: Elements, name: str) -> pa.StringArray:
        places = [s.attributes.index(name) if name in s.attributes else -1 for s in self._shapes]
        place = np.array(places)[self._shape[elements]]
        part = self._first_part[self._distinct[elements]] + 2 * place + 1
        return self._parts.take(pa.array(part, mask=(elements == ABSENT) | (place < 0)))

    def _text(self, elements: Elements) -> pa.StringArray:
        is_null = (elements == ABSENT) | ~self._has_text[elements]
        return self._pieces.take(pa.array(2 * self._tag[elements] + 1, mask=is_null))

    def _line(self, element: int) -> int:
        tags = np.flatnonzero(np.frombuffer(self._xml, np.uint8) == ord("<"))
        return 1 + self._xml.count(b"\n", 0, tags[self._tag[element]])


def _require(condition: bool | np.bool_) -> None:
    if not condition:
        raise NotPlainError


def _strings(
    offsets: Elements | NDArray[np.int32], characters: bytes | Bytes | pa.Buffer
) -> pa.StringArray:
    """Without copying the characters."""
    buffers = pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(characters)
    return pa.StringArray.from_buffers(len(offsets) - 1, *buffers)


def _check_characters(xml: bytes) -> None:
    """XML forbids U+FFFE, U+FFFF and most control characters."""
    try:
        _strings(np.array([0, len(xml)]), xml).validate(full=True)
    except pa.ArrowInvalid:
        raise NotPlainError from None
    data = np.frombuffer(xml, np.uint8)
    _require(data.min() >= ord("\t") and (data - np.uint8(11)).min() >= ord(" ") - 11)
    if b"\xef" in xml:
        leads = np.flatnonzero(data == 0xEF)
        _require(not ((data[leads + 1] == 0xBF) & (data[leads + 2] >= 0xBE)).any())


def _bounds(xml: bytes) -> Elements:
    """Where each tag begins and ends, and where the document ends."""
    data = np.frombuffer(xml, np.uint8)
    folded = data | 2  # `<` differs from `>` in that bit alone.
    marks = np.flatnonzero(np.equal(folded, ord(">"), out=folded.view(bool)))
    _require(len(marks) > 0 and len(marks) % 2 == 0)
    _require((data[marks[::2]] == ord("<")).all() and (data[marks[1::2]] == ord(">")).all())
    marks[1::2] += 1
    _require(marks[0] == 0 and not xml[marks[-1] :].strip())
    return np.append(marks, len(xml))


def _levels(names: Elements, changes: NDArray[np.int8]) -> NDArray[np.int8]:
    """How deep each tag lies. There must be one root, and each element must be closed."""
    depths = np.cumsum(changes, dtype=np.int32)
    _require(depths[-1] == 0 and depths[:-1].min(initial=1) > 0 and depths.max() <= _MAX_DEPTH)
    levels: NDArray[np.int8] = (depths - (changes == 1)).astype(np.int8)
    # Among the tags of one level, each opening tag is followed by its closing tag.
    paired = np.flatnonzero(changes)
    paired = paired[np.argsort(levels[paired], kind="stable")]
    _require((names[paired[::2]] == names[paired[1::2]]).all())
    return levels


def _parents(levels: NDArray[np.int8]) -> Elements:
    """An element's parent is the last element before it that lies a level higher."""
    parents, above = np.full(len(levels), ABSENT), np.array([0])
    for level in range(1, int(levels.max()) + 1):
        elements = np.flatnonzero(levels == level)
        parents[elements], above = above[np.searchsorted(above, elements) - 1], elements
    return parents


def _unescaped(strings: pa.StringArray) -> pa.StringArray:
    """Writes each reference's character over its `;`, and cuts out the rest of it."""
    offsets = np.frombuffer(strings.buffers()[1], np.int32, len(strings) + 1)
    data = np.frombuffer(strings.buffers()[2], np.uint8, offsets[-1])
    if not len(starts := np.flatnonzero(data == ord("&"))):
        return strings
    padded = np.concatenate([data, np.zeros(8, np.uint8)])
    eight_bytes = np.ndarray(len(data), "<u8", padded, strides=(1,))[starts]
    kinds, unknown = np.zeros(len(starts), np.uint8), len(starts)
    for kind, reference in enumerate(_REFERENCES):
        matches = eight_bytes & (256 ** len(reference) - 1) == int.from_bytes(reference, "little")
        kinds += matches * np.uint8(kind)
        if not (unknown := unknown - int(np.count_nonzero(matches))):
            break
    _require(not unknown)
    cut = np.array([len(reference) - 1 for reference in _REFERENCES]).take(kinds)
    padded[starts + cut] = np.frombuffer(b"".join(_REFERENCES.values()), np.uint8).take(kinds)

    bounds = np.empty(2 * len(starts) + 2, np.int32)
    bounds[0], bounds[1:-1:2], bounds[2:-1:2], bounds[-1] = 0, starts, starts + cut, len(data)
    kept = _strings(bounds, padded).take(np.arange(0, len(bounds), 2))
    following = np.searchsorted(offsets, starts.astype(np.int32), "right")
    cut_before = np.repeat(
        np.append(0, np.cumsum(cut)), np.diff(following, prepend=0, append=len(offsets))
    )
    return _strings(offsets - cut_before, kept.buffers()[2])
