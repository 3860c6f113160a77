"""The templates that a text uses, with their parameters."""

from collections.abc import Iterator
from typing import NamedTuple

import mwparserfromhell

from wikiedits_assets.mediawiki.namespaces import without_prefix
from wikiedits_assets.mediawiki.wikitext.dialect import Dialect
from wikiedits_assets.mediawiki.wikitext.markup import Markup

# mwparserfromhell takes quadratic time on markup that is never closed, and overflows the stack on
# deep nesting. So it is given one template at a time, with the signs of all that is inside it as
# private-use characters.
_MASKED = {ord(sign): 0x10FF00 + ord(sign) for sign in "{}[]<>|="}
_UNMASKED = {masked: sign for sign, masked in _MASKED.items()}
_BRACKETS = {ord(sign): _MASKED[ord(sign)] for sign in "{}[]<>"}
_INNER = "\U0010ff00"
_MAX_DEPTH = 20
"""Deeper templates are left in their parents' parameters, whose sizes would grow as a square."""


class Template(NamedTuple):
    name: str
    """Without its prefix, and with spaces."""
    title: str
    """As `page_title` is spelt."""
    parameters: dict[str, str]
    """Wikitext by name, or by position from 1. Of two with one name, the last counts."""


def templates(text: str, dialect: Dialect) -> Iterator[Template]:
    """Yields each template before those inside it, and last those in references."""
    references = []

    def masked(name: str, content: str, written: str) -> str:
        if name in ("ref", "gallery"):
            references.append(content)
        return written.translate(_MASKED)

    yield from _within(Markup().replace_tags(text, masked), dialect, 1)
    for content in references:
        yield from templates(content, dialect)


def _within(text: str, dialect: Dialect, depth: int) -> Iterator[Template]:
    for braces in Markup().split_templates(text, "").outermost:
        name, bar, rest = (inside := braces[2:-2]).partition("|")
        if title := dialect.transcluded(name):
            shown = without_prefix(title.namespace, title.text).replace("_", " ")
            yield Template(shown, title.text, _parameters(bar + rest, dialect))
        if depth < _MAX_DEPTH:
            yield from _within(inside, dialect, depth + 1)


def _parameters(text: str, dialect: Dialect) -> dict[str, str]:
    def masked(target: str, label: str | None) -> str:
        return f"[[{target}{'' if label is None else f'|{label}'}]]".translate(_MASKED)

    markup = Markup()
    around, inner, _ = markup.split_templates(text, _INNER)
    pieces = zip(around.split(_INNER), [*inner, ""], strict=False)
    text = "".join(piece + template.translate(_MASKED) for piece, template in pieces)
    text = markup.replace_links(text, masked, dialect.is_file).translate(_BRACKETS)
    parsed = mwparserfromhell.parse("{{t" + text + " }}", skip_style_tags=True)
    return {
        _written(parameter.name): _written(parameter.value)
        for template in parsed.filter_templates()
        for parameter in template.params
    }


def _written(node: object) -> str:
    return str(node).strip().translate(_UNMASKED)
