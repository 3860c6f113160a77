"""The contact in our User-Agent, and whether Wikimedia's gateway takes it for one."""

import re

CONTACT_FORMS = "your email address, an http(s) URL or [[User:Name]]"
_USER = r"[Uu]ser:[\w .()-]+"
_RECOGNISED = re.compile(
    rf"[\w.+-]@[\w-]*[A-Za-z][\w-]*\.[A-Za-z]{{2}}|https?://[\w/.%-]"
    rf"|\[\[{_USER}]]|\([A-Za-z0-9]+:[A-Za-z0-9-]+; {_USER}\)"
)
_LONGEST = 480
"""The gateway reads no User-Agent of over 512 characters."""


def is_placeholder(contact: str) -> bool:
    """Returns whether it is from a manual. All who send one contact share one budget."""
    return bool(re.search(r"(@|://|\.)example\.(org|com|net)\b", contact, re.IGNORECASE))


def is_recognised(contact: str) -> bool:
    is_sent = len(contact) <= _LONGEST and not is_placeholder(contact)
    return is_sent and bool(_RECOGNISED.search(f"({contact})"))


def advice_after_refusal(contact: str) -> str:
    """Returns what to do about a 403 from Wikimedia."""
    if is_recognised(contact):
        return "WIKIEDITS_CONTACT is set, so this address may be blocked."
    return f"Wikimedia wants a way to reach you: set WIKIEDITS_CONTACT to {CONTACT_FORMS}."
