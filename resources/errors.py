"""The one error that users see."""

import errno
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from typing import Any


class UserError(Exception):
    """A fault in the input or its surroundings. The message names the cause and stands alone."""


def causes(error: BaseException) -> Iterator[BaseException]:
    """The error, then what led to it. Dagster's chains can be cycles."""
    seen: set[int] = set()
    link: BaseException | None = error
    while link and id(link) not in seen:
        seen.add(id(link))
        yield link
        link = link.__cause__ or link.__context__


def cause_of(error: BaseException) -> str:
    """The innermost cause, such as "Connection refused", without the layers around it."""
    *_, error = causes(error)
    return getattr(error, "strerror", None) or str(error) or type(error).__name__


def is_interruption(error: BaseException) -> bool:
    """Dagster turns Ctrl-C into an error of its own, and native code into words in any error."""
    signs = r"(KeyboardInterrupt|ExecutionInterruptedError):|^RuntimeError: Query interrupted$"
    return any(re.search(signs, f"{type(cause).__name__}: {cause}") for cause in causes(error))


def for_the_user(error: BaseException) -> str | None:
    """The message of a fault in the input or the machine. Any other is ours, and shown whole."""
    for cause in causes(error):
        if isinstance(cause, UserError):
            return str(cause)
        if isinstance(cause, BrokenExecutor):
            return "A worker process was killed. The machine may have run out of memory."
        if isinstance(cause, OSError):
            reason = "The disk is full" if cause.errno == errno.ENOSPC else cause.strerror or cause
            return f"{reason}{f': {cause.filename}' if cause.filename else ''}."
        if type(cause).__name__ == "OperationalError":  # Each database driver has its own class.
            return f"A database of the lake failed: {first_line(getattr(cause, 'orig', cause))}."
    return None


def first_line(error: object) -> str:
    """Databases put the cause there, and the query or their hints after it."""
    return str(error).strip().partition("\n")[0]


def each_in_turn(tasks: Iterable[Callable[[], Any]]) -> list[Any]:
    """Runs them all though some fail, and then raises the first failure."""
    values, failures = [], []
    for task in tasks:
        try:
            values.append(task())
        except Exception as error:
            if is_interruption(error):
                raise
            failures.append(error)
    if failures:
        raise failures[0]
    return values
