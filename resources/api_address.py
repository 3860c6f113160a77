"""Finds a wiki's API from the address of any of its pages."""

import re
from urllib.parse import urljoin, urlsplit

import requests
from lxml import etree

from resources.action_api import ActionApi, NoApiError, refuse_barrier
from resources.errors import UserError, cause_of
from resources.gateway import rate_limit
from resources.http import TIMEOUT_SECONDS, http_session
from resources.settings import Settings

_HEAD_BYTES = 2**18
_SCRIPT = re.compile(r"/(api|index)\.php\b.*")


def find_api(settings: Settings, given: str) -> str:
    """Sends no password, so it may follow redirects."""
    check_address(address := with_scheme(given))
    try:
        with (
            http_session(settings.contact, retries=2) as session,
            session.get(address, timeout=TIMEOUT_SECONDS, stream=True) as response,
        ):
            page, head = response.url, next(response.iter_content(_HEAD_BYTES), b"")
    except requests.RequestException as error:
        advice = "" if address == given else f" If it has no https, give http://{given}."
        raise UserError(f"Could not reach {address}: {cause_of(error)}.{advice}") from None
    for url in _candidates(page, head):
        with ActionApi(url, settings.contact, limit=rate_limit(settings, url)) as api:
            try:
                api.probe()
            except NoApiError:
                continue
        return url
    # Only now, as many wikis challenge browsers but leave their API open to programs.
    refuse_barrier(response, head, address)
    raise UserError(
        f"{address} is not a MediaWiki site, or its API is turned off (the page answered "
        f"{response.status_code}). If it is one, give the address of its api.php, which "
        "Special:Version shows."
    )


def is_address(text: str) -> bool:
    """No wiki's name has a dot, a colon or a slash."""
    return bool(re.match(r"\w+://|[\w-]+((\.[\w-]+)+(:\d+)?|:\d+)(/|$)", text))


def with_scheme(address: str) -> str:
    return address if re.match(r"\w+://", address) else f"https://{address}"


def check_address(address: str) -> None:
    try:
        parts = urlsplit(address)
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.username:
        raise UserError("Give an address with no login in it, such as https://wiki.example.org.")


def _candidates(page: str, head: bytes) -> list[str]:
    """The API that the page advertises, then the usual places on the page's own host."""
    document = etree.HTML(head) if head.strip() else None
    links = [] if document is None else document.iterfind(".//link[@rel='EditURI'][@href]")
    advertised = [urljoin(page, link.get("href", "")).partition("?")[0] for link in links]
    path = urlsplit(page).path
    beside = [_SCRIPT.sub("/api.php", path)] if _SCRIPT.search(path) else []
    usual = [urljoin(page, place) for place in (*beside, "/w/api.php", "/api.php", "api.php")]
    # A wiki behind a proxy may advertise another scheme or host than the one that answered.
    on_this_host = [urljoin(page, urlsplit(url).path) for url in advertised]
    return list(dict.fromkeys([*usual[: len(beside)], *on_this_host, *advertised, *usual]))
