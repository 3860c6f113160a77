"""A client of a MediaWiki's Action API, which logs in, asks again and asks for less."""

import logging
import os
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import accumulate
from typing import Self
from urllib.parse import quote, urlsplit

from resources.api_replies import Json as Json
from resources.api_replies import error_for, read_reply
from resources.errors import UserError
from resources.gateway import RateLimit
from resources.http import TIMEOUT_SECONDS, http_session, network_faults
from resources.retries import (
    AT_FIRST,
    BRIEF,
    PATIENT,
    BusyError,
    FailedError,
    Pace,
    ThrottledError,
    Tries,
    retried,
)

IDS_PER_REQUEST = 50
MAX_LAG_SECONDS = 5
_LONGEST_LIST_BYTES = 6000
"""Web servers take some 8 kB of address."""
_GROWTH = 1.1
"""By how much a batch that was halved grows with each success."""
_LOOPBACK = ("localhost", "127.0.0.1", "::1")

_Ask = Callable[[int, Json, Tries], Iterator[Json]]
"""Gives the replies for a batch of this size, with these parameters changed."""


class PrivateError(UserError):
    """The wiki shows nothing without a login."""


class SwitchedOffError(UserError):
    """The wiki's operator has disabled a module."""


def login_variables(wiki: str) -> tuple[str, str]:
    """Returns the names of a wiki's own variables, so that a password can go to no other."""
    prefix = f"WIKIEDITS_{wiki.upper().replace('-', '_')}"
    return f"{prefix}_USERNAME", f"{prefix}_PASSWORD"


class ActionApi:
    def __init__(
        self,
        url: str,
        contact: str,
        login_as: str | None = None,
        limit: RateLimit | None = None,
        patient: bool = False,
    ) -> None:
        """`login_as` names the wiki whose bot password to use, if the environment has one."""
        self.url, self.requests_sent = url, 0
        self._session, self._pace = http_session(contact), Pace()
        self._variables = login_variables(login_as) if login_as else None
        self._turn = limit.turn if limit else nullcontext
        self._is_patient, self._has_answered, self._is_logged_in = patient, False, False
        self._denials = 0
        self._ignores_lag_until = 0.0
        self._sizes: dict[tuple[object, ...], float] = {}
        """The size that works, for each kind of batch that has failed."""
        self._offered: dict[str, bool] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._session.close()

    def query(self, lighter: Json | None = None, /, **parameters: object) -> Iterator[Json]:
        """Yields each reply's `query`, through every continuation, with the wiki's time as `now`.

        `resume` has the parameters that go on from there, unless the reply ends mid-batch.
        A numeric limit is halved while it fails. For one item that still fails, `lighter` takes
        the place of some parameters.
        """
        limits = [n for n, v in parameters.items() if n.endswith("limit") and isinstance(v, int)]
        if not limits:
            yield from self._replies(parameters, self._tries)
            return
        name, continuation = limits[0], Json()

        def ask(size: int, changes: Json, tries: Tries) -> Iterator[Json]:
            for reply in self._replies(parameters | changes | {name: size}, tries, continuation):
                yield reply
                # A generator's batch would lose items if it grew midway.
                if reply["resume"] is not None or "generator" not in parameters:
                    ends.append(reply["continue"])
                    return

        while True:
            ends = [Json()]
            yield from self._batch(name, int(f"{parameters[name]}"), parameters, lighter, ask)
            if not (continuation := ends[-1]):
                return

    def query_each(
        self,
        name: str,
        items: Iterable[object],
        lighter: Json | None = None,
        /,
        **parameters: object,
    ) -> Iterator[Json]:
        """Is `query` for any number of ids or titles, which go into the parameter `name`."""
        values, done = list(map(str, items)), 0

        def ask(size: int, changes: Json, tries: Tries) -> Iterator[Json]:
            batch = "|".join(values[done : done + size])
            return self._replies(parameters | changes | {name: batch}, tries)

        while done < len(values):
            lengths = accumulate(
                len(quote(v, "")) + 3 for v in values[done : done + IDS_PER_REQUEST]
            )
            most = max(1, sum(length <= _LONGEST_LIST_BYTES for length in lengths))
            done += yield from self._batch(name, most, parameters, lighter, ask)

    def listed(self, name: str, **parameters: object) -> Iterator[Json]:
        for reply in self.query(list=name, **parameters):
            yield from reply.get(name, ())

    def offers(self, name: str, otherwise: str) -> bool:
        """Returns whether a list is switched on. If not, says once what that costs."""
        if name not in self._offered:
            try:
                self._offered[name] = bool(next(self.query(list=name)))
            except SwitchedOffError as error:
                self._offered[name] = False
                logging.getLogger("wikiedits").warning(f"{error} {otherwise}")
        return self._offered[name]

    @property
    def _tries(self) -> Tries:
        return (PATIENT if self._has_answered else AT_FIRST) if self._is_patient else BRIEF

    def _batch(
        self, name: str, most: int, parameters: Json, lighter: Json | None, ask: _Ask
    ) -> Generator[Json, None, int]:
        """Yields the replies for the largest batch that works, and returns its size."""
        kind = name, *(value for key, value in parameters.items() if key.endswith("prop"))
        twice = replace(self._tries, failed=2)
        while True:
            size = int(min(most, self._sizes.get(kind, most)))
            if size < most:
                self._sizes[kind] *= _GROWTH
            try:
                yield from ask(size, {}, twice if size > 1 or lighter else self._tries)
            except FailedError:
                if size > 1:
                    self._sizes[kind] = size // 2
                    continue
                if not lighter:
                    raise
                replies = list(ask(1, lighter, self._tries))
                # Only now is the server known to be up, and so the item to be at fault.
                with suppress(FailedError):
                    replies = list(ask(1, {}, twice))
                yield from replies
            return size

    def _replies(self, parameters: Json, tries: Tries, start: Json | None = None) -> Iterator[Json]:
        continuation = start or {}
        while True:
            asked = parameters | continuation
            reply = self._call({"action": "query", "curtimestamp": 1, **asked}, tries)
            found, continuation = reply.get("query") or {}, reply.get("continue", {})
            if (name := asked.get("list")) and name not in found and "warnings" in reply:
                raise SwitchedOffError(f"{self.url} has switched off list={name}.")
            # It would go on for ever, where one item does not fit into a reply.
            places = continuation.keys() - {"continue"}
            if places and all(continuation[name] == asked.get(name) for name in places):
                raise FailedError(
                    f"{self.url} cannot send an item that is larger than its "
                    "$wgAPIMaxResultSize. Ask its operator to raise that, or for a dump."
                )
            resume = continuation if reply.get("batchcomplete") else None
            yield found | {
                "now": reply.get("curtimestamp"),
                "resume": resume,
                "continue": continuation,
            }
            if not continuation:
                return

    def _call(self, parameters: Json, tries: Tries) -> Json:
        was_throttled = False

        def attempt() -> Json:
            nonlocal was_throttled
            try:
                self._log_in()
                return self._send(parameters)
            except ThrottledError:
                was_throttled = True
                raise

        reply = retried(attempt, tries)
        self._denials = 0
        if was_throttled:
            self._pace.slow_down()
        return reply

    def _log_in(self) -> None:
        """Is tried again as a whole, as a token is good for one login."""
        name, password = map(os.getenv, self._variables) if self._variables else (None, None)
        if self._is_logged_in or not (name and password):
            return
        address = urlsplit(self.url)
        if address.scheme != "https" and address.hostname not in _LOOPBACK:
            raise UserError(f"A password would travel in the clear to {self.url}. Use https.")
        self._session.cookies.clear()
        tokens = self._send({"action": "query", "meta": "tokens", "type": "login"})
        token = tokens["query"]["tokens"]["logintoken"]
        login = self._send(
            {"action": "login", "lgname": name, "lgpassword": password, "lgtoken": token}
        )
        if login["login"]["result"] != "Success":
            raise UserError(f"{self.url} refused the login. {self._login_advice()}")
        self._is_logged_in = True

    def _login_advice(self) -> str:
        names = " and ".join(self._variables or ())
        return f"Put a bot password (Special:BotPasswords) in {names}." if names else ""

    def _send(self, parameters: Json) -> Json:
        self.requests_sent += 1
        parameters = {"format": "json", "formatversion": 2, **parameters}
        if time.monotonic() >= self._ignores_lag_until:
            parameters["maxlag"] = MAX_LAG_SECONDS
        # Some hosts refuse POST, but no log may see a password.
        if "lgpassword" in parameters:
            send = partial(self._session.post, data=parameters)
        else:
            send = partial(self._session.get, params=parameters)
        self._pace.wait()
        with self._turn(), network_faults(self.url):
            response = send(self.url, timeout=TIMEOUT_SECONDS, allow_redirects=False)
        reply = read_reply(response, self.url, self._has_answered)
        self._has_answered = True
        if not isinstance(error := reply.get("error"), dict):
            return reply
        if error.get("type") == "wikibase-queryservice":
            # Wikidata reports this lag, at times for hours, to slow writers. Reads add none.
            self._ignores_lag_until = time.monotonic() + 60
            raise BusyError(f"The query service behind {self.url} lags.")
        if error.get("code") == "readapidenied":
            raise self._denial()
        raise error_for(error, response, self.url)

    def _denial(self) -> UserError:
        """Returns an error that leads to a new login, unless logins have not helped."""
        was_logged_in, self._is_logged_in = self._is_logged_in, False
        if not was_logged_in:
            return PrivateError(f"{self.url} is private. {self._login_advice()}")
        self._denials += 1
        if self._denials < 3:
            return BusyError(f"{self.url} has ended the session.")
        return PrivateError(
            f"{self.url} is private, and shows nothing after a login either. The account may "
            "lack the right to read, or the wiki may keep no sessions."
        )


def api_time(time: datetime) -> str:
    return f"{time:%Y-%m-%dT%H:%M:%SZ}"
