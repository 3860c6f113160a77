"""HTTP as Wikimedia asks for it: named, and patient when told to wait."""

from importlib.metadata import version

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry

TIMEOUT_SECONDS = (10, 60)
"""To connect, and between bytes."""


def user_agent(contact: str) -> str:
    return f"wikiedits/{version('wikiedits')}" + (f" ({contact})" if contact else "")


def http_session(contact: str, retries: int, also_post: bool = False) -> requests.Session:
    """Retries busy and failing servers, after their Retry-After or a growing pause."""
    retry = Retry(
        total=retries,
        connect=min(retries, 2),
        backoff_factor=0.5,
        status_forcelist=(429, 500, 502, 503, 504),
        allowed_methods=["GET", *["POST"] * also_post],
        raise_on_status=False,
    )
    session = requests.Session()
    session.headers["User-Agent"] = user_agent(contact)
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry))
    return session
