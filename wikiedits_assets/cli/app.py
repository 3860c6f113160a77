"""The command line. Commands import what they need as they run, so that --help is instant."""

import gc
import logging
import os
import sys
from io import TextIOWrapper
from typing import cast

import typer

from resources.errors import causes, for_the_user
from wikiedits_assets.cli import blame, diffing, dropping, maintaining, reading, serving, writing

app = typer.Typer(
    help="Wikimedia's edit data lake, on your own machine.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    *(writing.demo, writing.build, writing.load, writing.replay, writing.follow),
    *(reading.sql, reading.status, reading.trending, diffing.diff, blame.blame),
    *(serving.up, serving.serve, maintaining.maintain, dropping.drop),
):
    app.command()(command)


def main() -> None:
    gc.set_threshold(200_000)  # By default, collecting takes a fifth of the time to import.
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")  # As stderr does.
    os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
    for library in ("dagster._core", "pyiceberg", "urllib3"):
        logging.getLogger(library).setLevel(logging.ERROR)
    notices = logging.getLogger("wikiedits")
    notices.setLevel(logging.INFO)
    notices.addHandler(logging.StreamHandler())
    notices.propagate = False
    try:
        app()
    except BaseException as error:
        # Inside a run, Dagster turns Ctrl-C into an error of its own.
        if any("Interrupt" in type(cause).__name__ for cause in causes(error)):
            print("Interrupted. Each table is as it was, or whole.", file=sys.stderr)
            sys.exit(130)
        if isinstance(error, SystemExit) or (message := for_the_user(error)) is None:
            raise
        sys.exit(f"Error: {message}")
    finally:
        gc.freeze()  # Spares the collection at exit.
