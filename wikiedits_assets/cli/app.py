"""The command line. Commands import what they need as they run, so that --help is instant."""

import errno
import gc
import logging
import os
import sys

import typer

from resources.errors import UserError
from wikiedits_assets.cli import reading, serving, writing

app = typer.Typer(
    help="Wikimedia's edit data lake, on your own machine.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    *(writing.demo, writing.build, writing.load, writing.replay, writing.follow),
    *(reading.sql, reading.status, reading.trending),
    *(serving.up, serving.serve),
):
    app.command()(command)


def main() -> None:
    gc.set_threshold(200_000)  # By default, collecting takes a fifth of the time to import.
    os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
    for library in ("dagster", "pyiceberg", "urllib3"):
        logging.getLogger(library).setLevel(logging.ERROR)
    notices = logging.getLogger("wikiedits")
    notices.setLevel(logging.INFO)
    notices.addHandler(logging.StreamHandler())
    notices.propagate = False
    try:
        app()
    except UserError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        cause = "The disk is full" if error.errno == errno.ENOSPC else error.strerror or error
        sys.exit(f"Error: {cause}{f': {error.filename}' if error.filename else ''}.")
    finally:
        gc.freeze()  # Spares the collection at exit.
