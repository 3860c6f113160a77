"""The one policy for asking a server again: after which faults, how often and how soon."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from time import sleep
from typing import TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception_type

from resources.errors import UserError

_T = TypeVar("_T")
_LONGEST_PAUSE_SECONDS, _LONGEST_RETRY_AFTER_SECONDS = 60, 3600
_PAUSE_WORTH_A_NOTICE_SECONDS = 8
_notices = logging.getLogger("wikiedits")


class TransientError(UserError):
    """Asking again may succeed. The subclass says how likely that is."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class BusyError(TransientError):
    """The server has told us to come back later."""


class ThrottledError(BusyError):
    """The server has told us that we ask too often."""


class UnreachableError(TransientError):
    """No connection could be made, or none to the service."""


class FailedError(TransientError):
    """The server failed on this request. A smaller one may succeed."""


@dataclass(frozen=True)
class Tries:
    """How often a request is sent at most, by its last fault."""

    busy: int
    unreachable: int
    failed: int
    seconds: float
    """No pause is begun that would take the sum of them past this."""

    def after(self, error: TransientError) -> int:
        if isinstance(error, BusyError):
            return self.busy
        return self.unreachable if isinstance(error, UnreachableError) else self.failed


ONCE = Tries(busy=1, unreachable=1, failed=1, seconds=0)
BRIEF = Tries(busy=5, unreachable=3, failed=5, seconds=60)
"""Some seconds, for work that is soon started again anyway."""
AT_FIRST = Tries(busy=17, unreachable=3, failed=5, seconds=90)
"""For long work, until the server has answered: its address may be wrong."""
PATIENT = Tries(busy=17, unreachable=17, failed=17, seconds=4200)
"""Ten minutes, which outlasts a restart, or an hour if the server asks for that."""


def retried(attempt: Callable[[], _T], tries: Tries) -> _T:
    """Calls `attempt` until it raises no TransientError, or has used up its tries."""
    return Retrying(
        retry=retry_if_exception_type(TransientError),
        stop=lambda state: (
            state.attempt_number >= tries.after(_fault(state))
            or state.idle_for + state.upcoming_sleep > tries.seconds
        ),
        wait=_pause,
        before_sleep=_tell_of_pause,
        sleep=sleep,
        reraise=True,
    )(attempt)


@dataclass
class Pace:
    """The gap between requests. It doubles when the server throttles us, and closes slowly."""

    seconds: float = 0

    def wait(self) -> None:
        if self.seconds > 0.01:
            sleep(self.seconds)
        self.seconds *= 0.98

    def slow_down(self) -> None:
        self.seconds = min(10, max(0.25, 2 * self.seconds))


def _fault(state: RetryCallState) -> TransientError:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, TransientError)
    return error


def _pause(state: RetryCallState) -> float:
    """Returns 0, 1, 2, 4... seconds, unless the server asks for more."""
    growing = min(_LONGEST_PAUSE_SECONDS, (1 << state.attempt_number) // 4)
    return max(growing, min(_LONGEST_RETRY_AFTER_SECONDS, _fault(state).retry_after))


def _tell_of_pause(state: RetryCallState) -> None:
    if state.upcoming_sleep >= _PAUSE_WORTH_A_NOTICE_SECONDS:
        _notices.info(f"{_fault(state)} Asking again in {state.upcoming_sleep:.0f} s.")
