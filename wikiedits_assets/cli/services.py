"""Starts the lake's long-running processes, and stops them together."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

from filelock import FileLock, Timeout

from resources.errors import UserError
from resources.settings import Settings
from wikiedits_assets.defs.instance import WORKSPACE, dagster_home
from wikiedits_assets.notices import notices
from wikiedits_assets.web.ports import refuse_taken_port

SECONDS_TO_STOP = 20


def run_services(settings: Settings, host: str, port: int, web_port: int) -> None:
    """Returns after SIGINT or SIGTERM."""
    try:
        only_daemon = FileLock(settings.home / "locks" / "up.lock").acquire(timeout=0)
    except Timeout:
        raise UserError(f"wikiedits up is already running on {settings.home}.") from None
    for wanted in (port, web_port):
        refuse_taken_port(host, wanted)
    folder = dagster_home(settings.home)
    environment = os.environ | {
        "DAGSTER_HOME": str(folder),
        "WIKIEDITS_HOME": str(settings.home),
        "PYTHONWARNINGS": "ignore",
    }
    commands = {
        "Dagster": [
            "dagster",
            "dev",
            f"--workspace={WORKSPACE}",
            f"--port={port}",
            "--log-level=warning",
        ],
        "The web server": ["wikiedits_assets.cli", "serve", f"--port={web_port}"],
    }
    for stop_signal in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop_signal, signal.default_int_handler)
    services = {}
    with only_daemon, suppress(KeyboardInterrupt):
        try:
            for name, command in commands.items():
                services[name] = subprocess.Popen(
                    [sys.executable, "-m", *command, f"--host={host}"],
                    cwd=folder,  # Python imports from here, so it must hold no user's resources.py.
                    env=environment,
                    process_group=0,
                )
            notices.info(f"Dagster's UI is starting at http://{host}:{port}. Ctrl-C stops it.")
            while not (ended := [name for name in services if services[name].poll() is not None]):
                time.sleep(0.5)
            raise UserError(f"{ended[0]} stopped with exit code {services[ended[0]].returncode}.")
        finally:
            _stop(list(services.values()))


def _stop(services: list[subprocess.Popen[bytes]]) -> None:
    """By process group, since Dagster would let its runs go on, the follower among them."""
    groups = [service.pid for service in services]
    deadline = time.monotonic() + SECONDS_TO_STOP
    try:
        _signal(groups, signal.SIGINT)
        while _signal(groups, 0) and time.monotonic() < deadline:
            time.sleep(0.1)
            for service in services:
                service.poll()
    finally:
        _signal(groups, signal.SIGKILL)


def _signal(groups: list[int], number: int) -> bool:
    """Whether any process was there to receive it."""
    is_received = False
    for group in groups:
        with suppress(ProcessLookupError):
            os.killpg(group, number)
            is_received = True
    return is_received
