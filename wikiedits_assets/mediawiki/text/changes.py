"""An edit as the passages that it added and removed."""

from collections.abc import Iterator
from typing import NamedTuple

from wikiedits_assets.mediawiki.text.diff import Hunk, Lines, hunks
from wikiedits_assets.mediawiki.text.words import Line

CONTEXT_TOKENS = 20


class Change(NamedTuple):
    passages_added: list[str]
    passages_removed: list[str]
    words_added: int
    words_removed: int
    is_by_line: bool


class Piece(NamedTuple):
    """Text to show. Its kind is kept, removed, added, or skipped for kept text that is left out."""

    kind: str
    text: str


def compare(before: str, after: str) -> list[Hunk]:
    lines = before.split("\n")
    old = [Line(text) for text in lines]
    return hunks(old, lines, after.split("\n"), Line)


def change_of(edit: list[Hunk]) -> Change:
    places = [(hunk, *tokens) for hunk in edit for tokens in hunk.changes()]
    added = [(hunk.new, tokens) for hunk, _, tokens in places if tokens]
    removed = [(hunk.old, tokens) for hunk, tokens, _ in places if tokens]
    return Change(
        [lines.text(tokens).strip() for lines, tokens in added],
        [lines.text(tokens).strip() for lines, tokens in removed],
        sum(lines.words(tokens) for lines, tokens in added),
        sum(lines.words(tokens) for lines, tokens in removed),
        any(hunk.is_by_line for hunk in edit),
    )


def in_context(hunk: Hunk) -> Iterator[Piece]:
    """The hunk's changes, with some of the kept text around each."""
    done = 0
    for removed, added in hunk.changes():
        yield from (kept := list(_kept(hunk, range(done, added.start))))
        if removed:
            # Kept text has its new spacing, which may lack the space before what was removed.
            is_joined = kept and not kept[-1].text[-1].isspace()
            space = _space_before(hunk.old, removed.start) if is_joined else ""
            yield Piece("removed", space + _piece("removed", hunk.old, removed).text)
        if added:
            yield _piece("added", hunk.new, added)
        done = added.stop
    yield from _kept(hunk, range(done, len(hunk.new.tokens)))


def _kept(hunk: Hunk, tokens: range) -> Iterator[Piece]:
    if len(tokens) > 3 * CONTEXT_TOKENS:
        yield _piece("kept", hunk.new, tokens[:CONTEXT_TOKENS])
        yield Piece("skipped", "")
        tokens = tokens[-CONTEXT_TOKENS:]
    if tokens:
        yield _piece("kept", hunk.new, tokens)


def _space_before(lines: Lines, token: int) -> str:
    before = _piece("kept", lines, range(token - 1, token)).text
    return before[len(before.rstrip()) :]


def _piece(kind: str, lines: Lines, tokens: range) -> Piece:
    ends_line = tokens.stop < len(lines.tokens) and lines.starts_line(tokens.stop)
    return Piece(kind, lines.text(tokens) + "\n" * ends_line)
