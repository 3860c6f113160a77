"""The command line. Commands import what they need as they run, so that --help is instant."""

import gc
import logging
import os
import signal
import sys
from collections.abc import Callable
from io import TextIOWrapper
from itertools import chain
from threading import Timer
from typing import Annotated, Any, cast

import typer
from typer.core import TyperGroup

from resources.errors import for_the_user, is_interruption
from wikiedits_assets.cli import (
    blame,
    corpus,
    diffing,
    dropping,
    maintaining,
    reading,
    reporting,
    serving,
    writing,
)

_BY_PURPOSE: dict[str, list[Callable[..., None]]] = {
    "Fill the lake": [writing.demo, writing.build, writing.load, writing.replay, writing.follow],
    "Ask it": [
        reading.sql,
        reading.status,
        reporting.report,
        reading.trending,
        blame.blame,
        diffing.diff,
        reading.export,
        corpus.corpus,
    ],
    "Run it": [serving.up, serving.serve, writing.editors, maintaining.maintain, dropping.drop],
}


class _Commands(TyperGroup):
    """Typer's own sections need Rich, which would slow --help down."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for purpose, commands in _BY_PURPOSE.items():
            names = [command.__name__ for command in commands]
            with formatter.section(purpose):
                formatter.write_dl(
                    [(f"{name:8}", self.commands[name].get_short_help_str(80)) for name in names]
                )


app = typer.Typer(
    cls=_Commands,
    help="Wikimedia's edit data lake, on your own machine.",
    epilog="Start with `wikiedits demo`. `wikiedits COMMAND --help` lists a command's options.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in chain.from_iterable(_BY_PURPOSE.values()):
    app.command()(command)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"wikiedits {version('wikiedits')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def _repeat_lost_interrupt(unraisable: "sys.UnraisableHookArgs") -> None:
    """Python drops an error that arises in a finalizer, and so a Ctrl-C that lands in one."""
    if unraisable.exc_value and is_interruption(unraisable.exc_value):
        Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
    else:
        sys.__unraisablehook__(unraisable)


def main() -> None:
    sys.unraisablehook = _repeat_lost_interrupt
    gc.set_threshold(200_000)  # By default, collecting takes a fifth of the time to import.
    sys.setswitchinterval(0.0002)  # A thread that comes back from native code waits this long.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy's unused threads spin as it starts.
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")  # As stderr does.
    os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
    for library in ("dagster._core", "pyiceberg", "urllib3"):
        logging.getLogger(library).setLevel(logging.ERROR)
    logging.getLogger("sqlalchemy.pool").setLevel(logging.CRITICAL)  # It logs what it raises.
    notices = logging.getLogger("wikiedits")
    notices.setLevel(logging.INFO)
    notices.addHandler(handler := logging.StreamHandler())
    if sys.stderr.isatty():  # Clears any progress bar, which then comes back on the next line.
        handler.setFormatter(logging.Formatter("\r\x1b[K%(message)s"))
    notices.propagate = False
    try:
        app()
    except BaseException as error:
        if is_interruption(error):
            print("Interrupted. Each table is as it was, or whole.", file=sys.stderr)
            sys.exit(130)
        if isinstance(error, SystemExit) or (message := for_the_user(error)) is None:
            raise
        sys.exit(f"Error: {message}")
    finally:
        gc.freeze()  # Spares the collection at exit.
