"""A MediaWiki's Action API."""

import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from datetime import datetime
from itertools import islice
from typing import Any, Self
from urllib.parse import urlsplit

import requests
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt

from resources.errors import UserError, cause_of
from resources.gateway import RateLimit
from resources.http import TIMEOUT_SECONDS, http_session

Json = dict[str, Any]
IDS_PER_REQUEST = 50
MAX_LAG_SECONDS = 5
_PARTS_OF_A_REPLY = {"query", "batchcomplete", "error", "login"}
_CHALLENGE_HEADERS = ("cf-mitigated", "x-amzn-waf-action")
_CHALLENGE = re.compile(rb"<title>Just a moment|cf_chl_opt|anubis_challenge|_Incapsula_Resource")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class _LaggingError(UserError):
    seconds: float = MAX_LAG_SECONDS


class NoApiError(UserError):
    def __init__(self, url: str, cause: str = "is no MediaWiki API") -> None:
        super().__init__(f"{url} {cause}. Give the API's own address, which ends in /api.php.")


class _PrivateError(UserError):
    pass


def refuse_barrier(response: requests.Response, body: bytes, url: str) -> None:
    """For an answer that is not the API's: raises if something in front of the wiki gave it."""
    if any(mark in response.headers for mark in _CHALLENGE_HEADERS) or _CHALLENGE.search(body):
        raise UserError(
            f"{url} is behind a challenge page that only a browser can pass. Ask its operator "
            "to let wikiedits through, or for a dump."
        )
    if response.status_code == 401:
        raise UserError(
            f"{url} is closed by a login of its web server. Ask its operator for a dump."
        )


def login_variables(wiki: str) -> tuple[str, str]:
    """Each wiki has its own, so that a password can go to no other."""
    prefix = f"WIKIEDITS_{wiki.upper().replace('-', '_')}"
    return f"{prefix}_USERNAME", f"{prefix}_PASSWORD"


class ActionApi:
    def __init__(
        self, url: str, contact: str, login_as: str | None = None, limit: RateLimit | None = None
    ) -> None:
        """`login_as` names the wiki whose bot password to use, if the environment has one."""
        self.url, self.requests_sent = url, 0
        self._session = http_session(contact, retries=4, also_post=True)
        self._variables = login_variables(login_as) if login_as else None
        self._is_logged_in = False
        self._turn = limit.turn if limit else nullcontext
        self._ignores_lag_until = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._session.close()

    def probe(self) -> None:
        """Raises NoApiError unless an API answers, if only to say that its wiki is private."""
        with suppress(_PrivateError):
            self._call(action="query", meta="siteinfo")

    def query(self, **parameters: object) -> Iterator[Json]:
        """Each reply's `query`, through every continuation, with the wiki's time as `now`.

        `resume` has the parameters that go on from there, unless the reply ends mid-batch.
        """
        if not self._is_logged_in:
            self._log_in()
        continuation: Json = {}
        while True:
            asked = parameters | continuation
            reply = self._call(action="query", curtimestamp=1, **asked)
            continuation = reply.get("continue", {})
            # It would go on for ever, where one revision does not fit into a reply.
            places = continuation.keys() - {"continue"}
            if places and all(continuation[name] == asked.get(name) for name in places):
                raise UserError(
                    f"{self.url} cannot send one of its revisions, which is larger than its "
                    "$wgAPIMaxResultSize. Ask its operator to raise that, or for a dump."
                )
            resume = continuation if reply.get("batchcomplete") else None
            yield (reply.get("query") or {}) | {"now": reply.get("curtimestamp"), "resume": resume}
            if not continuation:
                return

    def listed(self, name: str, **parameters: object) -> Iterator[Json]:
        for reply in self.query(list=name, **parameters):
            yield from reply.get(name, ())

    def _log_in(self) -> None:
        name, password = map(os.getenv, self._variables) if self._variables else (None, None)
        if name and password:
            address = urlsplit(self.url)
            if address.scheme != "https" and address.hostname not in _LOOPBACK:
                raise UserError(f"A password would travel in the clear to {self.url}. Use https.")
            tokens = self._call(action="query", meta="tokens", type="login")["query"]["tokens"]
            token = tokens["logintoken"]
            login = self._call(action="login", lgname=name, lgpassword=password, lgtoken=token)
            if login["login"]["result"] != "Success":
                raise UserError(f"{self.url} refused the login. {self._login_advice()}")
        self._is_logged_in = True

    def _login_advice(self) -> str:
        names = " and ".join(self._variables or ())
        return f"Put a bot password (Special:BotPasswords) in {names}." if names else ""

    def _call(self, **parameters: object) -> Json:
        def told_to_wait(state: RetryCallState) -> float:
            return getattr(state.outcome and state.outcome.exception(), "seconds", 0)

        patiently = Retrying(
            retry=retry_if_exception_type(_LaggingError),
            wait=told_to_wait,
            stop=stop_after_attempt(6),
            reraise=True,
        )
        return patiently(self._send, {"format": "json", "formatversion": 2, **parameters})

    def _send(self, parameters: Json) -> Json:
        self.requests_sent += 1
        if time.monotonic() >= self._ignores_lag_until:
            parameters = parameters | {"maxlag": MAX_LAG_SECONDS}
        # In the body go passwords, which logs must not see, and titles, which can be long.
        is_post = bool(parameters.keys() & {"lgpassword", "titles", "ususers"})
        try:
            with self._turn():
                response = self._session.request(
                    "POST" if is_post else "GET",
                    self.url,
                    params=None if is_post else parameters,
                    data=parameters if is_post else None,
                    timeout=TIMEOUT_SECONDS,
                    allow_redirects=False,
                )
        except requests.RequestException as error:
            raise UserError(f"Could not reach {self.url}: {cause_of(error)}.") from None
        return self._checked(response)

    def _checked(self, response: requests.Response) -> Json:
        if response.is_redirect:
            target = re.sub(r"\?.*", "", response.headers["Location"])
            raise NoApiError(self.url, f"redirects to {target}")
        try:
            reply = response.json()
        except ValueError:
            reply = None
        if reply is None:
            refuse_barrier(response, response.content, self.url)
        if response.status_code == 429 or response.status_code >= 500:
            raise UserError(f"{self.url} keeps answering {response.status_code} {response.reason}.")
        if not isinstance(reply, dict) or not reply.keys() & _PARTS_OF_A_REPLY:
            raise NoApiError(self.url, f"is no MediaWiki API (it answered {response.status_code})")
        if not isinstance(error := reply.get("error"), dict):
            return reply
        if error.get("code") == "maxlag":
            lagging = _LaggingError(f"The database behind {self.url} keeps lagging.")
            lagging.seconds = min(60, int(response.headers.get("Retry-After", MAX_LAG_SECONDS)))
            if error.get("type") == "wikibase-queryservice":
                # Wikidata reports this lag, at times for hours, to slow writers. Reads add none.
                lagging.seconds, self._ignores_lag_until = 0, time.monotonic() + 60
            raise lagging
        if error.get("code") == "readapidenied":
            self._is_logged_in = False
            raise _PrivateError(f"{self.url} is private. {self._login_advice()}")
        raise UserError(f"{self.url} answered {error.get('code')}: {error.get('info')}")


def by_request(items: Iterable[object]) -> Iterator[str]:
    """As many as one request may name, joined as the API wants them."""
    remaining = iter(items)
    while batch := list(islice(remaining, IDS_PER_REQUEST)):
        yield "|".join(map(str, batch))


def api_time(time: datetime) -> str:
    return f"{time:%Y-%m-%dT%H:%M:%SZ}"
