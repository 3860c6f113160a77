"""MediaWiki's spelling of SHA-1: 31 digits in base 36."""

import hashlib
from collections.abc import Iterable
from itertools import product

import numpy as np
import pyarrow as pa

_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
_PAIRS = ["".join(pair) for pair in product(_DIGITS, repeat=2)]


def base36(hexadecimal: str) -> str:
    number, digits = int(hexadecimal, 16), ""
    for _ in range(16):
        number, pair = divmod(number, len(_PAIRS))
        digits = _PAIRS[pair] + digits
    return digits[1:]


def sha1_of(text: bytes) -> str:
    return base36(hashlib.sha1(text, usedforsecurity=False).hexdigest())


BLANK_SHA1 = sha1_of(b"")


def all_in_base36(digests: Iterable[bytes]) -> pa.StringArray:
    """Many at once, by long division of their five 32-bit words."""
    words = np.frombuffer(b"".join(digests), ">u4").reshape(-1, 5).T.astype(np.uint64, order="C")
    digits = np.empty((words.shape[1], 36), np.uint8)
    for end in range(36, 0, -6):
        rest = np.zeros(words.shape[1], np.uint64)
        for word in words:
            word[:], rest = np.divmod(rest << 32 | word, 36**6)
        for place in range(1, 7):
            rest, digits[:, end - place] = np.divmod(rest, 36)
    characters = np.frombuffer(_DIGITS.encode(), np.uint8).take(digits[:, -31:])
    return pa.array(characters.view("S31").ravel(), pa.string())
