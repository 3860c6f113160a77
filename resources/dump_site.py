"""The dump site: its listings, and downloads that resume."""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from urllib.parse import unquote

import requests
from lxml import html

from resources.contact import advice_after_refusal
from resources.errors import UserError
from resources.http import TIMEOUT_SECONDS, get, http_session, network_faults
from resources.locks import one_of
from resources.retries import BRIEF, ONCE, PATIENT, FailedError, TransientError, retried
from resources.settings import Settings

MAX_CONNECTIONS = 3
_TRIES = replace(PATIENT, unreachable=BRIEF.unreachable)
_MONTHS = "JanFebMarAprMayJunJulAugSepOctNovDec"  # Whatever the locale.


@dataclass(frozen=True)
class Entry:
    """A line of a listing. A mirror's may lack the exact size, or the time."""

    size: int | None
    modified: datetime | None


@dataclass(frozen=True)
class DumpSite:
    settings: Settings
    patient: bool = True
    """Whether to wait for a connection and for a busy server. A sensor has no time to."""

    def url(self, path: str) -> str:
        return f"{str(self.settings.dumps_url).rstrip('/')}/{path.lstrip('/')}"

    def text(self, path: str) -> str | None:
        """A small file, or None if the site lacks it."""
        with self._get(path, {}) as response:
            return (
                None if response.status_code == 404 else response.content.decode(errors="replace")
            )

    def has(self, path: str) -> bool:
        with self._get(path, {}) as response:
            return response.status_code != 404

    def listing(self, folder: str) -> dict[str, Entry]:
        """By name. Empty if the folder is absent."""
        page = self.text(f"{folder}/")
        if page is None:
            return {}
        if "</html>" not in page.lower():
            raise UserError(f"The listing at {self.url(folder)}/ is cut off. Try again.")
        entries = {}
        for link in html.fromstring(page.encode()).iter("a"):
            name = unquote(link.get("href", "")).rstrip("/")
            cells = "".join(link.xpath("self::a[parent::td]/../following-sibling::td//text()"))
            size = (link.tail or "").strip().rpartition(" ")[2]
            if name and not name.startswith(".") and "/" not in name:
                modified = _time_in(cells or link.tail or "")
                entries[name] = Entry(int(size) if size.isdecimal() else None, modified)
        return entries

    def download(self, path: str, target: Path, on_size: Callable[[int], None]) -> None:
        """Creates `target` only once it is whole. `on_size` hears how many bytes are here."""
        part = target.with_name(f"{target.name}.part")
        version = target.with_name(f"{target.name}.version")
        go_on = partial(self._continue_download, path, part, version, on_size)
        while not retried(go_on, BRIEF):
            pass
        part.replace(target)

    def _continue_download(
        self, path: str, part: Path, version: Path, on_size: Callable[[int], None]
    ) -> bool:
        """True when whole, False after some progress; raises after none."""
        known_version = version.read_text() if version.exists() and part.exists() else ""
        held = size = part.stat().st_size if known_version else 0
        resume = {"Range": f"bytes={held}-"} if held else {}
        cut_off = FailedError(f"The download of {self.url(path)} breaks off. Run again to resume.")
        with self._get(path, {"Accept-Encoding": "identity", **resume}) as response:
            if response.status_code == 404:
                raise UserError(f"{self.url(path)} is gone from the dump site.")
            served_version, length = _version_and_length(response)
            if response.status_code == 200:
                size = 0
            elif response.status_code == 416 or served_version != known_version:
                part.unlink(missing_ok=True)  # What we hold is the start of another file.
                raise cut_off
            with part.open("ab" if size else "wb") as file:
                version.write_text(served_version)
                try:
                    for block in response.iter_content(2**16):
                        size += file.write(block)
                        on_size(size)
                    if length in (size, None):
                        return True
                except requests.RequestException:
                    pass
        if size <= held:
            raise cut_off
        return False

    @contextmanager
    def _get(self, path: str, headers: dict[str, str]) -> Iterator[requests.Response]:
        url = self.url(path)
        contact, tries = self.settings.contact, _TRIES if self.patient else ONCE
        timeout = TIMEOUT_SECONDS if self.patient else 10
        with self._connection_slot(), http_session(contact) as session, network_faults(url):
            try:
                response = get(session, url, tries, headers=headers, stream=True, timeout=timeout)
            except TransientError as error:  # Its tries are used up, so no caller may repeat it.
                raise UserError(str(error)) from None
            with response:
                if (status := response.status_code) not in (200, 206, 404, 416):
                    advice = f" {advice_after_refusal(contact)}" if status == 403 else ""
                    raise UserError(f"{url} answered {status} {response.reason}.{advice}")
                yield response

    def _connection_slot(self) -> AbstractContextManager[None]:
        def on_wait(seconds: float) -> None:
            if not self.patient and seconds > 5:
                raise UserError("Downloads are using every connection.")

        return one_of(MAX_CONNECTIONS, self.settings.home / "locks" / "dump-site", on_wait)


def _time_in(line: str) -> datetime | None:
    """As nginx writes it, or Apache."""
    if day := re.search(r"(\d\d)-([A-Z][a-z]{2})-(\d{4})", line):
        line = line.replace(day[0], f"{day[3]}-{_MONTHS.find(day[2]) // 3 + 1:02}-{day[1]}")
    if time := re.search(r"\d{4}-\d\d-\d\d \d\d:\d\d", line):
        with suppress(ValueError):
            return datetime.fromisoformat(time[0])
    return None


def _version_and_length(response: requests.Response) -> tuple[str, int | None]:
    """What tells this file from a later one of its name, and its whole length."""
    headers = response.headers
    length = headers.get("Content-Range", headers.get("Content-Length", "")).rpartition("/")[2]
    version = " ".join([headers.get("ETag", ""), headers.get("Last-Modified", ""), length])
    return version, int(length) if length.isdecimal() else None
