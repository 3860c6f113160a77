"""Page views, fetched in the background so that no list ever waits for them."""

from collections.abc import Iterable
from datetime import date, timedelta
from queue import SimpleQueue
from threading import Event, Thread
from typing import Self

import requests

from resources.errors import UserError
from resources.pageviews import Pageviews
from wikiedits_assets.notices import notices

_Question = tuple[str, str, date]


class ViewCache:
    """Lasts for one run. The next starts from the views that this one's snapshots stored."""

    def __init__(self, api: Pageviews) -> None:
        self._api = api
        self._answers: dict[_Question, int | None] = {}
        self._waiting: SimpleQueue[_Question | None] = SimpleQueue()
        self._closed = Event()

    def __enter__(self) -> Self:
        Thread(target=self._fetch, daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self._closed.set()
        self._waiting.put(None)

    def known(self, project: str, titles: Iterable[str], today: date) -> dict[str, int]:
        """What has arrived. The rest is asked for, once."""
        questions = [(project, title, today - timedelta(days=1)) for title in titles]
        for question in questions:
            if self._api.is_on and question not in self._answers:
                self._answers[question] = None
                self._waiting.put(question)
        return {q[1]: views for q in questions if (views := self._answers.get(q)) is not None}

    def _fetch(self) -> None:
        while question := self._waiting.get():
            pause = self._api.seconds_between_requests
            try:
                self._answers[question] = self._api.daily_views(*question)
            except (
                UserError,
                requests.RequestException,
                ValueError,
                LookupError,
                TypeError,
            ) as error:
                notices.info(f"No page views for now ({type(error).__name__}).")
                pause = 120
            if self._closed.wait(pause):
                return
