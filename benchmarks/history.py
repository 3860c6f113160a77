"""Loading history dumps, and starting up. Needs lbzip2."""

import json
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from functools import partial
from statistics import median

import duckdb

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
from wikiedits_assets.lakehouse.schema import STRINGS, type_name
from wikiedits_assets.mediawiki.tsv.columns import LAYOUTS
from wikiedits_assets.tables.edit_hourly.dimensions import edit_hourly_query
from wikiedits_assets.tables.history.table import HISTORY


@contextmanager
def packing_into(path):
    with (
        path.open("wb") as file,
        subprocess.Popen(["lbzip2"], stdin=subprocess.PIPE, stdout=file, text=True) as packer,
    ):
        yield packer.stdin


def history_dump(rows):
    def write(path):
        if rows > 3_000_000:  # Simulating these would take half an hour.
            return _write_ten_times(history_dump(rows // 10), path)
        with packing_into(path) as text:
            return text.writelines(history_lines(SyntheticWiki(edits=rows)))

    return made_once(f"history-{rows}/2026-07.madewiki.all-time.tsv.bz2", write)


def _write_ten_times(dump, path):
    """Each copy has its own pages, accounts and revisions, and is 37 days before the last."""

    def changed(name):
        if name.endswith("_id"):
            return f"if({name} = '0', 0, 10 * {name}::BIGINT - copy)"
        if name.endswith("_timestamp"):
            return f"({name}::TIMESTAMP - to_days(copy::INT * 37)) || '.0'"
        if name.startswith("event_user_text"):
            return f"if(event_user_id IS NULL, {name}, {name} || repeat('a', copy))"
        return f"{name} || repeat('a', copy)" if name.startswith("page_title") else name

    columns = ", ".join(f"{changed(name)} AS {name}" for name in LAYOUTS[78])
    with empty_home() as folder, duckdb.connect() as sql:
        with (folder / "tsv").open("wb") as text:
            subprocess.run(["lbzip2", "-dc", dump], stdout=text, check=True)
        sql.execute(
            f"""CREATE TABLE once AS
            FROM read_csv('{folder}/tsv', sep='\t', quote='', auto_detect=false, columns=$1)""",
            [dict.fromkeys(LAYOUTS[78], "VARCHAR")],
        )
        with path.open("wb") as file:
            for year in range(2015, 2027):
                sql.execute(
                    f"""COPY (
                        SELECT {columns} FROM (
                            FROM once, range(10) AS copies (copy)
                            WHERE starts_with({changed("event_timestamp")}, '{year}')
                        ) ORDER BY event_timestamp
                    ) TO '{folder}/tsv' (FORMAT csv, sep '\t', quote '', header false)"""
                )
                subprocess.run(["lbzip2", "-c", folder / "tsv"], stdout=file, check=True)


def yearly_dumps(rows=3_000_000):
    """The same kind of wiki in 23 files, as the dump site has a middling one."""
    time = LAYOUTS[78].index("event_timestamp")

    def write(listing):
        lines = history_lines(SyntheticWiki(edits=rows, first_month="2004-01"))
        with ExitStack() as stack:
            packers = {}
            for line in lines:
                if (year := line.split("\t", time + 1)[time][:4]) not in packers:
                    path = listing.with_name(f"2026-07.madewiki.{year}.tsv.bz2")
                    packers[year] = stack.enter_context(packing_into(path))
                packers[year].write(line)
        listing.write_text(" ".join(packers))

    return sorted(made_once(f"yearly-{rows}/years", write).parent.glob("*.bz2"))


def against_bare_duckdb():
    dump = history_dump(3_000_000)
    fields = list(HISTORY.schema)[:-1]
    columns = {f.name: "list" if f.type == STRINGS else type_name(f.type) for f in fields}
    given = dict.fromkeys(["wiki", "project", "snapshot"], "'x'") | {"is_listed_bot": "NULL"}
    given |= {"history": "history", "since": "'0001-01-01'", "until": "'9999-01-01'"}
    cube = re.sub(r"\$(\w+)", lambda name: given.get(name[1], name[0]), edit_hourly_query())
    script = sys.executable, "-m", "benchmarks.bare_duckdb", dump, json.dumps(columns), cube
    ours, peer = between_peers(partial(in_empty_lake, "load", dump), *script)
    detail = f"{ours.seconds:.1f} s against {peer:.1f} s"
    report("`load` of 3 million rows ÷ bare DuckDB", ours.seconds / peer, 1.35, detail=detail)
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


def sixteen_workers():
    """What one thread does bounds the gain from more cores, however few this machine has."""
    used = {}

    def watch(process):
        used.update(
            {thread.id: thread.user_time + thread.system_time for thread in process.threads()}
        )

    cost = in_empty_lake("load", history_dump(30_000_000), watch=watch, workers=16)
    busiest = sorted(used.values(), reverse=True)[:3]
    detail = f"{', '.join(f'{s:.0f}' for s in busiest)} of {cost.processor_seconds:.0f} s"
    share = busiest[0] / cost.processor_seconds
    report(
        "The busiest thread's share of 30 million rows, with 16 workers", share, 0.1, detail=detail
    )
    report("Its peak memory, MiB", cost.peak_mib, 16 * 1024)


def start_up():
    query = "SELECT project, sum(edit_count) FROM wmf.edit_hourly_latest GROUP BY 1"
    with empty_home() as home:
        command(WIKIEDITS, "load", history_dump(20_000), home=home)
        for label, arguments, limit in (("--help", ["--help"], 0.5), ("sql", ["sql", query], 2)):
            times = [command(WIKIEDITS, *arguments, home=home).seconds for _ in range(5)]
            report(f"`wikiedits {label}`, seconds", median(times), limit, detail="median of 5")
