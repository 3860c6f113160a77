"""Wikimedia's EventStreams."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile

import requests
from sseclient import Event, SSEClient

from resources.contact import advice_after_refusal
from resources.errors import UserError
from resources.http import get, http_session
from resources.retries import BRIEF
from resources.settings import Settings

SILENT_SECONDS = 30
"""There are no keep-alives, but some wiki is edited every second. Silence means a dead line."""


class RefusedError(UserError):
    """The server will not have us, and asking again soon would not help."""


@dataclass(frozen=True)
class EventStream:
    settings: Settings

    def frames(
        self,
        streams: Sequence[str],
        topics: Mapping[str, int],
        since: int,
        is_alive: Callable[[], bool],
    ) -> Iterator[Event]:
        """Yields one connection's frames, from each topic's time or else `since`, in epoch ms.

        The connection is closed when it falls silent, or when `is_alive` returns false.
        """
        url = f"{str(self.settings.stream_url).rstrip('/')}/v2/stream/{','.join(streams)}"
        position = [{"topic": name, "partition": 0, "timestamp": ms} for name, ms in topics.items()]
        headers = {"Accept": "text/event-stream"}
        headers |= {"Last-Event-ID": json.dumps(position)} if position else {}
        with http_session(self.settings.contact) as session:
            options = {"params": {"since": since}, "headers": headers, "timeout": SILENT_SECONDS}
            response = get(session, url, BRIEF, stream=True, **options)
            with response, suppress(requests.RequestException):
                if response.status_code == 403:
                    advice = advice_after_refusal(self.settings.contact)
                    raise RefusedError(f"{url} answered 403 Forbidden. {advice}")
                if response.status_code == 404 and topics:  # It no longer has one of them.
                    response.close()
                    yield from self.frames(streams, {}, since, is_alive)
                    return
                if not response.ok:
                    raise UserError(f"{url} answered {response.status_code} {response.reason}.")
                chunks = takewhile(lambda _: is_alive(), response.iter_content(None))
                yield from SSEClient(chunk for chunk in chunks).events()
