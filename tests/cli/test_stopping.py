"""Commands end, and say why, however a run is cut short."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from datetime import datetime

import dagster as dg
import psutil
import pytest

from resources.errors import UserError, cause_of, each_in_turn, for_the_user
from tests.support.dumps import event, tsv, write
from tests.support.event_stream import jsonl
from tests.support.lake import eventually, start
from wikiedits_assets.demo.synthetic_events import SyntheticStream, editor


def test_a_cycle_of_causes_ends():
    outer, inner = RuntimeError("outer"), ValueError("inner")
    outer.__cause__, inner.__context__ = inner, outer
    assert (for_the_user(outer), cause_of(outer)) == (None, "inner")
    inner.__cause__ = UserError("The cause.")
    assert for_the_user(outer) == "The cause."


def test_a_fault_of_ours_inside_a_run_is_shown_whole(tmp_path):
    dump = write(tmp_path / "2026-07.nnwiki.all-time.tsv", tsv(event()))
    script = "from wikiedits_assets.ingest.dumps import load; load.discover_inputs = None\n"
    script += "from wikiedits_assets.cli.app import main; main()"
    process = start(tmp_path / "lake", "-c", script, "load", dump, program=sys.executable)
    assert "'NoneType' object is not callable" in process.communicate(timeout=120)[1]


def test_workers_never_get_a_ctrl_c():
    """In a process of its own, as only the first workers start the resource tracker."""
    script = """
import functools, signal
from wikiedits_assets.parallel import in_processes
masks = in_processes(functools.partial(signal.pthread_sigmask, signal.SIG_BLOCK), [[]] * 6)
print(all(signal.SIGINT in mask for mask in masks))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True\n"


def workers(process):
    found = []
    for child in psutil.Process(process.pid).children():
        with suppress(psutil.NoSuchProcess):
            found += [child] * ("LokyProcess" in " ".join(child.cmdline()))
    return found


@pytest.mark.parametrize(
    ("stop", "message", "status"),
    [
        (lambda process: os.killpg(process.pid, signal.SIGINT), "Interrupted.", "CANCELED"),
        (lambda process: workers(process)[0].kill(), "A worker process was killed.", "FAILURE"),
    ],
    ids=["Ctrl-C", "a killed worker"],
)
def test_a_run_that_is_stopped_says_so_in_one_line(tmp_path, stop, message, status):
    edit = SyntheticStream().change(datetime(2026, 8, 1), 1, "Frog", editor(1))
    recording, home = jsonl(tmp_path / "events.jsonl", [edit] * 30_000), tmp_path / "lake"
    process = start(home, "replay", recording, process_group=0, stdin=subprocess.DEVNULL)
    eventually(lambda: workers(process), pause=0.02)
    stop(process)
    (said,) = process.communicate(timeout=120)[1].splitlines()
    assert message in said
    with dg.DagsterInstance.from_config(str(home / "dagster")) as instance:
        assert [run.status.value for run in instance.get_runs()] == [status]


def endless_query(marker):
    """It makes the file as it starts."""
    rows = "FROM range(1e15::BIGINT) WHERE hash(range) = 1"
    return f"COPY ({rows}) TO '{marker}' (USE_TMP_FILE false)"


def interrupted(home, marker, *arguments, **options):
    process = start(home, *arguments, process_group=0, **options)
    try:
        eventually(marker.exists)
        os.killpg(process.pid, signal.SIGINT)
        return process.communicate(timeout=120)[1].splitlines()[-1], process.returncode
    finally:
        process.kill()


INTERRUPTED = "Interrupted. Each table is as it was, or whole.", 130


def test_ctrl_c_stops_a_query(tmp_path):
    marker = tmp_path / "started"
    assert interrupted(tmp_path / "lake", marker, "sql", endless_query(marker)) == INTERRUPTED


def test_ctrl_c_during_a_query_cancels_the_run(tmp_path):
    dump = write(tmp_path / "2026-07.nnwiki.all-time.tsv", tsv(event()))
    home, marker = tmp_path / "lake", tmp_path / "started"
    script = f"""
from wikiedits_assets.tables.history import checks
checks._REPEATS = {endless_query(marker)!r}
from wikiedits_assets.cli.app import main; main()"""
    said = interrupted(home, marker, "-c", script, "load", dump, program=sys.executable)
    assert said == INTERRUPTED
    with dg.DagsterInstance.from_config(str(home / "dagster")) as instance:
        assert [run.status.value for run in instance.get_runs()] == ["CANCELED", "SUCCESS"]


def test_a_ctrl_c_that_lands_in_a_finalizer_is_not_lost(tmp_path):
    script = """
import signal, time, weakref
from wikiedits_assets.cli import app
def work():
    kept = weakref.ref(set(), lambda _: signal.raise_signal(signal.SIGINT))
    time.sleep(100)
app.app = work
app.main()"""
    process = start(tmp_path, "-c", script, program=sys.executable)
    assert (process.communicate(timeout=120)[1].strip(), process.returncode) == INTERRUPTED


@pytest.mark.parametrize(
    "words", ["Query interrupted", "reading 'r_1' failed: DagsterExecutionInterruptedError: "]
)
def test_no_task_follows_an_interrupted_query(words):
    def query():
        raise RuntimeError(words)

    done = []
    with pytest.raises(RuntimeError):
        each_in_turn([query, lambda: done.append("later")])
    assert not done
