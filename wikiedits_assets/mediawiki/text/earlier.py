"""The text that a page has had, kept so that it is recognised when it comes back or moves."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat

from wikiedits_assets.mediawiki.text.words import Line

SHINGLE = 4
"""So many tokens in a row are looked up together."""
MOVED_WORDS = 3
"""So many words in a row are recognised in the edit that removes them, or in their old place."""
SENTENCE_WORDS = 8
"""So many are recognised anywhere, at any time, if they make a whole sentence."""
RESTORED_WORDS = 25
"""Or so many, if they don't. Titles and stock phrases are shorter."""
COPIED_TOKENS = 20
"""A line so long is not written twice by chance, so a copy of it keeps its authors."""
MAX_REMEMBERED = 20_000_000
"""In tokens, of about 25 bytes each. Past it, the half that was seen longest ago is forgotten."""
_SHINGLE_COST = 8
_LINE_COST = 25
_MAX_LOOK_BACK = 64
_NEIGHBOURS = 2


@dataclass(eq=False, slots=True)
class Written:
    """A line, and for each token an id that it keeps through all edits."""

    line: Line
    ids: "array[int]"
    is_indexed: bool = False
    seen_at: int = -1


_BLANK = Written(Line(""), array("i"))


class EarlierText:
    def __init__(self) -> None:
        self._long: dict[str, Written] = {}
        self._short: dict[str, list[Written]] = {}
        """Only while they are out of the page, since two people may well write the same one."""
        self._shingles: dict[int, tuple[Written, int]] = {}
        self._clock = self._edit_start = self._forgotten = 0
        """The clock counts what has been stored, so an age is also an amount of memory."""

    def start_edit(self) -> None:
        self._edit_start = self._clock = self._clock + 1
        if self._clock - self._forgotten > MAX_REMEMBERED:
            self._forget(self._clock - MAX_REMEMBERED // 2)

    def note_added(self, written: Written) -> None:
        if len(written.ids) >= COPIED_TOKENS:
            self._see(written)
            self._long[written.line.text] = written

    def note_removed(self, written: Written) -> None:
        if not written.ids:
            return
        self._see(written)
        if len(written.ids) >= COPIED_TOKENS:
            self._long[written.line.text] = written
        else:
            self._short.setdefault(written.line.text, []).append(written)

    def index(self, written: Written, start: int, stop: int) -> None:
        """Lets `matches` find these tokens of a line, even one alone among its old neighbours."""
        tokens = written.line.tokens
        if written.is_indexed or len(tokens) < SHINGLE:
            return
        written.is_indexed = stop - start == len(tokens)
        start = max(0, start - SHINGLE + 1)
        shingles = list(_shingles(tokens[start : stop + SHINGLE - 1]))
        # Of equal shingles the first is kept, since a match grows forwards.
        places = zip(repeat(written), reversed(range(start, start + len(shingles))))
        self._shingles.update(zip(reversed(shingles), places, strict=True))
        self._clock += _SHINGLE_COST * len(shingles)

    def line_of(self, text: str) -> Line:
        """Spares cutting a restored line into tokens again."""
        if not text:
            return _BLANK.line
        if same := self._short.get(text):
            return same[-1].line
        return written.line if (written := self._long.get(text)) else Line(text)

    def take(self, text: str) -> Written | None:
        if not text:
            return _BLANK
        return same.pop() if (same := self._short.get(text)) else self._long.get(text)

    def matches(self, line: Line, start: int, stop: int) -> Iterator[tuple[int, "array[int]"]]:
        """Earlier text that overlaps these tokens: where in the line it starts, and its ids."""
        left, right = max(0, start - SHINGLE + 1), min(len(line.tokens), stop + SHINGLE - 1)
        place = max(0, start - _NEIGHBOURS), min(len(line.tokens), stop + _NEIGHBOURS)
        for written, shift, first, last in self._equal_runs(line.tokens, left, right):
            is_in_place = first <= place[0] and place[1] <= last
            is_moved = written.seen_at >= self._edit_start
            needed = MOVED_WORDS if is_in_place or is_moved else RESTORED_WORDS
            if line.words_between(first, last) >= needed or (
                _sentence_words(line, written.line, shift, first, last) >= SENTENCE_WORDS
            ):
                yield first, written.ids[first + shift : last + shift]

    def _equal_runs(
        self, tokens: list[str], left: int, right: int
    ) -> Iterator[tuple[Written, int, int, int]]:
        """Each `tokens[first:last]` that an earlier line has, `shift` tokens further on."""
        last = 0
        for at, found in enumerate(map(self._shingles.get, _shingles(tokens[left:right])), left):
            if not found or at + SHINGLE <= last:
                continue
            old, shift = found[0].line.tokens, found[1] - at
            first, last = at, at + SHINGLE
            lowest, highest = max(left, -shift, at - _MAX_LOOK_BACK), min(right, len(old) - shift)
            while first > lowest and tokens[first - 1] == old[first - 1 + shift]:
                first -= 1
            while last < highest and tokens[last] == old[last + shift]:
                last += 1
            yield found[0], shift, first, last

    def _see(self, written: Written) -> None:
        if written.seen_at < self._forgotten:
            self._clock += len(written.ids) + _LINE_COST
            written.is_indexed = False
        written.seen_at = self._clock

    def _forget(self, before: int) -> None:
        self._forgotten = before
        self._shingles = {key: at for key, at in self._shingles.items() if at[0].seen_at >= before}
        self._long = {text: it for text, it in self._long.items() if it.seen_at >= before}
        self._short = {
            text: recent
            for text, same in self._short.items()
            if (recent := [written for written in same if written.seen_at >= before])
        }


def _shingles(tokens: Sequence[str]) -> Iterator[int]:
    """As hashes, which the garbage collector need not visit."""
    return map(hash, zip(tokens, tokens[1:], tokens[2:], tokens[3:], strict=False))


def _sentence_words(line: Line, old: Line, shift: int, first: int, last: int) -> int:
    """The words of an equal run that make whole sentences in both lines."""
    if last - first < SENTENCE_WORDS:
        return 0
    breaks = [
        at
        for at in range(first, last + 1)
        if line.starts_sentence(at) and old.starts_sentence(at + shift)
    ]
    return line.words_between(breaks[0], breaks[-1]) if breaks else 0
