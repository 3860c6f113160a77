"""The kinds of work that faults are aimed at, on the lake in a folder."""

import gc
import json
import shutil
from datetime import datetime

from resources.settings import load_settings
from tests.support.dumps import write
from tests.support.lake import open_test_lake
from wikiedits_assets.defs.jobs.maintenance import Maintenance
from wikiedits_assets.defs.runner import open_runner
from wikiedits_assets.demo.dump_writers import history_lines, xml_pieces
from wikiedits_assets.demo.synthetic_events import synthetic_afternoon
from wikiedits_assets.demo.synthetic_wiki import SyntheticWiki
from wikiedits_assets.inputs.discovery import LoadOptions

WIKI = SyntheticWiki(edits=600, first_month="2026-01")
EVENTS = synthetic_afternoon(datetime(2026, 8, 1))


def written_once(path, pieces):
    """Another command may be reading it."""
    return path if path.exists() else write(path, "".join(pieces))


def events(path, messages):
    return written_once(path, (f"{json.dumps(message)}\n" for message in messages))


def history_dump(folder, snapshot):
    path = folder / snapshot / "2026-07.madewiki.all-time.tsv"
    return written_once(path, history_lines(WIKI, snapshot))


def content_dump(folder, month):
    name = f"madewiki-{month.replace('-', '')}28-pages-meta-history.xml"
    return written_once(folder / name, xml_pieces(WIKI, month))


def run(work, folder):
    gc.set_threshold(200_000)
    with open_runner(load_settings(folder / "lake")) as runner:
        if work == "prepare":
            runner.load(
                [history_dump(folder, "2026-04"), content_dump(folder, "2026-04")], LoadOptions()
            )
            runner.replay([events(folder / "first.jsonl", EVENTS[:400])])
        elif work == "load":
            runner.load([history_dump(folder, "2026-07")], LoadOptions())
        elif work == "merge":
            runner.load([content_dump(folder, "2026-07")], LoadOptions())
        elif work == "stream":
            runner.replay([events(folder / "second.jsonl", EVENTS[300:])])
        else:
            runner.maintain(Maintenance(expire_days=0))


def contents(folder):
    with open_test_lake(folder / "lake") as lake:
        return lake.contents()


def save(folder):
    shutil.rmtree(folder / "saved", ignore_errors=True)
    shutil.copytree(folder / "lake", folder / "saved")


def restore(folder):
    shutil.rmtree(folder / "lake")
    shutil.copytree(folder / "saved", folder / "lake")


def assert_before_or_after(found, before, after):
    for table, rows in found.items():
        assert rows in (before[table], after[table]), table
