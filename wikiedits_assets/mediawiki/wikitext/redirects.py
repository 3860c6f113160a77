"""Tells a redirect from its text alone, in any language."""

import re

REDIRECT = (
    r"^\s*[#"
    "\uff03"
    r"][^\s\[\]:;*#']{2,40}\s*(?::\s*)?"
    r"\[\[([^\[\]{}<>|\n]+)(?:\|[^\[\]\n]*)?\]\]([^\n]*\n#)?"
)
"""Captures the target, and then any second item, which shows a numbered list.

Python and DuckDB read the pattern alike.
"""
_redirect = re.compile(REDIRECT).match


def split_redirect(text: str) -> tuple[str | None, str]:
    """Returns the target as it is written, if the text is a redirect, and the rest of the text."""
    found = _redirect(text)
    return (found[1], text[found.end() :]) if found and not found[2] else (None, text)
