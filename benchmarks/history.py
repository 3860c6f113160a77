"""Loading history dumps, and starting up. Needs lbzip2."""

import shutil
import subprocess
from functools import partial
from statistics import median

from benchmarks.measure import (
    WIKIEDITS,
    WORK,
    between_peers,
    command,
    empty_home,
    in_empty_lake,
    made_once,
    report,
)
from wikiedits_assets.demo.dump_writers import history_lines
from wikiedits_assets.demo.synthetic_wiki import SyntheticWiki


def history_dump(rows):
    def write(path):
        with (
            path.open("wb") as file,
            subprocess.Popen(["lbzip2"], stdin=subprocess.PIPE, stdout=file, text=True) as packer,
        ):
            packer.stdin.writelines(history_lines(SyntheticWiki(edits=rows)))

    return made_once(f"history-{rows}/2026-07.madewiki.all-time.tsv.bz2", write)


def against_lbzip2():
    dump = history_dump(3_000_000)
    ours, peer = between_peers(partial(in_empty_lake, "load", dump), "lbzip2", "-dc", dump)
    detail = f"{ours.seconds:.1f} s against {peer:.1f} s"
    report("`load` of 3 million rows ÷ `lbzip2 -dc`", ours.seconds / peer, 1.4, detail=detail)
    report("Its peak memory, MiB", ours.peak_mib, 2048)


def tenfold():
    small = in_empty_lake("load", history_dump(3_000_000))
    dump, home = history_dump(30_000_000), WORK / "explorer-30000000"
    shutil.rmtree(home, ignore_errors=True)
    large = command(WIKIEDITS, "load", dump, home=home)
    (home / "built").touch()  # The explorer's benchmark reads this lake.
    detail = f"{large.seconds:.0f} s against {small.seconds:.1f} s"
    report(
        "`load` of 30 million rows ÷ 3 million", large.seconds / small.seconds, 12, detail=detail
    )
    report("Its peak memory, MiB", large.peak_mib, 2048)


def start_up():
    query = "SELECT project, sum(edit_count) FROM wmf.edit_hourly_latest GROUP BY 1"
    with empty_home() as home:
        command(WIKIEDITS, "load", history_dump(20_000), home=home)
        for label, arguments, limit in (("--help", ["--help"], 0.5), ("sql", ["sql", query], 2)):
            times = [command(WIKIEDITS, *arguments, home=home).seconds for _ in range(5)]
            report(f"`wikiedits {label}`, seconds", median(times), limit, detail="median of 5")
