"""Starts the lake's long-running processes, and stops them together."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from threading import Event, Thread

from filelock import FileLock, Timeout

from resources.errors import UserError
from resources.settings import Settings
from wikiedits_assets.defs.dead_runs import launched_runs
from wikiedits_assets.defs.instance import WORKSPACE, dagster_home, open_instance
from wikiedits_assets.ingest.retries import note_restart
from wikiedits_assets.notices import notices
from wikiedits_assets.query.run import open_lake
from wikiedits_assets.web.ports import refuse_taken_port

SECONDS_TO_STOP = 20


def run_services(settings: Settings, host: str, port: int, web_port: int) -> None:
    """Returns after SIGINT or SIGTERM."""
    try:
        only_daemon = FileLock(settings.home / "locks" / "up.lock").acquire(timeout=0)
    except Timeout:
        raise UserError(f"wikiedits up is already running on {settings.home}.") from None
    with open_lake(settings) as (lake, _):
        lake.catalog.close()  # A wrong one is refused here, and not by every sensor.
    for wanted in (port, web_port):
        refuse_taken_port(host, wanted)
    note_restart(settings.home)
    folder = dagster_home(settings.home)
    environment = os.environ | {
        "DAGSTER_HOME": str(folder),
        "WIKIEDITS_HOME": str(settings.home),
        "PYTHONWARNINGS": "ignore",
        "PYTHONUNBUFFERED": "1",
    }
    daemon = ["dagster.daemon", "run", f"--workspace={WORKSPACE}", "--log-level=warning"]
    commands = {
        "Dagster's daemon": [*daemon, "--code-server-log-level=warning"],
        "Dagster's UI": ["wikiedits_assets.cli.dagster_ui", host, str(port)],
        "The web server": ["wikiedits_assets.cli", "serve", f"--host={host}", f"--port={web_port}"],
    }
    for stop_signal in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop_signal, signal.default_int_handler)
    services, stopping = {}, Event()
    with only_daemon, open_instance(settings.home) as instance, suppress(KeyboardInterrupt):
        try:
            for name, command in commands.items():
                services[name] = subprocess.Popen(
                    [sys.executable, "-m", *command],
                    cwd=folder,  # Python imports from here, so it must hold no user's resources.py.
                    env=environment,
                    process_group=0,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                )
                Thread(target=_relay, args=[services[name], stopping], daemon=True).start()
            notices.info(f"Dagster's UI is starting at http://{host}:{port}. Ctrl-C stops it.")
            while not (ended := [name for name in services if services[name].poll() is not None]):
                time.sleep(0.5)
            raise UserError(f"{ended[0]} stopped with exit code {services[ended[0]].returncode}.")
        finally:
            stopping.set()
            try:
                for run in launched_runs(instance, settings.home):
                    instance.report_run_canceling(run, "wikiedits up is stopping.")
            finally:
                _stop(list(services.values()))
            for run in launched_runs(instance, settings.home):
                instance.report_run_canceled(run)
    notices.info("Stopped.")


def _relay(service: subprocess.Popen[bytes], stopping: Event) -> None:
    """Services that stop together complain of each other's going, which is no news."""
    for line in service.stdout or ():
        if not stopping.is_set():
            print(line.decode(errors="replace"), end="", file=sys.stderr, flush=True)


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
