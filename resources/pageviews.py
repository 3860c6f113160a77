"""Wikimedia's Pageviews API."""

from contextlib import nullcontext
from dataclasses import dataclass
from datetime import date, timedelta
from urllib.parse import quote

from resources.contact import is_recognised
from resources.gateway import rate_limit
from resources.http import get, http_session
from resources.retries import BRIEF
from resources.settings import Settings


@dataclass(frozen=True)
class Pageviews:
    settings: Settings

    @property
    def is_on(self) -> bool:
        return bool(self.settings.pageviews_url)

    @property
    def seconds_between_requests(self) -> float:
        """Leaves most of the gateway's limit to the Action API."""
        return 1.0 if is_recognised(self.settings.contact) else 15.0

    def daily_views(self, project: str, title: str, until: date) -> int | None:
        """People's views on the newest day that is loaded. None for no views or no data."""
        base = str(self.settings.pageviews_url).rstrip("/")
        days = f"{until - timedelta(days=2):%Y%m%d}/{until:%Y%m%d}"
        url = f"{base}/per-article/{project}/all-access/user/{quote(title, safe='')}/daily/{days}"
        turn = limit.turn() if (limit := rate_limit(self.settings, url)) else nullcontext()
        with turn, http_session(self.settings.contact) as session:
            response = get(session, url, BRIEF, timeout=10)
        if response.status_code == 404:
            return None
        response.raise_for_status()
        return int(max(response.json()["items"], key=lambda day: day["timestamp"])["views"])
