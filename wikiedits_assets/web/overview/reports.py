"""Writes an overview as a file to hand on."""

from importlib.resources import files

from wikiedits_assets.explorer.answers import Explorer
from wikiedits_assets.explorer.overview.overview import Overview
from wikiedits_assets.explorer.overview.upkeep import backlogs
from wikiedits_assets.web.overview.wikitext import as_wikitext
from wikiedits_assets.web.pages import render

FORMATS = {".html": "text/html", ".wiki": "text/plain"}
"""The media type of each suffix."""


def report(explorer: Explorer, overview: Overview, suffix: str) -> bytes:
    """Returns the file's content, in the format that its suffix names."""
    lists = backlogs(explorer, overview.wiki)
    if suffix == ".wiki":
        return as_wikitext(overview, lists).encode()
    static = files("wikiedits_assets.web") / "static"
    styles = "".join((static / name).read_text("utf-8") for name in ("style.css", "overview.css"))
    return bytes(
        render(
            "overview/report.html", overview=overview, backlogs=lists, styles=styles, is_report=True
        ).body
    )
