"""After any fault, each table is as it was before or would be after, and the next run succeeds."""

import gc
import os
import random
import shutil
import subprocess
import time
from datetime import datetime

import pytest

from resources.settings import load_settings
from tests.faults.conftest import KILLS
from tests.support.dumps import write
from tests.support.event_stream import jsonl
from tests.support.lake import open_test_lake, wikiedits
from wikiedits_assets.demo.dump_writers import history_lines, xml_pieces
from wikiedits_assets.demo.made_events import made_afternoon
from wikiedits_assets.demo.made_wiki import MadeWiki
from wikiedits_assets.dumps.survey import LoadOptions
from wikiedits_assets.launch.runner import open_runner
from wikiedits_assets.maintenance.job import Maintenance

WIKI = MadeWiki(edits=600, first_month="2026-01")
EVENTS = made_afternoon(datetime(2026, 8, 1))


def history_dump(folder, snapshot):
    return write(
        folder / snapshot / "2026-07.madewiki.all-time.tsv", "".join(history_lines(WIKI, snapshot))
    )


def content_dump(folder, month):
    name = f"madewiki-{month.replace('-', '')}28-pages-meta-history.xml"
    return write(folder / name, "".join(xml_pieces(WIKI, month)))


def run(work, folder):
    gc.set_threshold(200_000)
    with open_runner(load_settings(folder / "lake")) as runner:
        if work == "prepare":
            runner.load(
                [history_dump(folder, "2026-04"), content_dump(folder, "2026-04")], LoadOptions()
            )
            runner.replay([jsonl(folder / "first.jsonl", EVENTS[:400])])
        elif work == "load":
            runner.load([history_dump(folder, "2026-07")], LoadOptions())
        elif work == "merge":
            runner.load([content_dump(folder, "2026-07")], LoadOptions())
        elif work == "stream":
            runner.replay([jsonl(folder / "second.jsonl", EVENTS[300:])])
        else:
            runner.run("maintain", tidy=Maintenance(expire_days=0))


def contents(folder):
    with open_test_lake(folder / "lake") as lake:
        return lake.contents()


@pytest.mark.parametrize("half", [("load", "merge"), ("stream", "maintain")], ids="-".join)
def test_kill_9_at_random_moments(processes, tmp_path, half):
    def attempt(work, seconds=None):
        (process := processes.Process(target=run, args=(work, tmp_path))).start()
        process.join(seconds)
        process.kill()
        process.join()
        return process.exitcode

    def restore():
        shutil.rmtree(tmp_path / "lake")
        shutil.copytree(tmp_path / "before", tmp_path / "lake")

    assert attempt("prepare") == 0
    for work in half:
        dice, before = random.Random(work), contents(tmp_path)
        shutil.rmtree(tmp_path / "before", ignore_errors=True)
        shutil.copytree(tmp_path / "lake", tmp_path / "before")
        started = time.monotonic()
        assert attempt(work) == 0
        duration, after, kills = time.monotonic() - started, contents(tmp_path), 0
        while kills < KILLS // 4:
            restore()
            kills += attempt(work, dice.random() * duration) == -9
            for table, rows in contents(tmp_path).items():
                assert rows in (before[table], after[table]), (work, table)
            assert attempt(work) == 0
            assert contents(tmp_path) == after
    assert not list(tmp_path.glob("lake/scratch/*"))


def test_a_full_disk(tmp_path):
    def mount(options):
        return subprocess.run(
            ["mount", "-t", "tmpfs", "-o", options, "tmpfs", tmp_path / "lake"]
        ).returncode

    (tmp_path / "lake").mkdir()
    if os.geteuid() != 0 or mount("size=64m"):
        pytest.skip("A small disk can only be mounted by root")
    try:
        run("load", tmp_path)
        before = contents(tmp_path)
        larger = write(
            tmp_path / "2026-07.madewiki.all-time.tsv",
            "".join(history_lines(MadeWiki(edits=20_000))),
        )
        for free_kib in (0, 1200):  # Dagster's own log fails first, and then our files.
            mount(f"remount,size={shutil.disk_usage(tmp_path / 'lake').used + 1024 * free_kib}")
            message = wikiedits(tmp_path / "lake", "load", larger, fails=True)
            assert any(cause in message for cause in ("is full", "No space left", "disk I/O"))
            assert contents(tmp_path) == before
        mount("remount,size=64m")
        wikiedits(tmp_path / "lake", "load", larger)
        assert len(contents(tmp_path)["wmf.mediawiki_history"]) == 20_000
    finally:
        subprocess.run(["umount", "--lazy", tmp_path / "lake"], check=True)
