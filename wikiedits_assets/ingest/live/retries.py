"""The one rule for how long a failing source is left alone, and what cuts that pause short."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from threading import Event as Signal
from uuid import uuid4

from resources.errors import UserError
from resources.event_stream import RefusedError
from resources.settings import Settings
from wikiedits_assets.ingest.live.follower import Deliver, Source
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.stored_table import digest
from wikiedits_assets.notices import notices
from wikiedits_assets.tables.edit_events.batch import EventBatch
from wikiedits_assets.tables.edit_events.checkpoint import Retry
from wikiedits_assets.tables.edit_events.following import events_checkpoint
from wikiedits_assets.times import utc_now

LONGEST_PAUSE_SECONDS = 900
PAUSE_AFTER_REFUSAL_SECONDS = 3600


@dataclass
class Retrying:
    """Tries a failing source again while the others go on. Its wikis keep why, and until when."""

    lake: Lakehouse
    wikis: Sequence[str]
    source: Source

    def read(self, deliver: Deliver, stop: Signal) -> None:
        fingerprint, retries = (
            settings_fingerprint(self.lake.settings),
            events_checkpoint(self.lake).retries,
        )
        retry = Retry(at=utc_now(), failures=0)
        for stored in filter(None, map(retries.get, self.wikis)):
            retry = stored if stored.settings_fingerprint == fingerprint else retry

        def deliver_news(batch: EventBatch) -> None:
            if batch.covered:
                retry.failures = 0
            deliver(batch)

        while not stop.wait((retry.at - utc_now()).total_seconds()):
            try:
                return self.source.read(deliver_news, stop)
            except UserError as error:
                problem, was_refused = str(error), isinstance(error, RefusedError)
            except Exception as error:  # Whatever one wiki sends, the others go on.
                problem, was_refused = f"The answer was not as expected ({error!r}).", False
            notices.warning(problem)
            at = utc_now() + timedelta(seconds=seconds_before_retry(retry.failures, was_refused))
            retry = Retry(at=at, failures=retry.failures + 1, settings_fingerprint=fingerprint)
            problems = dict.fromkeys(self.wikis, problem)
            deliver(
                EventBatch(problems=problems, retries=dict.fromkeys(problems, retry.model_copy()))
            )
        return None


def seconds_before_retry(earlier_failures: int, was_refused: bool = False) -> int:
    pause = min(1 << earlier_failures, LONGEST_PAUSE_SECONDS)
    return PAUSE_AFTER_REFUSAL_SECONDS if was_refused else pause


def note_restart(home: Path) -> None:
    _restart_marker(home).write_text(uuid4().hex)


def settings_fingerprint(settings: Settings) -> str:
    """Returns a digest of the settings and of the last start of `up`. A new one ends any pause."""
    marker = _restart_marker(settings.home)
    return digest(marker.exists() and marker.read_text(), settings.model_dump_json())


def _restart_marker(home: Path) -> Path:
    return home / "locks" / "up.started"
