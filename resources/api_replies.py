"""Reads an HTTP response as a reply of the Action API, or as the fault that it stands for."""

import json
import re
from contextlib import suppress
from typing import Any

import requests

from resources.errors import UserError
from resources.http import raise_if_transient, retry_after
from resources.retries import BusyError, FailedError, ThrottledError, UnreachableError

Json = dict[str, Any]
_CHALLENGE_HEADERS = ("cf-mitigated", "x-amzn-waf-action")
_CHALLENGE = re.compile(rb"<title>Just a moment|cf_chl_opt|anubis_challenge|_Incapsula_Resource")
_OBJECT = re.compile(r'\{\s*"')
_TOO_LARGE = (413, 414)


class NoApiError(UserError):
    def __init__(self, url: str, cause: str = "is no MediaWiki API") -> None:
        super().__init__(f"{url} {cause}. Give the API's own address, which ends in /api.php.")


class BarrierError(UserError):
    """Something in front of the wiki has answered in its place."""


def read_reply(response: requests.Response, url: str, is_known: bool) -> Json:
    """Returns the reply, which may be an error of the wiki's. `is_known` if `url` has given one."""
    status, body = response.status_code, response.content
    if (reply := _json_in(body)) is None:
        refuse_barrier(response, body, url)
        if is_known and (response.is_redirect or status in (403, 404)):
            raise UnreachableError(f"{url} has stopped serving the API: it answered {status}.")
    if response.is_redirect:
        raise NoApiError(url, f"redirects to {response.headers['Location'].partition('?')[0]}")
    raise_if_transient(response, url)
    if reply is not None:
        return reply
    if status in _TOO_LARGE:
        raise FailedError(f"{url} answered {status} {response.reason}.")
    if status == 200 and (is_known or _is_cut(body)):
        raise FailedError(f"{url} sent a reply that is empty or cut off.")
    if response.request.method == "POST":
        raise UserError(f"{url} answered {status} to POST, without which there is no login.")
    raise NoApiError(url, f"is no MediaWiki API (it answered {status})")


def error_for(error: Json, response: requests.Response, url: str) -> UserError:
    """Returns the exception for a reply's `error`, which comes with status 200."""
    code = str(error.get("code"))
    message = f"{url} answered {code}: {error.get('info')}"
    if code == "ratelimited":
        return ThrottledError(message, retry_after(response))
    if code in ("maxlag", "readonly") or code.endswith(("DBConnectionError", "DBReadOnlyError")):
        return BusyError(message, retry_after(response))
    return FailedError(message) if code.startswith("internal_api_error") else UserError(message)


def refuse_barrier(response: requests.Response, body: bytes, url: str) -> None:
    """Raises if an answer that is not the API's came from something in front of the wiki."""
    if any(mark in response.headers for mark in _CHALLENGE_HEADERS) or _CHALLENGE.search(body):
        raise BarrierError(
            f"{url} is behind a challenge page that only a browser can pass. Ask its operator "
            "to let wikiedits through, or for a dump."
        )
    if response.status_code == 401:
        raise BarrierError(
            f"{url} is closed by a login of its web server. Ask its operator for a dump."
        )


def _json_in(body: bytes) -> Json | None:
    """Returns the reply, less the byte-order marks and PHP notices around it."""
    text = body.decode(errors="replace")
    end = 0
    with suppress(ValueError):  # What follows a broken object may be a part of a cut reply.
        while start := _OBJECT.search(text, end):
            reply, end = json.JSONDecoder().raw_decode(text, start.start())
            has_part = any(isinstance(reply.get(n), dict) for n in ("query", "error", "login"))
            if has_part or "batchcomplete" in reply:
                return dict(reply)
    return None


def _is_cut(body: bytes) -> bool:
    text = body.decode("utf-8-sig", errors="replace").strip()
    try:
        json.loads(text)
    except ValueError:
        return text[:1] in ("", "{")
    return False
