"""HTTP as Wikimedia asks for it: named, and patient when told to wait."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

import requests
from urllib3 import Retry
from urllib3.exceptions import InvalidHeader, MaxRetryError

from resources.contact import is_placeholder
from resources.errors import UserError, cause_of
from resources.retries import (
    BusyError,
    FailedError,
    ThrottledError,
    Tries,
    UnreachableError,
    retried,
)

TIMEOUT_SECONDS = (10, 60)
"""To connect, and between bytes."""


def http_session(contact: str) -> requests.Session:
    session = requests.Session()
    comment = f" ({contact})" if contact and not is_placeholder(contact) else ""
    session.headers["User-Agent"] = f"wikiedits/{version('wikiedits')}{comment}"
    return session


def get(session: requests.Session, url: str, tries: Tries, **options: Any) -> requests.Response:
    """Returns the first response that is not that of a busy or failing server."""

    def attempt() -> requests.Response:
        with network_faults(url):
            response = session.get(url, **{"timeout": TIMEOUT_SECONDS, **options})
        raise_if_transient(response, url)
        return response

    return retried(attempt, tries)


@contextmanager
def network_faults(url: str) -> Iterator[None]:
    """Turns the errors of `requests` into those that the retry policy knows."""
    try:
        yield
    except (requests.TooManyRedirects, requests.exceptions.InvalidURL) as error:
        raise UserError(f"Could not read {url}: {cause_of(error)}.") from None
    except requests.RequestException as error:
        if error.args and isinstance(error.args[0], MaxRetryError):
            raise UnreachableError(f"Could not reach {url}: {cause_of(error)}.") from None
        raise FailedError(f"Could not read {url}: {cause_of(error)}.") from None


def raise_if_transient(response: requests.Response, url: str) -> None:
    """Raises a TransientError, and closes the response, if its status calls for asking again."""
    status, seconds = response.status_code, retry_after(response)
    if status not in (408, 429) and status < 500:
        return
    response.close()
    kind = ThrottledError if status == 429 else BusyError if seconds else FailedError
    raise kind(f"{url} answered {status} {response.reason}".rstrip() + ".", seconds)


def retry_after(response: requests.Response) -> float:
    """Returns the seconds that the header asks for, as a number or a date, or else 0."""
    try:
        return Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    except InvalidHeader:
        return 0
