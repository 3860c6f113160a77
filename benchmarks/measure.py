"""Timing commands and functions, and printing a result beside its target."""

import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import psutil

WORK = Path(".benchmarks").absolute()
"""Inputs are made once and kept here."""
WIKIEDITS = Path(sys.executable).with_name("wikiedits")
NOWHERE = "http://127.0.0.1:9"


@dataclass
class Cost:
    seconds: float
    peak_mib: float
    processor_seconds: float


def command(*arguments, home=None, watch=None, fails=False, **settings):
    """Runs a whole command, start-up included. `watch` is given its process four times a second."""
    settings = {
        "home": home,
        "dumps_url": NOWHERE,
        "stream_url": NOWHERE,
        "api_url": NOWHERE,
        **settings,
    }
    variables = {f"WIKIEDITS_{name.upper()}": str(value) for name, value in settings.items()}
    start, used = time.perf_counter(), _used_by_children()
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(
            arguments, env=os.environ | variables, stdout=subprocess.DEVNULL, stderr=errors
        )
        with ThreadPoolExecutor(1) as thread:
            sampled = thread.submit(_peak_of_tree, process, watch)
            process.wait()
            elapsed = time.perf_counter() - start
        if bool(process.returncode) != fails:
            errors.seek(0)
            raise RuntimeError(errors.read().decode())
    return Cost(elapsed, sampled.result() / 2**20, _used_by_children() - used)


def _used_by_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def last_release():
    """Returns a context in which commands run version 0.2.0, on today's libraries."""
    if not (source := WORK / "0.2.0").exists():
        WORK.mkdir(exist_ok=True)
        archive = subprocess.check_output(["git", "archive", "--prefix=0.2.0/", "d5d7b91"])
        subprocess.run(["tar", "-x", "-C", WORK], input=archive, check=True)
        subprocess.run([sys.executable, "-m", "compileall", "-q", source], check=True)
    return patch.dict(os.environ, PYTHONPATH=str(source))


def between_peers(ours, *peer):
    """Its cost, and the peer command's mean time before and after, as a machine's speed drifts."""
    before, cost, after = command(*peer), ours(), command(*peer)
    return cost, (before.seconds + after.seconds) / 2


def in_empty_lake(*arguments, **options):
    with empty_home() as home:
        return command(WIKIEDITS, *arguments, home=home, **options)


def _peak_of_tree(process, watch):
    """Sampled, as `ru_maxrss` leaves the workers out and starts at the benchmark's own size."""
    peak = 0
    while process.returncode is None:
        with suppress(psutil.Error, OSError):
            parent = psutil.Process(process.pid)
            tree = [parent, *parent.children(recursive=True)]
            together = sum(member.memory_info().rss for member in tree)
            own_peaks = re.findall(
                r"VmHWM:\s*(\d+)", Path(f"/proc/{parent.pid}/status").read_text()
            )
            peak = max(peak, together, *(1024 * int(kib) for kib in own_peaks))
            if watch:
                watch(parent)
        time.sleep(0.25)
    return peak


def seconds(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def processor_seconds(function, *arguments):
    """For comparing the start of a long run with its end, whatever else the machine does."""
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


@contextmanager
def empty_home():
    WORK.mkdir(exist_ok=True)
    home = Path(tempfile.mkdtemp(prefix="lake-", dir=WORK))
    try:
        yield home
    finally:
        shutil.rmtree(home)


def made_once(name, write):
    """The path of an input, which `write` makes if an earlier run has not."""
    path = WORK / name
    if not path.exists():
        print(f"Making {name}", file=sys.stderr)
        path.parent.mkdir(parents=True, exist_ok=True)
        write(unfinished := path.with_name(f".{path.name}"))
        unfinished.rename(path)
    with path.open("rb") as file:  # So that whichever side runs first does not pay for the disk.
        while file.read(2**24):
            pass
    return path


def report(what, value, at_most=None, at_least=None, detail=""):
    is_met = value <= at_most if at_least is None else value >= at_least
    target = f"at most {at_most}" if at_least is None else f"at least {at_least}"
    verdict = "met" if is_met else "MISSED"
    print(f"| {what} | {value:,.2f} | {target}: {verdict} | {detail} |", flush=True)
