"""Top lists and profiles on a large wiki, against a tenth of it and against an earlier release."""

import time
from statistics import median
from urllib.parse import urlencode

import requests

from benchmarks.explorer import built_lake
from benchmarks.measure import last_release, report
from resources.settings import load_settings
from tests.support.deployment import serving
from wikiedits_assets.query.run import open_lake, run_query

TOP_LISTS = {
    "top pages": "/explore?chart=pages",
    "top editors": "/explore?chart=editors",
    "top people": "/explore?chart=editors&editor_kind=Registered+person",
}
PROFILES = {
    "a page's profile": ("/explore/page", "page_id", "page_id", "page_totals_latest"),
    "an editor's profile": ("/explore/editor", "name", "user_text", "editor_totals_latest"),
}
RUNS, SLOW_RUNS = 15, 3


def against_a_tenth_and_earlier(rows=30_000_000):
    small, large = built_lake(rows // 10), built_lake(rows)
    tenth, ours = (_medians(home, _addresses(home), RUNS) for home in (small, large))
    addresses = _addresses(large)
    with last_release():
        earlier = built_lake(rows, "earlier")
        theirs = _medians(earlier, addresses, SLOW_RUNS, may_be_cancelled=True)
    for name, taken in ours.items():
        detail = f"{theirs[name]:.1f} s against {1000 * taken:.0f} ms"
        report(f"0.2.0 ÷ now: {name}", theirs[name] / taken, at_least=8, detail=detail)
        detail = f"{1000 * taken:.0f} ms against {1000 * tenth[name]:.0f} ms"
        report(f"{rows:,} edits ÷ a tenth: {name}", taken / tenth[name], 3, detail=detail)
    now = _disk(large, "mediawiki_history", "page_totals", "editor_totals")
    before = _disk(earlier, "mediawiki_history")
    detail = f"{now / 1e6:,.0f} MB against {before / 1e6:,.0f} MB"
    report("Disk of history and totals ÷ 0.2.0's history", now / before, 1.3, detail=detail)


def busiest_against_earlier(rows=30_000_000):
    """The profiles that a top list leads to. Their edits lie in nearly every row group."""
    home = built_lake(rows)
    addresses = _profiles(home, "edits DESC", SLOW_RUNS + 1)
    ours = _medians(home, addresses, SLOW_RUNS)
    with last_release():
        theirs = _medians(built_lake(rows, "earlier"), addresses, SLOW_RUNS, may_be_cancelled=True)
    for name, taken in ours.items():
        detail = f"{theirs[name]:.1f} s against {taken:.1f} s"
        report(f"0.2.0 ÷ now: {name}, the busiest", theirs[name] / taken, at_least=1, detail=detail)


def _addresses(home):
    """Each profile is of another page or editor, drawn evenly, so no answer is a repeat."""
    top_lists = {name: [path] * (RUNS + 1) for name, path in TOP_LISTS.items()}
    return top_lists | _profiles(home, "md5(subject::TEXT)", RUNS + 1)


def _profiles(home, order, count):
    addresses = {}
    with open_lake(load_settings(home)) as (lake, sql):
        for name, (path, parameter, column, table) in PROFILES.items():
            query = f"SELECT {column} AS subject FROM {table} ORDER BY {order} LIMIT {count}"
            addresses[name] = [
                f"{path}?{urlencode({'wiki': 'madewiki', parameter: subject})}"
                for (subject,) in run_query(lake, sql, query).fetchall()
            ]
    return addresses


def _medians(home, addresses, runs, may_be_cancelled=False):
    """The first address of each kind only warms the server up."""

    def timed(path):
        start = time.perf_counter()
        page = http.get(server + path)
        if not (may_be_cancelled and "was cancelled after" in page.text):
            page.raise_for_status()
        return time.perf_counter() - start

    with serving(home) as server, requests.Session() as http:
        http.trust_env = False  # Looking for a proxy would be timed with each request.
        return {
            name: median([*map(timed, paths[: runs + 1])][1:]) for name, paths in addresses.items()
        }


def _disk(home, *tables):
    files = (file for table in tables for file in home.glob(f"warehouse/wmf/{table}/**/*.parquet"))
    return sum(file.stat().st_size for file in files)
