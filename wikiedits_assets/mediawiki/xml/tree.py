"""The elements of an XML document as arrays, so that they can be read a column at a time."""

from abc import ABC, abstractmethod

import numpy as np
import pyarrow as pa
from lxml import etree
from numpy.typing import NDArray

from wikiedits_assets.lakehouse.schema import STRING

ROOT, ABSENT = 0, -1

Elements = NDArray[np.intp]
"""Elements by their numbers in the document's order. Any may be ABSENT."""


class MalformedError(Exception):
    def __init__(self, line: int | None, cause: str) -> None:
        self.line, self.cause = line, cause


class Tree(ABC):
    def __init__(self, codes: dict[str, int], names: Elements, parents: Elements) -> None:
        """`names` has a code for each element. The root's parent is ABSENT."""
        self._codes, self._names, self.parents = codes, names, parents
        self._has_children = np.zeros(len(names) + 1, bool)  # The extra one is for ABSENT.
        self._has_children[parents[1:]] = True

    def name(self, element: int) -> str:
        return list(self._codes)[int(self._names[element])]

    def named(self, name: str) -> Elements:
        return np.flatnonzero(self._names == self._codes.get(name, ABSENT))

    def children(self, parents: Elements, name: str) -> Elements:
        named = self.named(name)
        return named[np.isin(self.parents[named], parents, kind="table")]

    def child(self, parents: Elements, name: str) -> Elements:
        """For each parent, its last child of that name."""
        named, by_parent = self.named(name), np.full(len(self._names) + 1, ABSENT)
        np.maximum.at(by_parent, self.parents[named], named)
        return np.where(parents == ABSENT, ABSENT, by_parent[parents])

    def has_children(self, elements: Elements) -> NDArray[np.bool_]:
        return self._has_children[elements]

    def text(self, elements: Elements) -> pa.StringArray:
        """Null for an empty element."""
        for element in elements[self.has_children(elements)]:
            cause = f"<{self.name(element)}> holds markup that should be escaped"
            raise self.error(element + 1, cause)
        return self._text(elements)

    def error(self, element: int, cause: str) -> MalformedError:
        return MalformedError(self._line(element), cause)

    @abstractmethod
    def attribute(self, elements: Elements, name: str) -> pa.StringArray: ...

    @abstractmethod
    def _text(self, elements: Elements) -> pa.StringArray: ...

    @abstractmethod
    def _line(self, element: int) -> int | None: ...


class ParsedTree(Tree):
    """Any well-formed XML, as lxml has parsed it."""

    def __init__(self, root: etree._Element) -> None:
        self._elements = list(root.iter(etree.Element))
        numbers = {None: ABSENT} | {element: n for n, element in enumerate(self._elements)}
        codes: dict[str, int] = {}
        names = [
            codes.setdefault(str(element.tag).rpartition("}")[2], len(codes))
            for element in self._elements
        ]
        parents = [numbers[element.getparent()] for element in self._elements]
        super().__init__(codes, np.array(names), np.array(parents))

    def attribute(self, elements: Elements, name: str) -> pa.StringArray:
        values = [None if n == ABSENT else self._elements[n].get(name) for n in elements.tolist()]
        return pa.array(values, STRING)

    def _text(self, elements: Elements) -> pa.StringArray:
        texts = [None if n == ABSENT else self._elements[n].text or None for n in elements.tolist()]
        return pa.array(texts, STRING)

    def _line(self, element: int) -> int | None:
        return self._elements[element].sourceline
