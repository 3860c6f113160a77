"""Finds what two sequences have in common, in time near their length."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel, Postfix, Prefix

MAX_PAIRS = 20_000**2
"""The longest common subsequence takes a bit of memory for each pair of items."""


class Block(NamedTuple):
    """Equal items, at these places in the two sequences."""

    old: int
    new: int
    size: int


def align(old: Sequence[str], new: Sequence[str]) -> list[Block] | None:
    """Blocks in order, or None if the sequences are too long and have nothing to be cut at."""
    if not old or not new:
        return []
    if (blocks := _common_subsequence(old, new)) is not None:
        return blocks
    blocks, i, j = [], 0, 0
    for anchor_i, anchor_j in [*_anchors(old, new), (len(old), len(new))]:
        if (found := _common_subsequence(old[i:anchor_i], new[j:anchor_j])) is None:
            return None
        blocks += (Block(i + block.old, j + block.new, block.size) for block in found)
        i, j = anchor_i, anchor_j
    return joined(blocks)


def equal_ends(old: Sequence[str], new: Sequence[str]) -> list[Block]:
    head = Prefix.similarity(old, new)
    tail = min(Postfix.similarity(old, new), len(old) - head, len(new) - head)
    ends = Block(0, 0, head), Block(len(old) - tail, len(new) - tail, tail)
    return [block for block in ends if block.size]


def gaps(blocks: Sequence[Block], old_size: int, new_size: int) -> Iterator[tuple[range, range]]:
    """What lies between the blocks, in the old sequence and in the new."""
    i = j = 0
    for old, new, size in [*blocks, Block(old_size, new_size, 0)]:
        if i < old or j < new:
            yield range(i, old), range(j, new)
        i, j = old + size, new + size


def joined(blocks: Iterable[Block]) -> list[Block]:
    """Blocks that touch become one."""
    result: list[Block] = []
    for block in blocks:
        if result and block[:2] == ((last := result[-1]).old + last.size, last.new + last.size):
            result[-1] = Block(last.old, last.new, last.size + block.size)
        else:
            result.append(block)
    return result


def _common_subsequence(old: Sequence[str], new: Sequence[str]) -> list[Block] | None:
    if len(old) * len(new) > MAX_PAIRS:
        equal = sum(block.size for block in equal_ends(old, new))
        if (len(old) - equal) * (len(new) - equal) > MAX_PAIRS:
            return None
    return [Block(*block) for block in Indel.editops(old, new).as_matching_blocks()[:-1]]


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """As in patience diff: the longest series of items that both have once, in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    places = {item: i for i, item in enumerate(old) if in_old[item] == 1 == in_new[item]}
    pairs = [(places[item], j) for j, item in enumerate(new) if item in places]
    tops: list[int] = []
    piles = []
    for i, _ in pairs:
        piles.append(pile := bisect_left(tops, i))
        tops[pile : pile + 1] = [i]
    series: list[tuple[int, int]] = []
    for pair, pile in zip(reversed(pairs), reversed(piles), strict=True):
        if pile == len(tops) - 1 - len(series):
            series.append(pair)
    return series[::-1]
