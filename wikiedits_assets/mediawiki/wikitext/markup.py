"""Takes wikitext apart as MediaWiki does: first comments and tags, then braces, then links.

Each pass takes time in step with the text, however its markup is nested or left open.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

WIKITEXT_MODELS = ("wikitext", "proofread-page", "proofread-index")
"""The content models whose text is wikitext."""
GAP = "\x7f"
"""Stands for something that was taken out. No title or address can contain it."""

LITERAL_TAGS = ("nowiki", "pre", "source", "syntaxhighlight")
"""Tags whose content is shown as it is written."""
_OTHER_TAGS = """
    ref gallery imagemap includeonly bloglist categorytree ce charinsert chem createbox dpl
    dynamicpagelist forum graph hiero infobox inputbox mapframe maplink math poll rss score
    templatedata timeline youtube"""
_OPENING = re.compile(
    r"<(?:!--|/?(?:noinclude|onlyinclude) */?>"
    rf"|({'|'.join([*LITERAL_TAGS, *_OTHER_TAGS.split()])})(?![^\s/>])([^<>]*+)(>|\Z))",
    re.IGNORECASE | re.ASCII,
)
_BRACES = re.compile(r"\{\{\{*|\}\}\}*")
_NAME = re.compile(r"([^{}|]*+)(?:\||\}\})")
# As in MediaWiki, a label ends at the next [[ at the latest. It may end with an external link.
_LINK = re.compile(
    r"\[\[([^\[\]{}<>|\n\x7f]*+)"
    r"(?:\|((?:[^\[\]]++|\[[^\[\]\n]*+\](?=\]\])|\[(?!\[)|\](?!\]))*+))?(\]\])?"
)
_TABLE_LINE = re.compile(r"\n[ \t:\x7f\x80]*+(\{\||\|[-}+]|[|!])([^\n]*+)")
_HEADER_CELLS = re.compile(r"\|\||!!")
_HTML_TAGS = """
    a abbr b bdi bdo big blockquote br caption center cite code data dd del dfn div dl dt em font
    h[1-6] hr i img indicator ins kbd li mark ol p poem q rb ref references rp rt rtc ruby s samp
    section small span strike strong sub sup table tabber tbody td templatestyles th thead time tr
    translate tt tvar u ul var wbr"""
HTML_TAG = re.compile(
    rf"</?({'|'.join(_HTML_TAGS.split())}|[a-z]++(?:-[a-z-]++|(?=[^<>]*+(?<=/)>)))(?![^\s/>])"
    r"(?:[^<>\n]++|\n(?!\n))*+>",
    re.IGNORECASE | re.ASCII,
)
"""A tag whose content is wikitext. An empty or hyphenated one is taken for a farm's own."""


class Templates(NamedTuple):
    around: str
    """The text outside all braces."""
    outermost: list[str]
    """The text inside each outermost pair."""
    names: list[str]
    """What each template, variable or parser function begins with, at any depth."""


class Markup:
    """The passes over one text."""

    is_open = False
    """Whether something was still open at the end, so that more text could change its meaning."""

    def replace_tags(self, text: str, replace: Callable[[str, str, str], str]) -> str:
        """Removes comments, and replaces each extension tag, given its name, content and whole."""
        pieces, done, position, unclosed = list[str](), 0, 0, set[str]()
        while opening := _OPENING.search(text, position):
            position, replacement = opening.end(), ""
            if name := opening[1]:
                name, content = name.lower(), ""
                if not (opening[3] and opening[2].endswith("/")):
                    if name not in unclosed and (closing := _closing(name).search(text, position)):
                        content, position = text[position : closing.start()], closing.end()
                    elif name == "includeonly":
                        self.is_open, position = True, len(text)
                    else:
                        self.is_open = True
                        unclosed.add(name)
                        continue
                if name != "includeonly":
                    replacement = replace(name, content, text[opening.start() : position])
            elif opening[0] == "<!--":
                end = text.find("-->", position)
                self.is_open |= end < 0
                position = len(text) if end < 0 else end + 3
            pieces += text[done : opening.start()], replacement
            done = position
        return "".join([*pieces, text[done:]])

    def split_templates(self, text: str, gap: str) -> Templates:
        """Pairs the braces, and puts `gap` in place of each outermost pair."""
        if "{{" not in text:
            return Templates(text, [], [])
        opened = list[tuple[int, int]]()  # Where each run of braces starts, and how many are left.
        spans: list[tuple[int, int]] = []
        names = []
        for braces in _BRACES.finditer(text):
            position, end = braces.span()
            if text[position] == "{":
                opened.append((position, end - position))
                continue
            while opened and end - position >= 2:
                start, count = opened.pop()
                paired = min(count, end - position, 3)  # Three are a template's parameter.
                if paired == 2 and (name := _NAME.match(text, start + count)):
                    names.append(name[1])
                if (count := count - paired) >= 2:
                    opened.append((start, count))
                position += paired
                while spans and spans[-1][0] > start:
                    spans.pop()
                spans.append((start + count, position))
        self.is_open |= bool(opened)
        ends = [0, *(end for _, end in spans)]
        starts = [*(start for start, _ in spans), len(text)]
        around = gap.join([text[end:start] for end, start in zip(ends, starts, strict=True)])
        return Templates(around, [text[start:end] for start, end in spans], names)

    def replace_links(
        self,
        text: str,
        replace: Callable[[str, str | None], str | None],
        is_file: Callable[[str], bool],
    ) -> str:
        """Replaces each [[link]] by its target and label. Where that gives None, it stays."""

        def replace_closed(link: re.Match[str]) -> str:
            target, label, closing = link.groups()
            if not closing:
                self.is_open |= label is not None and link.end() == len(link.string)
            elif (replacement := replace(target, label)) is not None:
                return replacement
            return link[0]

        text = _LINK.sub(replace_closed, text)
        if "[[" in text:  # Only a file's caption can hold other links, which are gone by now.
            text = _LINK.sub(
                lambda link: replace_closed(link) if is_file(link[1]) else link[0], text
            )
        return text


def gallery_lines(content: str) -> list[tuple[str, str]]:
    """Returns each line's file, and its options and caption."""
    lines = Markup().replace_tags(content, lambda *_: "").splitlines()
    return [line.partition("|")[::2] for line in lines if line.strip()]


def without_tables(text: str) -> str:
    """Leaves only the cells' text, with tabs between those of a line. Links must be gone already.

    Each line is read alone, as a template may be what opens the table.
    """

    def cells(line: re.Match[str]) -> str:
        mark, rest = line.groups()
        if mark in ("{|", "|-"):
            return "\n"
        found = _HEADER_CELLS.split(rest) if mark == "!" else rest.split("||")
        return "\n" + "\t".join(cell.split("|", 1)[-1].strip() for cell in found)

    return _TABLE_LINE.sub(cells, text)


@cache
def _closing(name: str) -> re.Pattern[str]:
    return re.compile(rf"</{name} *>", re.IGNORECASE)
