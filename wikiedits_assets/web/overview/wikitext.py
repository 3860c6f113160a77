"""Writes an overview as wikitext that needs no template and no extension."""

import re
from collections.abc import Iterable, Iterator

from wikiedits_assets.explorer.overview.months import spelt
from wikiedits_assets.explorer.overview.names import Link
from wikiedits_assets.explorer.overview.overview import MAX_LISTED, Overview
from wikiedits_assets.explorer.overview.upkeep import Backlog

# A colon makes a link of "mailto:x" and a space makes one of "RFC 1", with no brackets at all.
_MARKUP = re.compile(
    r"""[][{}<>|&~_=\x00-\x1f]|'(?=')|^'|'$|:(?! |$)|(?<=ISBN|PMID)\s|(?<=RFC)\s"""
)


def as_wikitext(overview: Overview, backlogs: list[Backlog]) -> str:
    return "\n".join(_lines(overview, backlogs)) + "\n"


def escaped(text: str) -> str:
    """Returns text that MediaWiki shows as it is, anywhere but at the start of a line."""
    return _MARKUP.sub(lambda match: f"&#{ord(match[0])};", text)


def _linked(part: str | Link) -> str:
    """The leading colon keeps a category, a file or a language from being more than a link."""
    if isinstance(part, str):
        return escaped(part)
    if not part.title:
        return escaped(part.text)
    if part.text == part.title and "''" not in part.title:
        return f"[[:{part.title}]]"
    return f"[[:{part.title}|{escaped(part.text)}]]"


def _unrecorded(link: Link) -> str:
    """Leads to a page by its URL, since a wikilink would take an orphan off the wiki's own list."""
    if not link.title:
        return escaped(link.text)
    return f"[{{{{fullurl:{link.title}}}}} {escaped(link.text)}]"


def _lines(overview: Overview, backlogs: list[Backlog]) -> Iterator[str]:
    month, figures = overview.month, overview.figures
    yield f"This is how '''{escaped(overview.site)}''' did in '''{spelt(month)}'''."
    yield from overview.caveats
    yield from _table(
        ["", spelt(month), *map(spelt, overview.compared)],
        (
            [
                figure.title + (f" ({figure.detail})" if figure.detail else ""),
                f"'''{figure.written(month)}'''",
                *(
                    figure.written(each) + f" ({change})" * bool(change)
                    for each in overview.compared
                    for change in [figure.change_since(each)]
                ),
            ]
            for figure in figures
        ),
    )
    if overview.findings:
        yield "\n== What stands out =="
        yield from ("* " + "".join(map(_linked, finding)) for finding in overview.findings)
    for heading, entries in overview.lists.items():
        yield f"\n== {heading} =="
        yield from _table(["", "Edits"], ([_linked(each.link), each.written] for each in entries))
    yield "\n== Month by month =="
    months = [each for each in overview.recent if each in overview.months]
    yield from _table(
        ["", *(figure.title for figure in figures)],
        ([spelt(each), *(figure.written(each) for figure in figures)] for each in months[::-1]),
    )
    if backlogs:
        yield "\n== Articles that need work =="
        yield "These are as the wiki stood when the report was made."
    for backlog in backlogs:
        yield f"\n=== {backlog.heading}: {backlog.total:,} ===\n{backlog.meaning}"
        if entries := backlog.entries[:MAX_LISTED]:
            rows = ([_unrecorded(each.link), each.written] for each in entries)
            yield from _table(["", backlog.unit.capitalize()], rows)
    yield "\n== About these figures =="
    yield from (f"; {figure.title}\n: {figure.meaning}" for figure in figures)
    yield "\n" + " ".join([*overview.notes, "Made with wikiedits."])


def _table(headings: list[str], rows: Iterable[list[str]]) -> Iterator[str]:
    yield '{| class="wikitable plainlinks" style="text-align: right"'
    yield "! " + " !! ".join(headings)
    for first, *others in rows:
        yield "|-"
        yield f'| style="text-align: left" | {first} || ' + " || ".join(others)
    yield "|}"
