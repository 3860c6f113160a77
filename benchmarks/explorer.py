"""The explorer's pages, against their own SQL in bare DuckDB on the same files."""

import html
import json
import re
from functools import partial
from statistics import median

import duckdb
import requests

from benchmarks.history import history_dump
from benchmarks.measure import WIKIEDITS, WORK, command, report, seconds
from resources.settings import load_settings
from tests.support.deployment import serving
from wikiedits_assets.explorer.answers import Explorer
from wikiedits_assets.explorer.queries.query import query_for
from wikiedits_assets.explorer.views.parsing import view_at
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.query.run import open_lake
from wikiedits_assets.query.views import create_views, views
from wikiedits_assets.tables.edit_hourly.table import EDIT_HOURLY
from wikiedits_assets.tables.history.table import HISTORY

MONTH = "from=2021-03-01&to=2021-03-31"
URLS = {
    "edits by month": "/explore?measure=edits",
    "mobile's share": "/explore?measure=share&is_mobile=yes&grain=year",
    "newcomers' reverts": "/explore?measure=revert_rate&split=experience&chart=ranking",
    "tags ranked": "/explore?split=revision_tags&chart=ranking",
    "heat map": "/explore?chart=heat&user_is_bot=no",
    "panels": "/explore?split=editor_kind&facet=platform",
    "one month by day": f"/explore?{MONTH}&grain=day&split=platform",
    "top pages": "/explore?chart=pages",
    "top editors": "/explore?chart=editors&editor_kind=Registered+person",
    "one month's top pages": f"/explore?{MONTH}&chart=pages",
    "the latest edits": "/explore/edits?skip=50",
    "editors by month": "/explore/editors",
    "retention": "/explore/editors?chart=retention",
    "who reverts whom": "/explore/editors?chart=reverts",
}
RUNS = 5


def built_lake(rows, name="explorer"):
    home = WORK / f"{name}-{rows}"
    if not (home / "built").exists():
        command(WIKIEDITS, "load", history_dump(rows), home=home)
        (home / "built").touch()
    return home


def against_bare_duckdb(rows=30_000_000):
    home = built_lake(rows)
    with (
        open_lake(load_settings(home)) as (lake, sql),
        duckdb.connect() as connection,
        serving(home) as server,
        requests.Session() as http,
    ):
        http.trust_env = False  # Looking for a proxy would be timed with each request.
        connection.execute("SET enable_progress_bar = false")
        create_views(lake, bare := Session(connection), views())
        for name, url in URLS.items():
            fetch = partial(http.get, server + url)
            (page := fetch()).raise_for_status()
            queries = re.findall(r"<pre.*?>(.*?)</pre>", page.text, re.DOTALL)
            run = partial(bare.rows, html.unescape(";".join(queries)))
            run()
            # In turns, so that both meet the same load. The server keeps no results.
            pairs = [(seconds(fetch), seconds(run)) for _ in range(RUNS)]
            ours, theirs = map(median, zip(*pairs, strict=True))
            detail = f"{1000 * ours:.0f} ms against {1000 * theirs:.0f} ms, median of {RUNS}"
            report(f"Explorer ÷ bare DuckDB: {name}", ours / theirs, 1.5, detail=detail)
        explorer = Explorer(lake, sql)
        _row_groups(explorer, "one month by day", EDIT_HOURLY, "ts")
        _row_groups(explorer, "one month's top pages", HISTORY, "event_timestamp", scans=2)


def _row_groups(explorer, name, table, column, scans=1):
    """A top list scans twice: to count, and to describe those that it lists."""
    query = query_for(explorer.answer(view_at(URLS[name])).view, ["madewiki"])
    _, profile = explorer.sql.row(
        f"EXPLAIN (ANALYZE, FORMAT json) {query.text}", **query.parameters
    )
    of_month, of_table = explorer.sql.row(
        "SELECT count_if(stats_max >= '2021-03' AND stats_min < '2021-04'), count(*) "
        "FROM parquet_metadata($paths) WHERE path_in_schema = $column",
        paths=[path.location for path in explorer.lake.open(table).paths()],
        column=column,
    )
    read = json.loads(profile)["query"]["total_row_groups_scanned"]
    report(
        f"Row groups read: {name}", read / scans, of_month, detail=f"of {of_table} in {table.name}"
    )
