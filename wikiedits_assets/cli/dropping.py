"""The command that takes a mistake back."""

import sys
from typing import Annotated

from typer import Argument, Option, confirm

from resources.errors import UserError


def drop(
    wiki: Annotated[str, Argument(help="The wiki's name in this lake.")],
    snapshot: Annotated[
        str | None, Option(metavar="YYYY-MM", help="Drop only this. Default: the whole wiki.")
    ] = None,
    source: Annotated[
        int | None,
        Option(metavar="N", help="Drop only this dump or log, as `status WIKI` lists it."),
    ] = None,
    yes: Annotated[bool, Option("--yes", help="Don't ask.")] = False,
) -> None:
    """Take a wiki, a snapshot or one dump out of the lake."""
    from resources.settings import load_settings
    from wikiedits_assets.defs.runner import open_runner
    from wikiedits_assets.notices import in_bytes
    from wikiedits_assets.query.output import print_table

    named = " ".join(filter(None, (wiki, snapshot, None if source is None else f"source {source}")))
    with open_runner(load_settings()) as runner:
        rows = [
            (step.what, f"{step.count:,}", in_bytes(step.freed_bytes) if step.freed_bytes else "")
            for step in runner.drop(wiki, snapshot, yes, source)
        ]
        names = ["dropped" if yes else "would go", "count", "disk"]
        print_table(sys.stdout, names, rows, [False, True, True])
        if not yes:
            if not confirm(f"\nDrop {named}? Your own files stay"):
                raise UserError("Nothing was dropped.")
            runner.drop(wiki, snapshot, source=source)
    print(f"\nDropped {named}. To free its disk at once: wikiedits maintain --expire-days 0")
