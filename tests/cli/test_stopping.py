"""Commands end, and say why, however a run is cut short."""

import os
import signal
import subprocess
import sys

import dagster as dg
import psutil
import pytest

from resources.errors import UserError, cause_of, for_the_user
from tests.support.dumps import event, page, revision, tsv, write, xml
from tests.support.lake import eventually, start


def test_a_cycle_of_causes_ends():
    outer, inner = RuntimeError("outer"), ValueError("inner")
    outer.__cause__, inner.__context__ = inner, outer
    assert (for_the_user(outer), cause_of(outer)) == (None, "inner")
    inner.__cause__ = UserError("The cause.")
    assert for_the_user(outer) == "The cause."


def test_a_fault_of_ours_inside_a_run_is_shown_whole(tmp_path):
    dump = write(tmp_path / "2026-07.nnwiki.all-time.tsv", tsv(event()))
    script = "from wikiedits_assets.ingest import load; load.discover_inputs = None\n"
    script += "from wikiedits_assets.cli.app import main; main()"
    process = start(tmp_path / "lake", "-c", script, "load", dump, program=sys.executable)
    assert "'NoneType' object is not callable" in process.communicate(timeout=120)[1]


def workers(process):
    children = psutil.Process(process.pid).children()
    return [child for child in children if "LokyProcess" in " ".join(child.cmdline())]


@pytest.mark.parametrize(
    ("stop", "message", "status"),
    [
        (lambda process: os.killpg(process.pid, signal.SIGINT), "Interrupted.", "CANCELED"),
        (lambda process: workers(process)[0].kill(), "A worker process was killed.", "FAILURE"),
    ],
    ids=["Ctrl-C", "a killed worker"],
)
def test_a_load_that_is_stopped_says_so_in_one_line(tmp_path, stop, message, status):
    pages = (page(n, revision(n, "words " * 20_000)) for n in range(1, 700))
    dump, home = write(tmp_path / "dump.xml", xml(*pages)), tmp_path / "lake"
    process = start(home, "load", dump, process_group=0, stdin=subprocess.DEVNULL)
    eventually(lambda: workers(process), pause=0.02)
    stop(process)
    (said,) = process.communicate(timeout=120)[1].splitlines()
    assert message in said
    with dg.DagsterInstance.from_config(str(home / "dagster")) as instance:
        assert [run.status.value for run in instance.get_runs()] == [status]
