"""The command that says who wrote a page."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from wikiedits_assets.cli.reading import Format, deliver, format_for

if TYPE_CHECKING:
    from wikiedits_assets.query.blame import Blame

_MAX_AUTHORS = 25


def blame(
    wiki: Annotated[str, Argument(help="Its name in this lake.")],
    title: Annotated[str, Argument(help="The page's title today, as in 'Talk:Tree frog'.")],
    at: Annotated[str | None, Option(metavar="TIME", help="The page as it stood then.")] = None,
    prose: Annotated[bool, Option("--prose", help="Leave markup and templates out.")] = False,
    file_format: Annotated[
        Format | None,
        Option("--format", help="Give the text, run by run. Default: sum up the authors."),
    ] = None,
    output: Annotated[Path | None, Option(metavar="FILE", help="Write the runs here.")] = None,
) -> None:
    """Show who wrote each part of a page's text."""
    file_format = format_for(file_format, output)

    from resources.settings import load_settings
    from wikiedits_assets.notices import notices
    from wikiedits_assets.query import blame as blaming
    from wikiedits_assets.query.run import open_lake
    from wikiedits_assets.query.wiki_text import WikiText
    from wikiedits_assets.times import parsed_time

    time = None if at is None else parsed_time(at)
    with open_lake(load_settings()) as (lake, session):
        text = WikiText(lake, session, wiki)
        found = blaming.blame(text, text.page_titled(title), time, prose)
        if file_format:
            rows = session.result("FROM $runs", runs=session.from_arrow(found.rows()))
            deliver(rows, file_format, output, lake.scratch)
        else:
            _print_authors(found)
    if found.notes:
        notices.warning(" ".join(found.notes))


def _print_authors(found: "Blame") -> None:
    from wikiedits_assets.notices import counted
    from wikiedits_assets.query.output import print_table

    shown, authors = found.shown, found.authors()
    when = f", of {shown.revision_dt:%Y-%m-%d %H:%M} UTC," if shown.revision_dt else ""
    if not authors:
        print(f"Revision {shown.revision_id}{when} has no words. For an earlier text, pass --at.")
        return
    words = f"{counted(found.words, 'word')} by {counted(len(authors), 'author')}"
    print(f"Revision {shown.revision_id}{when} has {words}.\n")
    rows: list[tuple[object, ...]] = [
        (name or "(hidden)", f"{words:,}", f"{percent:.1f}%", edits, latest and latest.date())
        for name, words, percent, edits, latest in authors[:_MAX_AUTHORS]
    ]
    if rest := authors[_MAX_AUTHORS:]:
        _, counts, percents, revisions, _ = zip(*rest, strict=True)
        totals = f"{sum(counts):,}", f"{sum(percents):.1f}%", sum(revisions)
        rows.append((f"({counted(len(rest), 'other')})", *totals, ""))
    names = ["author", "words", "share", "edits", "latest"]
    print_table(sys.stdout, names, rows, [False, True, True, True, False])
