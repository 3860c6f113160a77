"""What a word is.

A word is a run of letters and digits, with their combining marks and joiners. In scripts that put
no spaces between words, each letter with its marks is a word. A token is a word or a piece of
punctuation. White space only separates tokens.
"""

import sys
from array import array
from collections.abc import Callable
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise

import regex

_UNSPACED_SCRIPTS = ("Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar", "Yi")
# Unicode gives the two marks that lengthen a Japanese vowel to no script.
_UNSPACED = "".join(rf"\p{{{script}}}" for script in _UNSPACED_SCRIPTS) + "\u30fc\uff70"
_LETTER = r"\p{L}\p{N}"
_MARK = "\\p{M}\u200c\u200d"
_SPACED = f"[[{_LETTER}]--[{_UNSPACED}]]"
_WORD = f"{_SPACED}[{_SPACED}{_MARK}]*+"
_ASCII_WORD = r"[a-zA-Z0-9]++(?![^\x00-\x7f])"  # The same, but much quicker to match.
_MARKUP = r"\[\[|\]\]|\{\{|\}\}|''++|==++"
_TOKEN = rf"{_ASCII_WORD}|{_WORD}|{_MARKUP}|\S[{_MARK}]*+"

SENTENCE_ENDS = frozenset(".!?\u3002\uff01\uff1f\u061f\u0964")

# Turkish and Azerbaijani have an i with a dot and one without, in either case.
_EVERY_I = "iI\u0131\u0130"
_AS_PATTERN = {ord(sign): f"\\{sign}" for sign in "\\.+*?()|[]{}^$"} | {
    ord(letter): f"[{_EVERY_I}]" for letter in _EVERY_I
}
_TURKISH = str.maketrans("I\u0130", "\u0131i")

_tokens = regex.compile(_TOKEN, regex.V1).findall
_tokens_with_space = regex.compile(rf"(?:{_TOKEN})\s*+", regex.V1).findall
_is_spaced = regex.compile(_SPACED, regex.V1).match
_starts_with_letter = regex.compile(f"[{_LETTER}]").match


class Line:
    """A line of text, cut into tokens."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens: list[str] = list(map(sys.intern, _tokens(text)))

    @cached_property
    def starts(self) -> "array[int]":
        """Where each token starts, and last the line's length."""
        lengths = list(map(len, _tokens_with_space(self.text)))
        return array("I", accumulate(lengths, initial=len(self.text) - sum(lengths)))

    @cached_property
    def words(self) -> int:
        return sum(map(is_word, self.tokens))

    def words_between(self, start: int, stop: int) -> int:
        if stop - start == len(self.tokens):
            return self.words
        return sum(map(is_word, self.tokens[start:stop]))

    def starts_sentence(self, token: int) -> bool:
        """The end of the line counts too."""
        return token in (0, len(self.tokens)) or self.tokens[token - 1] in SENTENCE_ENDS

    def text_between(self, start: int, stop: int) -> str:
        """With the white space that follows the tokens, and a line's indent."""
        if stop - start == len(self.tokens):
            return self.text
        return self.text[self.starts[start] if start else 0 : self.starts[stop]]


def any_case(text: str) -> str:
    """Returns a pattern for the text in any case, which `regex` and DuckDB read alike.

    Every search folds case by this. The two disagree on the i, so its forms are listed.
    """
    return f"(?i:{text.translate(_AS_PATTERN)})"


def phrase_counter(phrase: str) -> Callable[[str], int]:
    """Counts a phrase in a text: as whole words, in any case, and with any spacing."""
    tokens = _tokens(phrase)
    pattern = any_case(tokens[0])
    for before, token in pairwise(tokens):
        pattern += r"\s++" if _is_spaced(before) and _is_spaced(token) else r"\s*+"
        pattern += any_case(token)
    if _is_spaced(tokens[0]):
        pattern = f"(?<![{_SPACED}][{_MARK}]*){pattern}"
    pattern += f"(?![{_SPACED}{_MARK}])" if _is_spaced(tokens[-1]) else f"(?![{_MARK}])"
    find = regex.compile(f"(?V1-f){pattern}").findall
    return lambda text: len(find(text))


def equal_but_for_case(one: str, other: str) -> bool:
    """Says whether two tokens are equal in lower case, by Unicode's rules or by Turkish ones."""
    return one.casefold() == other.casefold() or (
        one.translate(_TURKISH).casefold() == other.translate(_TURKISH).casefold()
    )


@lru_cache(2**16)
def is_word(token: str) -> bool:
    return bool(_starts_with_letter(token))
