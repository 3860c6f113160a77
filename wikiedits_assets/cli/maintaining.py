"""The command that tidies the lake."""

import sys
from typing import Annotated

from typer import Option

from resources.errors import UserError


def maintain(
    keep_snapshots: Annotated[
        int | None, Option(min=1, metavar="N", help="Drop all but each wiki's N newest snapshots.")
    ] = None,
    expire_days: Annotated[
        float, Option(min=0, max=36500, metavar="N", help="How long replaced data stays.")
    ] = 7,
    dry_run: Annotated[bool, Option("--dry-run", help="Only report what would be done.")] = False,
) -> None:
    """Remove what wikis have hidden, compact, and free disk."""
    from resources.settings import load_settings
    from wikiedits_assets.defs.jobs.maintenance import Maintenance
    from wikiedits_assets.defs.runner import open_runner
    from wikiedits_assets.notices import in_bytes
    from wikiedits_assets.query.output import print_table

    config = Maintenance(expire_days=expire_days, keep_snapshots=keep_snapshots, dry_run=dry_run)
    with open_runner(load_settings()) as runner:
        steps = runner.maintain(config)
    rows = [(step.what, f"{step.count:,}", in_bytes(step.freed_bytes)) for step in steps]
    rows.append(("in all", "", in_bytes(sum(step.freed_bytes for step in steps))))
    print_table(
        sys.stdout,
        ["what", "count", "would free" if dry_run else "freed"],
        rows,
        [False, True, True],
    )
    if broken := sorted(runner.broken_tables):
        raise UserError(f"These tables of yours could not be built: {', '.join(broken)}.")
