"""The templates that a text uses, with their parameters."""

from collections.abc import Iterator
from typing import NamedTuple

import mwparserfromhell

from wikiedits_assets.mediawiki.namespaces import without_prefix
from wikiedits_assets.mediawiki.wikitext.dialect import Dialect
from wikiedits_assets.mediawiki.wikitext.markup import Markup

# mwparserfromhell takes quadratic time on markup that is never closed. So it is given only paired
# braces and links, with all other signs as private-use characters.
_MASKED = {ord(sign): 0x10FF00 + ord(sign) for sign in "{}[]<>|="}
_UNMASKED = {masked: sign for sign, masked in _MASKED.items()}
_PAIRED = "\U0010ff00"
_OPENERS = {ord(sign): _MASKED[ord(sign)] for sign in "[<"}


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

    def paired(target: str, label: str | None) -> str:
        return f"{_PAIRED}{target}{'' if label is None else f'|{label}'}]]"

    markup = Markup()
    for outermost in markup.split_templates(markup.replace_tags(text, masked), "").outermost:
        safe = markup.replace_links(outermost, paired, dialect.is_file).translate(_OPENERS)
        parsed = mwparserfromhell.parse(safe.replace(_PAIRED, "[["), skip_style_tags=True)
        for found in parsed.ifilter_templates():
            if title := dialect.transcluded(_written(found.name)):
                name = without_prefix(title.namespace, title.text).replace("_", " ")
                parameters = {_written(each.name): _written(each.value) for each in found.params}
                yield Template(name, title.text, parameters)
    for content in references:
        yield from templates(content, dialect)


def _written(node: object) -> str:
    text = str(node).strip()
    return text if text.isascii() else text.translate(_UNMASKED)
