"""External links: where an address ends in wikitext, and how MediaWiki spells it."""

import re
from collections.abc import Iterator
from string import ascii_letters, digits

from wikiedits_assets.mediawiki.titles import unescaped

_WITH_SLASHES = "https?|ftps?|git|gopher|ircs?|mms|nntp|redis|sftp|ssh|svn|telnet|worldwind"
_WITHOUT = "bitcoin|geo|magnet|mailto|matrix|news|sips?|sms|tel|urn|xmpp"
_SCHEME = f"(?:{_WITH_SLASHES})://|(?:{_WITHOUT}):"
_REST = r"""(?:[^\[\]<>"'\s\x00-\x20\x7f\ufffd]++|'(?!'))++"""

SCHEME = re.compile(f"{_SCHEME}|//", re.IGNORECASE)
BRACKETED = re.compile(rf"\[((?:{_SCHEME}|//){_REST})[^\S\n]*+([^\[\]\n]*+)\]", re.IGNORECASE)
"""Gives the address and the label of `[address label]`."""
_AFTER_COLON = re.compile(r":(?=[^\s\[\]<>])")
_SCHEME_NAME = re.compile(rf"\b(?:{_WITH_SLASHES}|{_WITHOUT})\Z", re.IGNORECASE)
_BARE = re.compile(f"(?:{_SCHEME})({_REST})", re.IGNORECASE)
_LONGEST_SCHEME = len("worldwind")
_ESCAPED_END = re.compile("&(?:lt|gt|nbsp);")
_UNSAFE = re.compile(r"""%[0-9A-Fa-f]{2}|[\x00-\x20\x7f"<>\[\\\]^`{|}]""")
_UNRESERVED = ascii_letters + digits + "-._~!$'()*,:@"
_HOST = re.compile(r"(?:mailto:[^@]*+@|(?:[a-z]++:)?//(?:[^/?#@]*+@)?)([\w.-]+)", re.IGNORECASE)


def urls_in(text: str) -> Iterator[str]:
    """Yields the addresses in brackets, and then those that stand bare."""
    pieces = BRACKETED.split(text)
    yield from map(spelt, pieces[1::3])
    text, end = " ".join(pieces[::3]), 0
    # A search for the colon is many times quicker than one for each scheme.
    while colon := _AFTER_COLON.search(text, end):
        start, end = colon.span()
        name = _SCHEME_NAME.search(text, max(start - _LONGEST_SCHEME, 0), start)
        if name and (bare := _BARE.match(text, name.start())):
            url, end = _ESCAPED_END.split(bare[0], 1)[0], bare.end()
            url = url.rstrip(",;.:!?" if "(" in url else ",;.:!?)")
            if len(url) > bare.start(1) - bare.start():
                yield spelt(url)


def spelt(url: str) -> str:
    """Returns an address with entities decoded, and with just the escapes that it needs."""
    return _UNSAFE.sub(_escaped, unescaped(_ESCAPED_END.split(url, 1)[0]))


def domain_of(url: str) -> str | None:
    """Returns the host in lower case, without a leading `www.`."""
    host = _HOST.match(url)
    return (host[1].lower().removeprefix("www.").strip(".") or None) if host else None


def _escaped(found: re.Match[str]) -> str:
    if len(found[0]) == 1:
        return f"%{ord(found[0]):02X}"
    character = chr(int(found[0][1:], 16))
    return character if character in _UNRESERVED else found[0].upper()
