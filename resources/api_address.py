"""Finds a wiki's API from the address of any of its pages."""

import re
from contextlib import suppress
from urllib.parse import unquote, urljoin, urlsplit

import requests
from lxml import etree

from resources.action_api import ActionApi, Json, PrivateError
from resources.api_replies import NoApiError, refuse_barrier
from resources.errors import UserError
from resources.gateway import rate_limit
from resources.http import TIMEOUT_SECONDS, http_session, network_faults, raise_if_transient
from resources.retries import (
    BRIEF,
    BusyError,
    TransientError,
    UnreachableError,
    retried,
)
from resources.settings import Settings

_HEAD_BYTES = 2**20
_DEEPEST_FOLDER = 3
_SCRIPT = re.compile(r"/(api|index)\.php\b.*")


def find_api(settings: Settings, given: str) -> str:
    """Returns the API of the wiki at an address. It sends no password, so follows redirects."""
    check_address(address := with_scheme(given))
    try:
        response, head = _read_head(settings, address)
    except UnreachableError as error:
        advice = "" if address == given else f" If it has no https, give http://{given}."
        raise UserError(f"{error}{advice}") from None
    # A redirect may lead to a page that all wikis of a farm share, such as a form for consent.
    is_same_host = urlsplit(response.url).hostname == urlsplit(address).hostname
    pages = [_at_path(response.url, urlsplit(address).path)] * is_same_host + [response.url]
    faults: list[UserError] = []
    for url, is_guess in _candidates(response.url, head, asked=pages[0]).items():
        try:
            is_its_api = _serves(settings, url, pages if is_guess else [])
        except BusyError as error:
            raise UserError(f"The server of {address} is busy. {error}") from None
        except NoApiError:
            continue
        except UserError as error:
            faults.append(error)
            continue
        if is_its_api:
            return url
        faults.append(
            UserError(
                f"{address} is no page of the wiki whose API is {url}, and no other API was "
                "found. Give the address of its own api.php, which Special:Version shows."
            )
        )
    # Only now, as many wikis challenge browsers but leave their API open to programs.
    refuse_barrier(response, head, address)
    if response.status_code >= 500:
        raise UserError(f"{address} answered {response.status_code}, and so may be down.")
    if faults:
        raise faults[0]
    raise UserError(
        f"{address} is not a MediaWiki site, or its API is turned off (the page answered "
        f"{response.status_code}). If it is one, give the address of its api.php, which "
        "Special:Version shows."
    )


def is_address(text: str) -> bool:
    """Tells an address from a wiki's name, which has no dot, colon or slash."""
    return bool(re.match(r"\w+://|[\w-]+((\.[\w-]+)+(:\d+)?|:\d+)(/|$)", text))


def with_scheme(address: str) -> str:
    return address if re.match(r"\w+://", address) else f"https://{address}"


def check_address(address: str) -> None:
    if not _is_plain(address):
        raise UserError("Give an address with no login in it, such as https://wiki.example.org.")


def _is_plain(address: str) -> bool:
    try:
        parts = urlsplit(address)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname) and not parts.username


def _read_head(settings: Settings, address: str) -> tuple[requests.Response, bytes]:
    """Returns the page's last response, even a failure, and its body to the end of <head>."""
    answers: list[tuple[requests.Response, bytes]] = []

    def attempt() -> None:
        head = b""
        with (
            http_session(settings.contact) as session,
            network_faults(address),
            session.get(address, timeout=TIMEOUT_SECONDS, stream=True) as response,
        ):
            try:
                for chunk in response.iter_content(2**16):
                    head += chunk
                    if b"</head>" in head or len(head) > _HEAD_BYTES:
                        break
            finally:
                answers.append((response, head))
        raise_if_transient(response, address)

    try:
        retried(attempt, BRIEF)
    except TransientError:
        if not answers:
            raise
    return answers[-1]


def _candidates(page: str, head: bytes, asked: str = "") -> dict[str, bool]:
    """Maps each address to try, in order, to whether it is only a guess."""
    path = urlsplit(page).path
    named = [_at_path(page, _SCRIPT.sub("/api.php", path))] if _SCRIPT.search(path) else []
    for url in _advertised(page, head):
        # A wiki behind a proxy may advertise another scheme or host than the one that answered.
        named += [_at_path(base, urlsplit(url).path) for base in (page, url)]
    # The deepest first, as a folder above a wiki's own fits it too.
    folders = [
        [name for name in _SCRIPT.sub("", own).split("/") if name][:_DEEPEST_FOLDER]
        for own in (path, urlsplit(asked).path)
    ]
    guesses = [
        _at_path(page, "/".join(["", *names[:depth], script]))
        for depth in range(_DEEPEST_FOLDER, -1, -1)
        for names in folders
        if depth <= len(names)
        for script in ("w/api.php", "api.php")
    ]
    return {url: url not in named for url in (*named, *guesses)}


def _advertised(page: str, head: bytes) -> list[str]:
    document, urls = etree.HTML(head) if head.strip() else None, []
    for link in () if document is None else document.iterfind(".//link[@rel='EditURI'][@href]"):
        with suppress(ValueError):
            urls.append(urljoin(page, re.sub(r"^/+api\.php", "/api.php", link.get("href", ""))))
    return list(filter(_is_plain, urls))


def _at_path(url: str, path: str) -> str:
    """Returns `path` on the host of `url`, where urljoin would take //api.php for a host."""
    return urlsplit(url)._replace(path=re.sub("/+", "/", path), query="", fragment="").geturl()


def _serves(settings: Settings, url: str, pages: list[str]) -> bool:
    """Returns whether these pages are of the wiki whose API is at `url`. Raises if it is no API."""
    with ActionApi(url, settings.contact, limit=rate_limit(settings, url), patient=True) as api:
        try:
            general: Json = next(api.query(meta="siteinfo")).get("general", {})
        except PrivateError:
            general = {}
        if general.get("articlepath") != "/$1":
            return all(_fits(page, url, general) for page in pages)
        # Such a wiki's paths fit any address, even that of another wiki whose API is closed.
        paths = {unquote(_SCRIPT.sub("", urlsplit(page).path)).strip("/") for page in pages}
        titles = sorted(paths - {"", urlsplit(url).path.removesuffix("api.php").strip("/")})
        found = (
            page for reply in api.query_each("titles", titles) for page in reply.get("pages", ())
        )
        return not any(page.get("missing") or page.get("invalid") for page in found)


def _fits(page: str, api: str, general: Json) -> bool:
    """Returns whether a page lies under the wiki's article path or script, or is a folder above."""
    scripts = urlsplit(api).path.removesuffix("api.php")
    usual = [f"{scripts.removesuffix('w/')}wiki/", f"{scripts}wiki/"]
    articles = [re.split(r"\?|\$1", general["articlepath"])[0]] if general else usual
    path = _as_folder(urlsplit(page).path)
    return any(
        path.startswith(own) or own.startswith(path)
        for own in map(_as_folder, (*articles, f"{scripts}index.php"))
    )


def _as_folder(path: str) -> str:
    return re.sub("/+", "/", f"/{unquote(path)}/")
