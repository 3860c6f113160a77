"""How long the follower pauses after a failed run, and what cuts that pause short."""

import hashlib
from pathlib import Path
from uuid import uuid4

from resources.settings import Settings

LONGEST_PAUSE_SECONDS = 900
PAUSE_AFTER_REFUSAL_SECONDS = 3600


def seconds_before_retry(failures: int, was_refused: bool) -> int:
    return PAUSE_AFTER_REFUSAL_SECONDS if was_refused else min(1 << failures, LONGEST_PAUSE_SECONDS)


def note_restart(home: Path) -> None:
    _restart_marker(home).write_text(uuid4().hex)


def circumstances(settings: Settings) -> str:
    """Changes with any setting and with each start of `up`. Earlier failures then say nothing."""
    marker = _restart_marker(settings.home)
    started = marker.read_text() if marker.exists() else ""
    return hashlib.sha256(f"{started} {settings.model_dump_json()}".encode()).hexdigest()[:12]


def _restart_marker(home: Path) -> Path:
    return home / "locks" / "up.started"
