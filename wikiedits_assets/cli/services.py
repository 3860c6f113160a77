"""Starts the lake's long-running processes, and stops them together."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread

from dagster._grpc.client import DagsterGrpcClient
from filelock import FileLock, Timeout

from resources.errors import UserError
from resources.settings import Settings
from wikiedits_assets.defs.instance import LOCATION, dagster_home, open_instance
from wikiedits_assets.defs.runs import launched_runs
from wikiedits_assets.ingest.live.retries import note_restart
from wikiedits_assets.lakehouse.scratch import refuse_read_only
from wikiedits_assets.notices import notices
from wikiedits_assets.query.run import open_lake
from wikiedits_assets.query.user_queries import user_queries
from wikiedits_assets.web.ports import refuse_taken_port

SECONDS_TO_STOP = 20
_SECONDS_TO_RELOAD = 180
_QUIET = "--log-level=warning"


def run_services(settings: Settings, host: str, port: int, web_port: int) -> None:
    """Runs Dagster and the web server until SIGINT or SIGTERM."""
    refuse_read_only(settings.home)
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
    for stop_signal in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop_signal, signal.default_int_handler)
    services: dict[str, subprocess.Popen[bytes]] = {}
    stopping = Event()

    def start(name: str, *command: str) -> None:
        services[name] = subprocess.Popen(
            [sys.executable, "-m", *command],
            cwd=folder,  # Python imports from here, so it must hold no user's resources.py.
            env=environment,
            process_group=0,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        Thread(target=_relay, args=[services[name], stopping], daemon=True).start()

    def wait_until(condition: Callable[[], bool]) -> None:
        while not condition():
            for name, service in services.items():
                if service.poll() is not None:
                    raise UserError(f"{name} stopped with exit code {service.returncode}.")
            time.sleep(0.5)

    with (
        only_daemon,
        open_instance(settings.home) as instance,
        TemporaryDirectory() as private,  # A socket's path must be short.
        suppress(KeyboardInterrupt),
    ):
        try:
            # One code server for both, or the daemon would start a new one every minute.
            socket, workspace = Path(private, "code"), Path(private, "workspace.yaml")
            workspace.write_text(json.dumps({"load_from": _code_locations(settings, socket)}))
            code = f"--socket={socket}", "--module-name=wikiedits_assets.definitions"
            loaded = _table_files(settings.home)
            start("Dagster's code server", "dagster", "code-server", "start", *code, _QUIET)
            web = f"--host={host}", f"--port={web_port}"
            start("The web server", "wikiedits_assets.cli", "serve", *web)
            wait_until(socket.exists)
            start("Dagster's daemon", "dagster._daemon", "run", f"--workspace={workspace}", _QUIET)
            start(
                "Dagster's UI", "wikiedits_assets.cli.dagster_ui", str(workspace), host, str(port)
            )
            notices.info(f"Dagster's UI is starting at http://{host}:{port}. Ctrl-C stops it.")
            while True:
                wait_until(lambda: _table_files(settings.home) != loaded)  # noqa: B023
                loaded = _table_files(settings.home)
                DagsterGrpcClient(socket=str(socket)).reload_code(timeout=_SECONDS_TO_RELOAD)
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


def _code_locations(settings: Settings, socket: Path) -> list[dict[str, dict[str, str]]]:
    """Returns ours, and one for each of the user's modules, so that a broken one fails alone."""
    (folder := settings.home / "modules").mkdir(exist_ok=True)
    return [
        {"grpc_server": {"socket": str(socket), "location_name": LOCATION}},
        *(
            {"python_module": {"module_name": name, "working_directory": str(folder)}}
            for name in settings.dagster_modules
        ),
    ]


def _table_files(home: Path) -> set[tuple[str, str]]:
    return {(query.asset, query.code_version) for query in user_queries(home).values()}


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
