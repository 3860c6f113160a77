"""The links that a page's text holds, by MediaWiki's rules."""

import re
from collections import Counter
from typing import Literal, NamedTuple

from wikiedits_assets.mediawiki.titles import CATEGORY, FILE, MEDIA, SPECIAL, Title
from wikiedits_assets.mediawiki.wikitext.blocks import Blocks
from wikiedits_assets.mediawiki.wikitext.dialect import Dialect, is_forced
from wikiedits_assets.mediawiki.wikitext.markup import (
    GAP,
    HTML_TAG,
    WIKITEXT_MODELS,
    Markup,
    gallery_lines,
    without_tables,
)
from wikiedits_assets.mediawiki.wikitext.redirects import split_redirect
from wikiedits_assets.mediawiki.wikitext.urls import SCHEME, domain_of, spelt, urls_in

Kind = Literal["page", "category", "file", "template", "language", "interwiki", "external"]
MODELS_WITH_LINKS = (*WIKITEXT_MODELS, "css", "javascript")
"""The content models in which MediaWiki looks for links."""
_LINK_OPTION = re.compile(r"\|\s*+link=([^|]*+)")
_ENDS_A_PARAMETER = re.compile(r"[|}]")
_UNFINISHED_URL = re.compile(r"//[^\s\[\]<>|{}\x7f/]*+(?:/(?!/)[^\s\[\]<>|{}\x7f/]*+)*+\{\{")


class Link(NamedTuple):
    kind: Kind
    target_namespace_id: int | None
    target: str
    domain: str | None = None
    is_in_reference: bool | None = None


class LinkReader:
    """Reads the texts of one page."""

    def __init__(self, dialect: Dialect, page: Title) -> None:
        self._dialect, self._page = dialect, page
        self._has_subpages = dialect.has_subpages(page.namespace)
        self._blocks = Blocks(self._read)
        self._held: set[frozenset[Link]] = set()
        self._counts: Counter[Link] = Counter()

    def links(self, text: str) -> frozenset[Link]:
        """Returns the links of a text, read afresh."""
        redirect, text = self._redirect(text)
        return redirect | self._read(Markup(), text)

    def changes(self, text: str) -> tuple[list[Link], list[Link]]:
        """Returns the links that a text has gained and lost since the last one given here."""
        redirect, text = self._redirect(text)
        blocks, counts, gained, lost = {redirect, *self._blocks.of(text)}, self._counts, [], []
        for block in blocks - self._held:
            gained += [link for link in block if link not in counts]
            counts.update(block)
        for block in self._held - blocks:
            for link in block:
                if (left := counts.pop(link) - 1) > 0:
                    counts[link] = left
                else:
                    lost.append(link)
        self._held = blocks
        return gained, lost

    def _redirect(self, text: str) -> tuple[frozenset[Link], str]:
        """A redirect only links to its target, even if that is a category."""
        target, rest = split_redirect(text)
        found = _Found(self._dialect, self._page, has_subpages=False)
        if target:
            found.link(f":{target.lstrip(': ')}", None)
        return frozenset(found.links), rest

    def _read(self, markup: Markup, text: str) -> frozenset[Link]:
        found = _Found(self._dialect, self._page, self._has_subpages)
        found.read(markup, text)
        return frozenset(found.links)


class _Found:
    """Gathers the links of one text."""

    def __init__(self, dialect: Dialect, page: Title, has_subpages: bool) -> None:
        self.dialect, self.page, self.has_subpages = dialect, page, has_subpages
        self.links: set[Link] = set()
        self.is_in_reference = False

    def read(self, markup: Markup, text: str) -> None:
        if "<" in text:
            text = markup.replace_tags(text, self.tag)
        around, outermost, names = markup.split_templates(text, GAP)
        for name in names:
            title = self.dialect.transcluded(self.absolute(name.strip()))
            if title and title.namespace != SPECIAL:
                self.links.add(Link("template", title.namespace, title.text))
        around = markup.replace_links(around, self.link, self.dialect.is_file)
        self.urls(without_tables(f"\n{around}"))
        for template in outermost:
            rest = Markup().replace_links(template, self.link, self.dialect.is_file)
            self.urls(_ENDS_A_PARAMETER.sub(" ", _UNFINISHED_URL.sub(" ", rest)))

    def tag(self, name: str, content: str, _: str) -> str:
        if name == "ref":
            outer, self.is_in_reference = self.is_in_reference, True
            self.read(Markup(), content)
            self.is_in_reference = outer
        elif name in ("gallery", "imagemap"):
            for number, (file, rest) in enumerate(gallery_lines(content)):
                if name == "imagemap" and number:
                    self.read(Markup(), f"{file}|{rest}" if rest else file)
                elif (written := file if self.dialect.is_file(file) else f"File:{file}").strip():
                    self.read(Markup(), self.link(written, rest) or "")
        return GAP

    def link(self, target: str, label: str | None) -> str | None:
        """Notes an internal link, and returns what may hold others. None means that it is text."""
        if not (title := self.dialect.linked(self.absolute(target))):
            return GAP if target.lstrip().startswith("#") else None
        namespace, text, interwiki = title
        if interwiki:
            is_talk = self.page.namespace % 2 == 1
            is_language = self.dialect.is_language(title) and not (is_talk or is_forced(target))
            self.links.add(Link("language" if is_language else "interwiki", None, text))
        elif namespace == MEDIA:
            self.link(f"File:{text.partition(':')[2]}", None)
        elif namespace == FILE and not is_forced(target):
            self.links.add(Link("file", FILE, text))
            return self.caption(label or "")
        elif namespace == CATEGORY and not is_forced(target):
            self.links.add(Link("category", CATEGORY, text))
        elif namespace != SPECIAL and title != self.page:
            self.links.add(Link("page", namespace, text))
        return GAP

    def caption(self, label: str) -> str:
        """Notes where a click on an image leads, and returns the rest of its options."""
        pieces = _LINK_OPTION.split(f"|{label}")
        for target in map(str.strip, pieces[1::2]):
            if SCHEME.match(target):
                self.external(spelt(target))
            else:
                self.link(f":{target.lstrip(':')}", None)
        return "".join(pieces[::2]).replace("|", " ") + GAP

    def urls(self, text: str) -> None:
        if ":" in text or "[//" in text:
            for url in urls_in(HTML_TAG.sub(_unless_anchor, text)):
                self.external(url)

    def external(self, url: str) -> None:
        self.links.add(Link("external", None, url, domain_of(url), self.is_in_reference))

    def absolute(self, target: str) -> str:
        """Resolves `/child` and `../sibling`, where the page's namespace has subpages."""
        if not (self.has_subpages and (name := target.lstrip()).startswith(("/", "../"))):
            return target
        if name.startswith("//"):
            return target
        path, parts = self.page.text.split("/"), name.partition("#")[0].strip("/ ").split("/")
        ups = next((n for n, part in enumerate(parts) if part != ".."), len(parts))
        if ups >= len(path):
            return target
        return ":" + "/".join([*path[: len(path) - ups], *filter(None, parts[ups:])])


def _unless_anchor(tag: re.Match[str]) -> str:
    """MediaWiki shows `<a>` and `<img>` as text, and so makes links of their addresses."""
    return tag[0] if tag[1].lower() in ("a", "img") else GAP
