"""The command that compares two snapshots."""

import sys
from typing import Annotated, Literal

from typer import Argument, Option

from wikiedits_assets.cli.reading import deliver


def diff(
    wiki: str,
    old: Annotated[str, Argument(help="The older snapshot, as YYYY-MM.")],
    new: Annotated[str, Argument(help="The newer one.")],
    file_format: Annotated[Literal["table", "csv", "tsv", "jsonl"], Option("--format")] = "table",
) -> None:
    """Show why totals changed between two snapshots."""
    from resources.settings import load_settings
    from wikiedits_assets.query.diff import compare, print_account
    from wikiedits_assets.query.run import open_lake

    with open_lake(load_settings()) as (lake, session):
        compared = compare(lake, session, wiki, old, new)
        if file_format == "table":
            print_account(session, compared, old, new, sys.stdout)
        else:
            deliver(
                session.result("FROM $rows", rows=compared.changes), file_format, None, lake.scratch
            )
