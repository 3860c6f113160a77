"""What an edit changed: first which lines, and then which tokens of those."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from wikiedits_assets.mediawiki.text.alignment import Block, align, equal_ends, gaps, joined
from wikiedits_assets.mediawiki.text.words import SENTENCE_ENDS, Line

CHANCE_TOKENS = 3
"""So few equal tokens in a row may be equal by chance."""
CHANCE_GAP = 4
"""They are taken to be, if so many times their number changed on each side of them."""
_ENDS_PASSAGE = SENTENCE_ENDS | {">", "}}"}


class Lines:
    """Consecutive lines, with their tokens numbered straight through."""

    def __init__(self, first: int, lines: Sequence[Line]) -> None:
        self.numbers = slice(first, first + len(lines))
        self.lines = lines
        self.tokens: list[str] = []
        self._firsts = [0]
        for line in lines:
            self.tokens += line.tokens
            self._firsts.append(len(self.tokens))

    def by_line(self, tokens: range) -> Iterator[tuple[int, int, int]]:
        """For each line that the tokens touch: its index, and where in it they start and stop."""
        index = bisect_right(self._firsts, tokens.start) - 1
        while tokens and (first := self._firsts[index]) < tokens.stop:
            stop = min(tokens.stop, self._firsts[index + 1])
            yield index, max(tokens.start - first, 0), stop - first
            index += 1

    def words(self, tokens: range) -> int:
        return sum(self.lines[index].words_between(*cut) for index, *cut in self.by_line(tokens))

    def text(self, tokens: range) -> str:
        parts = (self.lines[index].text_between(*cut) for index, *cut in self.by_line(tokens))
        return "\n".join(parts)

    def starts_line(self, token: int) -> bool:
        return self._firsts[bisect_right(self._firsts, token) - 1] == token

    def break_before(self, token: int) -> int:
        """How likely a passage is to start here: most at a line's start, then at a sentence's."""
        return 2 if self.starts_line(token) else self.tokens[token - 1] in _ENDS_PASSAGE


@dataclass
class Hunk:
    """Lines that an edit replaced, and the tokens that they have in common."""

    old: Lines
    new: Lines
    kept: list[Block]
    is_by_line: bool = False
    """Whether the lines were too long to compare, and so count as removed and added whole."""

    def changes(self) -> Iterator[tuple[range, range]]:
        """The tokens removed and added at each place."""
        return gaps(self.kept, len(self.old.tokens), len(self.new.tokens))


def hunks(
    old: Sequence[Line], before: list[str], after: list[str], line_of: Callable[[str], Line]
) -> list[Hunk]:
    """`before` and `after` are the two texts' lines, and `old` is `before` cut into tokens."""
    blocks = align(before, after) or equal_ends(before, after)
    # Any paragraph is followed by a blank line, so one alone says nothing of which is which.
    blocks = [block for block in blocks if any(after[block.new : block.new + block.size])]
    return [
        _compare(
            Lines(removed.start, old[removed.start : removed.stop]),
            Lines(added.start, [line_of(after[number]) for number in added]),
        )
        for removed, added in gaps(blocks, len(before), len(after))
    ]


def _compare(old: Lines, new: Lines) -> Hunk:
    if (blocks := align(old.tokens, new.tokens)) is None:
        return Hunk(old, new, [], is_by_line=True)
    if not blocks:
        return Hunk(old, new, [])
    blocks = _with_long_blocks_first(blocks, old.tokens, new.tokens)
    blocks = _without_chance(blocks, len(old.tokens), len(new.tokens))
    return Hunk(old, new, _slid(blocks, old, new))


def _with_long_blocks_first(blocks: list[Block], old: list[str], new: list[str]) -> list[Block]:
    """A "the" next to a long block belongs to it, though another "the" would match as well."""
    long = [block for block in blocks if block.size > CHANCE_TOKENS]
    if len(long) in (0, len(blocks)):
        return blocks
    short = [
        Block(removed.start + block.old, added.start + block.new, block.size)
        for removed, added in gaps(long, len(old), len(new))
        for block in align(old[removed.start : removed.stop], new[added.start : added.stop]) or ()
    ]
    return joined(sorted(long + short))


def _without_chance(blocks: list[Block], old_size: int, new_size: int) -> list[Block]:
    """Any two paragraphs share a "the" and a comma. Amid new text, those are new too."""
    edges = [Block(0, 0, 0), *blocks, Block(old_size, new_size, 0)]
    distances = [max(b.old - a.old, b.new - a.new) - a.size for a, b in pairwise(edges)]
    return [
        block
        for block, around in zip(blocks, pairwise(distances), strict=True)
        if block.size > CHANCE_TOKENS or min(around) < CHANCE_GAP * block.size
    ]


def _slid(blocks: list[Block], old: Lines, new: Lines) -> list[Block]:
    """From "The end." to "The start. The end.", what is added is not "start. The"."""
    blocks = [*blocks, Block(len(old.tokens), len(new.tokens), 0)]
    for index in range(len(blocks) - 1):
        a, b = blocks[index : index + 2]
        if a.old + a.size == b.old:
            side, start, stop = new, a.new + a.size, b.new
        elif a.new + a.size == b.new:
            side, start, stop = old, a.old + a.size, b.old
        else:
            continue
        room = 0
        while (
            room < min(a.size, stop - start)
            and side.tokens[start - room - 1] == side.tokens[stop - room - 1]
        ):
            room += 1
        if room:
            by = max(
                range(room + 1),
                key=lambda by: side.break_before(start - by) + side.break_before(stop - by),
            )
            blocks[index] = Block(a.old, a.new, a.size - by)
            blocks[index + 1] = Block(b.old - by, b.new - by, b.size + by)
    return joined(block for block in blocks if block.size)
