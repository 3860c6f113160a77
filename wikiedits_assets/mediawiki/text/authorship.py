"""Follows each word of a page through its revisions, to know which revision first wrote it."""

from array import array
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain, compress, groupby, takewhile
from typing import NamedTuple

from wikiedits_assets.mediawiki.text.alignment import Block, gaps
from wikiedits_assets.mediawiki.text.diff import Hunk, hunks
from wikiedits_assets.mediawiki.text.earlier import SHINGLE, EarlierText, Written
from wikiedits_assets.mediawiki.text.words import Line, equal_but_for_case, is_word

REVERT_RADIUS = 15
"""So many earlier revisions are kept whole, for a revert to give each word its author back."""
CERTAIN_TOKENS = 10
"""Fewer tokens that seem kept may belong to a longer passage that was moved or restored."""
_UNKNOWN = -1


class Run(NamedTuple):
    text: str
    revision_id: int
    words: int


class Authorship:
    """Give `add` a page's texts, oldest first."""

    def __init__(self) -> None:
        self._page: list[Written] = []
        self._texts: list[str] = []
        self._recent: deque[tuple[str, list[Written]]] = deque(maxlen=REVERT_RADIUS + 1)
        self._earlier = EarlierText()
        self._revision_id = 0
        self._tokens: list[str] = []
        """Every token that was ever written. Its place here is its id."""
        self._origins: list[int] = []
        """The revision that wrote each."""

    def add(self, revision_id: int, text: str) -> list[Hunk]:
        """Returns what changed since the last text."""
        self._revision_id, texts = revision_id, text.split("\n")
        old = [written.line for written in self._page]
        edit = hunks(old, self._texts, texts, self._earlier.line_of)
        self._remove(edit)
        added = [(hunk, list(map(self._recognise, hunk.new.lines))) for hunk in edit]
        reverted_to = next((page for earlier, page in self._recent if earlier == text), None)
        self._page, self._texts = reverted_to or self._edited(added), texts
        self._recent.appendleft((text, self._page))
        return edit

    def word_count(self) -> int:
        return sum(written.line.words for written in self._page)

    def new_words(self) -> Counter[int]:
        """By revision, the words that were neither kept, moved nor restored."""
        return Counter(compress(self._origins, map(is_word, self._tokens)))

    def surviving_words(self) -> Counter[int]:
        """By revision, how many of its new words the latest text has. A copy counts once."""
        ids = set(chain.from_iterable(written.ids for written in self._page))
        return Counter(self._origins[token] for token in ids if is_word(self._tokens[token]))

    def runs(self) -> list[Run]:
        """The latest text, cut wherever its origin changes. White space joins the run before it."""
        text = "\n".join(self._texts)
        starts: list[int] = []
        origins: list[int] = []
        words: list[int] = []
        for start, origin, count in self._pieces():
            if not origins or origins[-1] != origin:
                starts.append(start if origins else 0)
                origins.append(origin)
                words.append(0)
            words[-1] += count
        if not origins:
            return [Run(text, self._revision_id, 0)] if text else []
        ends = [*starts[1:], len(text)]
        texts = (text[start:end] for start, end in zip(starts, ends, strict=True))
        return list(map(Run, texts, origins, words))

    def _pieces(self) -> Iterator[tuple[int, int, int]]:
        offset = 0
        for written in self._page:
            line, at = written.line, 0
            for origin, same in groupby(map(self._origins.__getitem__, written.ids)):
                stop = at + len(list(same))
                yield offset + (line.starts[at] if at else 0), origin, line.words_between(at, stop)
                at = stop
            offset += len(line.text) + 1

    def _remove(self, edit: list[Hunk]) -> None:
        self._earlier.start_edit()
        for hunk in reversed(edit):  # Backwards, so that equal lines come back in their order.
            lines = self._page[hunk.old.numbers]
            for written in reversed(lines):
                self._earlier.note_removed(written)
            for removed, _ in _uncertain(hunk) if lines else ():
                for index, start, stop in hunk.old.by_line(removed):
                    self._earlier.index(lines[index], start, stop)

    def _recognise(self, line: Line) -> Written:
        unknown = array("i", [_UNKNOWN])
        return self._earlier.take(line.text) or Written(line, unknown * len(line.tokens))

    def _edited(self, added: list[tuple[Hunk, list[Written]]]) -> list[Written]:
        """Gives each token of the changed lines an id, taking the surest evidence first."""
        page, done = [], 0
        for hunk, lines in added:
            if unknown := [written for written in lines if _UNKNOWN in written.ids[:1]]:
                self._keep(hunk, lines, _certain(hunk))
                if self._recent:
                    self._restore(hunk, lines)
                self._keep(hunk, lines, _likely(hunk))
                for written in unknown:
                    self._credit_the_rest(written)
                    self._earlier.note_added(written)
            page += self._page[done : hunk.old.numbers.start] + lines
            done = hunk.old.numbers.stop
        return page + self._page[done:]

    def _keep(self, hunk: Hunk, lines: list[Written], blocks: list[Block]) -> None:
        if not blocks:
            return
        old_ids = array("i")
        for written in self._page[hunk.old.numbers]:
            old_ids += written.ids
        for old, new, size in blocks:
            for index, start, stop in hunk.new.by_line(range(new, new + size)):
                _fill(lines[index].ids, start, old_ids[old : old + stop - start])
                old += stop - start

    def _restore(self, hunk: Hunk, lines: list[Written]) -> None:
        matches = [
            (lines[index].ids, *match)
            for _, tokens in _uncertain(hunk)
            for index, start, stop in hunk.new.by_line(tokens)
            if start < stop
            and len(lines[index].ids) >= SHINGLE
            and lines[index].ids[start] == _UNKNOWN
            for match in self._earlier.matches(lines[index].line, start, stop)
        ]
        for match in sorted(matches, key=lambda match: -len(match[2])):
            _fill(*match)

    def _credit_the_rest(self, written: Written) -> None:
        ids, tokens, at = written.ids, written.line.tokens, 0
        left = ids.count(_UNKNOWN)
        self._origins += [self._revision_id] * left
        if left == len(ids):
            ids[:] = array("i", range(len(self._tokens), len(self._origins)))
            self._tokens += tokens
            return
        for _ in range(left):
            at = ids.index(_UNKNOWN, at)
            ids[at] = len(self._tokens)
            self._tokens.append(tokens[at])


def _fill(ids: "array[int]", start: int, known: "array[int]") -> None:
    """Ids that are already known stay."""
    stop = start + len(known)
    if (missing := ids[start:stop].count(_UNKNOWN)) == len(known):
        ids[start:stop] = known
    elif missing:
        for at, token_id in enumerate(known, start):
            if ids[at] == _UNKNOWN:
                ids[at] = token_id


def _certain(hunk: Hunk) -> list[Block]:
    return [block for block in hunk.kept if block.size >= CERTAIN_TOKENS]


def _uncertain(hunk: Hunk) -> Iterator[tuple[range, range]]:
    return gaps(_certain(hunk), len(hunk.old.tokens), len(hunk.new.tokens))


def _likely(hunk: Hunk) -> list[Block]:
    """The short blocks, and tokens whose case was changed, since that is not to write them."""
    old, new = hunk.old.tokens, hunk.new.tokens

    def recased(removed: Iterable[int], added: Iterable[int]) -> int:
        pairs = map(equal_but_for_case, map(old.__getitem__, removed), map(new.__getitem__, added))
        return sum(takewhile(bool, pairs))

    blocks = [block for block in hunk.kept if block.size < CERTAIN_TOKENS]
    for removed, added in hunk.changes():
        if head := recased(removed, added):
            blocks.append(Block(removed.start, added.start, head))
        if tail := recased(reversed(removed[head:]), reversed(added[head:])):
            blocks.append(Block(removed.stop - tail, added.stop - tail, tail))
    return blocks
