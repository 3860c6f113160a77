"""MediaWiki's spelling of SHA-1: 31 digits in base 36."""

import hashlib
from itertools import product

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
