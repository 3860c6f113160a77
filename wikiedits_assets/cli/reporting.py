"""The command that writes a wiki's report."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from resources.errors import UserError


def report(
    wiki: Annotated[str, Argument(help="The wiki's name in the lake.")],
    output: Annotated[Path, Option(metavar="FILE", help="Ends in .html, or .wiki for wikitext.")],
    month: Annotated[
        str | None, Option(metavar="YYYY-MM", help="Default: the last whole month with edits.")
    ] = None,
) -> None:
    """Write a wiki's overview of a month, to publish."""
    from resources.settings import load_settings
    from wikiedits_assets.explorer.answers import Explorer
    from wikiedits_assets.explorer.overview.overview import overview
    from wikiedits_assets.notices import notices
    from wikiedits_assets.query.run import open_lake
    from wikiedits_assets.web.overview import reports

    if (suffix := output.suffix.lower()) not in reports.FORMATS:
        raise UserError(f"End {output} in .html for a web page, or in .wiki for wikitext.")
    with open_lake(load_settings()) as (lake, session):
        explorer = Explorer(lake, session)
        found = overview(explorer, wiki, month)
        output.write_bytes(reports.report(explorer, found, suffix))
    notices.info(
        " ".join([f"Wrote the report on {wiki} for {found.month} to {output}.", *found.caveats])
    )
