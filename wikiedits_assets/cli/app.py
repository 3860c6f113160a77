"""The command line. Commands import what they need as they run, so that --help is instant."""

import errno
import gc
import logging
import os
import sys
from io import TextIOWrapper
from typing import cast

import typer

from resources.errors import UserError, first_line
from wikiedits_assets.cli import diffing, maintaining, reading, serving, writing

app = typer.Typer(
    help="Wikimedia's edit data lake, on your own machine.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    *(writing.demo, writing.build, writing.load, writing.replay, writing.follow),
    *(reading.sql, reading.status, reading.trending, diffing.diff),
    *(serving.up, serving.serve, maintaining.maintain),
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
    except Exception as error:
        if (message := for_the_user(error)) is None:
            raise
        sys.exit(f"Error: {message}")
    finally:
        gc.freeze()  # Spares the collection at exit.


def for_the_user(error: BaseException | None) -> str | None:
    """The message of a fault in the input or the machine. Any other is ours, and shown whole."""
    while error:
        if isinstance(error, UserError):
            return str(error)
        if isinstance(error, OSError):
            cause = "The disk is full" if error.errno == errno.ENOSPC else error.strerror or error
            return f"{cause}{f': {error.filename}' if error.filename else ''}."
        if type(error).__name__ == "OperationalError":  # Each database driver has its own class.
            cause = first_line(getattr(error, "orig", error))
            return f"A database of the lake failed: {cause}."
        error = error.__cause__ or error.__context__
    return None
