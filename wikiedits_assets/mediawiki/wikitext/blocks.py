"""Reads a page's revisions paragraph by paragraph, so that only what an edit changed is read."""

from collections.abc import Callable
from typing import Generic, TypeVar

from wikiedits_assets.mediawiki.wikitext.markup import Markup

Reading = TypeVar("Reading")
_BREAK = "\n\n"
_MAX_REMEMBERED = 16 * 2**20
"""In characters. Old blocks are kept because reverts bring them back."""


class Blocks(Generic[Reading]):
    """A block is a run of paragraphs that leaves no markup open, so it can be read alone."""

    def __init__(self, read: Callable[[Markup, str], Reading]) -> None:
        self._read = read
        self._known: dict[str, tuple[Reading, bool]] = {}
        self._size = 0

    def of(self, text: str) -> list[Reading]:
        """Returns the reading of each block. One that is known gives the same object again."""
        if self._size > _MAX_REMEMBERED:
            self._known, self._size = {}, 0
        paragraphs, known, readings, end = text.split(_BREAK), self._known.get, [], 0
        for start, block in enumerate(paragraphs):
            if start < end:
                continue
            reading, is_open = known(block) or self._learn(block)
            end = start + 1
            while is_open and end < len(paragraphs):
                end += end - start  # Doubling keeps the time linear if it never closes.
                block = _BREAK.join(paragraphs[start:end])
                reading, is_open = known(block) or self._learn(block)
            readings.append(reading)
        return readings

    def _learn(self, block: str) -> tuple[Reading, bool]:
        markup = Markup()
        self._known[block] = found = self._read(markup, block), markup.is_open
        self._size += len(block) + 100
        return found
