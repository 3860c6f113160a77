"""Starts the lake's long-running processes, and stops them together."""

import os
import signal
import socket
import subprocess
import sys

from filelock import FileLock, Timeout

from resources.errors import UserError
from resources.settings import Settings
from wikiedits_assets.core.notices import notices
from wikiedits_assets.deployment.instance import WORKSPACE, dagster_home

_SECONDS_TO_STOP = 60


def run_services(settings: Settings, host: str, port: int) -> None:
    """Returns after SIGINT or SIGTERM."""
    _refuse_taken_port(host, port)
    try:
        only_daemon = FileLock(settings.home / "locks" / "up.lock").acquire(timeout=0)
    except Timeout:
        raise UserError(f"wikiedits up is already running on {settings.home}.") from None
    folder = dagster_home(settings.home)
    environment = os.environ | {
        "DAGSTER_HOME": str(folder),
        "WIKIEDITS_HOME": str(settings.home),
        "PYTHONWARNINGS": "ignore",
    }
    command = [sys.executable, "-m", "dagster", "dev", "--workspace", str(WORKSPACE)]
    command += ["--host", host, "--port", str(port), "--log-level", "warning"]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Dagster imports from its working folder, where a user's resources.py must not be found.
    with only_daemon, subprocess.Popen(command, cwd=folder, env=environment) as dagster:
        notices.info(f"Dagster's UI is starting at http://{host}:{port}. Ctrl-C stops it.")
        try:
            raise UserError(f"Dagster stopped with exit code {dagster.wait()}.")
        except KeyboardInterrupt:
            dagster.send_signal(signal.SIGINT)
            dagster.wait(_SECONDS_TO_STOP)


def _refuse_taken_port(host: str, port: int) -> None:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        raise UserError(f"Cannot listen on {host}:{port}: {cause}. Choose another.") from None
