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
from wikiedits_assets.explorer.queries import query_for
from wikiedits_assets.explorer.view import parse_view
from wikiedits_assets.lakehouse.duckdb_session import Session
from wikiedits_assets.query.run import open_lake
from wikiedits_assets.tables.edit_hourly.table import EDIT_HOURLY

MONTH = {"from": "2021-03-01", "to": "2021-03-31", "grain": "day", "split": "platform"}
VIEWS = {
    "edits by month": {},
    "mobile's share": {"measure": "share", "split": "platform", "grain": "year"},
    "newcomers' reverts": {"measure": "revert_rate", "split": "experience", "chart": "ranking"},
    "tags ranked": {"split": "revision_tags", "chart": "ranking"},
    "heat map": {"chart": "heat", "user_is_bot": "no"},
    "one month by day": MONTH,
}
RUNS = 7


def built_lake(rows):
    home = WORK / f"explorer-{rows}"
    if not (home / "built").exists():
        command(WIKIEDITS, "load", history_dump(rows), home=home)
        (home / "built").touch()
    return home


def against_bare_duckdb(rows=30_000_000):
    home = built_lake(rows)
    with (
        open_lake(load_settings(home)) as (lake, sql),
        duckdb.connect() as connection,
        serving(home) as url,
        requests.Session() as http,
    ):
        http.trust_env = False  # Looking for a proxy would be timed with each request.
        bare, paths = Session(connection), lake.open(EDIT_HOURLY).paths()
        connection.execute("CREATE SCHEMA wmf")
        bare.files("wmf.edit_hourly_latest", EDIT_HOURLY.schema, paths)
        for name, view in VIEWS.items():
            fetch = partial(http.get, f"{url}/explore", params=view)
            query = html.unescape(re.search(r"<pre.*?>(.*)</pre>", fetch().text, re.DOTALL)[1])
            bare.rows(query)
            # In turns, so that both meet the same load. The server keeps no results.
            pairs = [(seconds(fetch), seconds(bare.rows, query)) for _ in range(RUNS)]
            ours, theirs = map(median, zip(*pairs, strict=True))
            detail = f"{1000 * ours:.0f} ms against {1000 * theirs:.0f} ms, median of {RUNS}"
            report(f"Explorer ÷ bare DuckDB: {name}", ours / theirs, 1.5, detail=detail)
        _row_groups(Explorer(lake, sql), paths)


def _row_groups(explorer, paths):
    query = query_for(explorer.answer(parse_view(MONTH.items())).view)
    _, profile = explorer.sql.row(
        f"EXPLAIN (ANALYZE, FORMAT json) {query.text}", **query.parameters
    )
    of_month, of_cube = explorer.sql.row(
        "SELECT count_if(stats_max >= '2021-03' AND stats_min < '2021-04'), count(*) "
        "FROM parquet_metadata($paths) WHERE path_in_schema = 'ts'",
        paths=paths,
    )
    read = json.loads(profile)["query"]["total_row_groups_scanned"]
    report("Row groups read for one month", read, of_month, detail=f"of {of_cube} in the cube")
