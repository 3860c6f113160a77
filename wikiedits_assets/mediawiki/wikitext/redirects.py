"""Tells a redirect from its text alone, in any language."""

import re

REDIRECT_WORD = "#redirect"
"""Every wiki knows this one, besides those of its language."""
REDIRECT_TEXT = (
    r"^\s*(?P<word>[#"
    "\uff03"
    r"][^\s\[\]:;*#']{2,40})\s*(?::\s*)?"
    r"\[\[(?P<link>[^\[\]{}<>|\n]+)(?:\|[^\n]*?)?\]\](?P<next_item>[^\n]*\n#)?"
)
"""The start of a redirect, or of a numbered list. Python, Arrow and DuckDB read it alike."""
_redirect = re.compile(REDIRECT_TEXT).match


def split_redirect(text: str) -> tuple[str | None, str]:
    """Returns the target as it is written, if the text is a redirect, and the rest of the text.

    Any word may be the wiki's own for a redirect, unless a second item shows a list.
    """
    found = _redirect(text)
    if not found or (found["next_item"] and found["word"].lower() != REDIRECT_WORD):
        return None, text
    return found["link"], text[found.start("next_item") if found["next_item"] else found.end() :]
