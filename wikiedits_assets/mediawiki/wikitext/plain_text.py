"""A page's text as a reader sees it, less its templates, references and formulas."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from wikiedits_assets.mediawiki.titles import CATEGORY, FILE, unescaped
from wikiedits_assets.mediawiki.wikitext.blocks import Blocks
from wikiedits_assets.mediawiki.wikitext.dialect import Dialect, is_forced
from wikiedits_assets.mediawiki.wikitext.markup import (
    HTML_TAG,
    LITERAL_TAGS,
    Markup,
    gallery_lines,
    without_tables,
)
from wikiedits_assets.mediawiki.wikitext.redirects import split_redirect
from wikiedits_assets.mediawiki.wikitext.urls import BRACKETED

_TEMPLATE = "\x80"
"""Marks where one stood. A title may contain it, so a file that a template names is still one."""

# Patterns begin with a fixed character where they can, which Python finds many times quicker.
_AS_ENTITIES = {ord(sign): f"&#{ord(sign)};" for sign in "[]{}<>|'=*#:;!_-()"}
_LINE_START = re.compile(r"\n\x80*+(?:[*#:;]++|-{4,}+)")
_GLUING_TEMPLATE = re.compile(r'\x80(?<=[\w".,)]\x80)\x80*+(?=\w)')
_QUOTES = re.compile("'''*")
_QUOTED_LINE = re.compile("''[^\n]*+")
_VARIANTS = re.compile(r"-\{(?:([A-Z;-]{1,8})\|)?+([^{}\n]*+)\}-")
_VARIANT = re.compile(r"(?:^|;) *+[a-z]{2,3}(?:-[a-z]{2,8})?+ *+:")
_SWITCH = re.compile(r"__(?:[^\W_]++_?){1,4}_(?<=__)")
_HEADING = re.compile(r"\n(=[^\n]*=)[ \t]*+(?![^\n])")
_EMPTIED_BRACKETS = re.compile(r" \((?:[ ,;]++\)|\)|(?<=\()[,;][ ,;]*+)")
_SPACES = re.compile("   *")
_BLANK_LINES = re.compile("\n\n\n+")
_BREAKING_TAG = re.compile("blockquote|br|caption|center|d[dlt]|div|h[1-6r]|li|[ou]l|p|table|tr")
_UNFRAMED = "left right center centre none border frameless top middle bottom baseline sub super"
_SETTING = re.compile(
    r"[\dx ]*+[^\W\d]{2,4}(?<=px)|\d++[x\d ]*+[^\W\d]{2,4}|\w++ ?=.*|upright.*", re.DOTALL
)
_LONGEST_UNCASED_OPTION = 6


class Section(NamedTuple):
    headings: list[str]
    """Its own heading, after those that it stands under. Empty for the lead."""
    text: str


def plain_text(text: str, dialect: Dialect) -> str:
    """Returns the text with each heading, list item and caption on a line of its own."""
    return _block(Markup(), split_redirect(text)[1], dialect)


def plain_text_of_revisions(dialect: Dialect) -> Callable[[str], str]:
    """Returns a `plain_text` for a page's revisions, which reads only what each has changed."""
    blocks = Blocks(lambda markup, block: _block(markup, block, dialect))
    return lambda text: "\n\n".join(filter(None, blocks.of(split_redirect(text)[1])))


def sections(text: str, dialect: Dialect) -> Iterator[Section]:
    """Yields the sections that have text of their own."""
    lead, *rest = _HEADING.split(_Stripper(dialect).strip(Markup(), split_redirect(text)[1]))
    if lead := _tidied(lead):
        yield Section([], lead)
    above: dict[int, str] = {}
    for line, body in zip(rest[::2], rest[1::2], strict=True):
        level, heading = _heading(line)
        above = {n: name for n, name in above.items() if n < level} | {level: _tidied(heading)}
        if body := _tidied(body):
            yield Section(list(above.values()), body)


def _block(markup: Markup, text: str, dialect: Dialect) -> str:
    stripped = _Stripper(dialect).strip(markup, text)
    return _tidied(_HEADING.sub(lambda line: f"\n\n{_heading(line[1])[1]}", stripped))


class _Stripper:
    """Removes all markup but headings and entities."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect

    def strip(self, markup: Markup, text: str) -> str:
        text = markup.split_templates(markup.replace_tags(text, self.tag), _TEMPLATE).around
        text = _VARIANTS.sub(_first_variant, text)
        text = without_tables("\n" + markup.replace_links(text, self.link, self.dialect.is_file))
        text = BRACKETED.sub(lambda link: link[2], _LINE_START.sub("\n", text))
        text = _QUOTED_LINE.sub(_unquoted, text)
        text = _SWITCH.sub(lambda word: "" if word[0] == word[0].upper() else word[0], text)
        text = _GLUING_TEMPLATE.sub(" ", text).replace(_TEMPLATE, "")
        return HTML_TAG.sub(_space_for, text)

    def tag(self, name: str, content: str, _: str) -> str:
        if name in LITERAL_TAGS:
            return unescaped(content).replace("&", "&amp;").translate(_AS_ENTITIES)
        if name == "gallery":
            captions = (self.strip(Markup(), rest) for _, rest in gallery_lines(content))
            return "".join(_caption(f"thumb|{caption}") for caption in captions)
        return ""

    def link(self, target: str, label: str | None) -> str | None:
        if ":" in target:
            if not (title := self.dialect.linked(target)):
                return label if target.lstrip().startswith("#") else None
            if is_forced(target):
                return label or target.lstrip()[1:]
            if title.namespace == FILE:
                return _caption(label or "")
            if title.namespace == CATEGORY or self.dialect.is_language(title):
                return ""
        return label or target or None


def _first_variant(markup: re.Match[str]) -> str:
    """Reads `-{zh-hans:a; zh-hant:b}-`, of wikis with several scripts. Some flags hide it."""
    if set(markup[1] or "") & set("HT-"):
        return ""
    before, *variants = _VARIANT.split(markup[2])
    return variants[0].strip(" ;") if variants and not before else markup[2]


def _unquoted(line: re.Match[str]) -> str:
    """Removes the marks of bold and italics, from a line's first to its end.

    As in MediaWiki, if both are left open then one bold is an apostrophe, as in `l'''amour''`.
    """
    pieces, sizes = _QUOTES.split(line[0]), list(map(len, _QUOTES.findall(line[0])))
    bolds = [number for number, size in enumerate(sizes) if size in (3, 4)]
    for number in bolds:
        pieces[number] += "'" * (sizes[number] - 3)
    if bolds and (len(sizes) - len(bolds)) % 2 and (len(sizes) - sizes.count(2)) % 2:
        start = line.string[max(line.start() - 2, 0) : line.start()].replace("\n", " ")

        def unlikeliness(number: int) -> int:
            """It is likeliest after a word of one letter, and least so after a space."""
            before = pieces[number] if number else start
            return 2 if before[-1:] == " " else 0 if before[-2:-1] == " " else 1

        pieces[min(bolds, key=unlikeliness)] += "'"
    return "".join(pieces)


def _caption(label: str) -> str:
    """Returns a file's caption if it is shown. Each language has its own words for the options."""
    parts = [part for part in map(str.strip, label.split("|")) if not _SETTING.fullmatch(part)]
    options = {part for part in parts if _is_option(part)}
    captions = [part for part in parts if part not in options]
    is_framed = options - {"", *_UNFRAMED.split()}
    return f"<br>{captions[-1]}<br>" if captions and is_framed else ""


def _is_option(part: str) -> bool:
    is_uncased = part == part.upper() == part.lower()
    return " " not in part and (
        len(part) <= _LONGEST_UNCASED_OPTION if is_uncased else part.islower()
    )


def _space_for(tag: re.Match[str]) -> str:
    name = tag[1].lower()
    return "\n" if _BREAKING_TAG.fullmatch(name) else " " if name in ("td", "th") else ""


def _heading(line: str) -> tuple[int, str]:
    level = min(len(line) - len(line.lstrip("=")), len(line) - len(line.rstrip("=")), 6)
    return level, line[level:-level]


def _tidied(text: str) -> str:
    """Closes the gaps that markup has left, and decodes the entities."""
    text = _EMPTIED_BRACKETS.sub(lambda gap: "" if gap[0].endswith(")") else " (", text)
    lines = map(str.strip, _SPACES.sub(" ", text).split("\n"))
    return unescaped(_BLANK_LINES.sub("\n\n", "\n".join(lines))).strip()
