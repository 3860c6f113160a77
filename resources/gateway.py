"""Wikimedia's API gateway, whose one limit covers every wiki and the Pageviews API."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock

from resources.contact import CONTACT_FORMS, is_recognised
from resources.settings import Settings

_FAMILIES = "books data functions media news pedia quote source versity voyage"
_DOMAINS = ("mediawiki.org", "wiktionary.org", *(f"wiki{name}.org" for name in _FAMILIES.split()))


def is_wikimedia(url: str) -> bool:
    return ".".join((urlsplit(url).hostname or "").split(".")[-2:]) in _DOMAINS


@dataclass(frozen=True)
class RateLimit:
    """Spaces requests out and lets one go at a time, across all processes that share `folder`."""

    folder: Path
    requests_per_minute: float

    @contextmanager
    def turn(self) -> Iterator[None]:
        pause, last_start = 60 / self.requests_per_minute, self.folder / "wikimedia-api.time"
        in_flight = FileLock(self.folder / "wikimedia-api.lock")
        # Whoever is next holds this, so that a busy client cannot take every turn.
        with FileLock(self.folder / "wikimedia-api-next.lock"):
            in_flight.acquire()
        try:
            if last_start.exists():
                time.sleep(min(pause, max(0, last_start.stat().st_mtime + pause - time.time())))
            last_start.touch()
            yield
        finally:
            in_flight.release()


def rate_limit(settings: Settings, url: str) -> RateLimit | None:
    """Returns the limit for a Wikimedia host, and None for any other."""
    if not is_wikimedia(url):
        return None
    return RateLimit(settings.home / "locks", requests_per_minute(settings.contact))


@cache
def requests_per_minute(contact: str) -> int:
    """Returns our pace. The gateway allows 200 with a contact that it recognises, or else 10."""
    if contact and not is_recognised(contact):
        logging.getLogger("wikiedits").warning(
            f"Wikimedia would not take {contact!r} for your contact, and allows only 10 requests "
            f"a minute without one. Set WIKIEDITS_CONTACT to {CONTACT_FORMS}."
        )
    return 190 if is_recognised(contact) else 9
