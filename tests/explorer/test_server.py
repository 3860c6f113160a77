"""The server in this process, so that a query can be made endless."""

import re
import socket
import threading
from contextlib import contextmanager
from datetime import datetime

import requests
import uvicorn

from resources.settings import load_settings
from tests.explorer.conftest import REAL_WIKIS
from tests.support.dumps import event, tsv, write
from tests.support.lake import eventually, real
from tests.support.servers import free_port
from wikiedits_assets.demo.synthetic_events import synthetic_afternoon
from wikiedits_assets.explorer import answers, available
from wikiedits_assets.explorer.queries.query import Query
from wikiedits_assets.web import explorer_routes, explorer_worker
from wikiedits_assets.web.app import create_app

ENDLESS = "SELECT sum(hash(range)) FROM range(1_000_000_000_000_000)"


@contextmanager
def serving_here(home, **options):
    config = uvicorn.Config(
        create_app(load_settings(home), **options), port=free_port(), log_config=None, ws="none"
    )
    server = uvicorn.Server(config)
    (thread := threading.Thread(target=server.run, daemon=True)).start()
    try:
        eventually(lambda: server.started, pause=0.01)
        yield (
            config.port,
            lambda path: requests.get(f"http://127.0.0.1:{config.port}{path}", timeout=60),
        )
    finally:
        server.should_exit = True
        thread.join(60)


def test_an_empty_lake_says_how_to_fill_it_and_where_the_demo_is(tmp_path):
    with serving_here(tmp_path / "lake") as (_, get):
        for path in ("/explore", "/explore/wikistats", "/explore/editors", "/explore/page"):
            assert "wikiedits build WIKI" in get(path).text
        assert "demo" not in get("/explore").text
        (tmp_path / "lake-demo").mkdir()
        for path in ("/", "/explore"):
            assert f"WIKIEDITS_HOME={tmp_path}/lake-demo wikiedits serve" in get(path).text


def test_a_browser_gets_a_page_for_a_mistake_and_a_program_gets_json(tmp_path):
    mistakes = {
        "/explore/nope": "no page at <code>/explore/nope",
        "/trending.atom?hours=2": "or 24",
    }
    with serving_here(tmp_path) as (port, get):
        for path, message in mistakes.items():
            url, accept = f"http://127.0.0.1:{port}{path}", "text/html,*/*;q=0.8"
            page = requests.get(url, headers={"Accept": accept}, timeout=60)
            assert (message in page.text, "<nav" in page.text) == (True, True)
            assert get(path).json()["status"] == page.status_code


def test_many_wikis_are_listed_only_when_asked_for(full_lake, monkeypatch):
    real(REAL_WIKIS["laguna"])
    for module in (available, explorer_routes):
        monkeypatch.setattr(module, "FEW_WIKIS", 2)
    with serving_here(full_lake.home) as (_, get):
        page = get("/explore?utm_source=mail").text
        assert ("madewiki 2026-07" in page, "laguna" in page) == (True, False)
        ticks = get("/explore/wikis?wiki=laguna").text
        assert re.findall(r'value="(\w+)"', ticks) == ["laguna", "aawiki", "madewiki"]
        assert "1 of 3 wikis" in get("/explore?snapshot=2026-06").text


def test_a_slow_query_is_cancelled_and_stalls_nothing(full_lake, monkeypatch):
    started, query_for = threading.Event(), answers.query_for

    def endless_heat(view, wikis):
        started.set()
        return Query(ENDLESS, {}, ENDLESS) if view.chart == "heat" else query_for(view, wikis)

    monkeypatch.setattr(answers, "query_for", endless_heat)
    monkeypatch.setattr(explorer_worker, "MAX_SECONDS", 600)
    with serving_here(full_lake.home) as (port, get):
        # Unless each visitor's leaving ended their query, the last would take the only free turn.
        for _ in range(explorer_worker.MAX_JOBS):
            started.clear()
            with socket.create_connection(("127.0.0.1", port)) as visitor:
                visitor.sendall(b"GET /explore?chart=heat HTTP/1.1\r\nHost: localhost\r\n\r\n")
                assert started.wait(60)
                assert get("/madewiki/v1/feed/trending-edits").ok
                assert get("/explore?wiki=madewiki").ok

        monkeypatch.setattr(explorer_worker, "MAX_SECONDS", 0.1)
        page = get("/explore?chart=heat")
        assert (page.status_code, "cancelled after 0.1 seconds" in page.text) == (400, True)


def test_a_slow_list_of_edits_comes_without_its_leaders(full_lake, monkeypatch):
    with serving_here(full_lake.home) as (_, get):
        for seconds, has_leaders in ((600, True), (0, False)):
            monkeypatch.setattr(explorer_routes, "SLOW_LIST_SECONDS", seconds)
            page = get("/explore/edits?wiki=madewiki").text
            assert ("Most by" in page, "Next 50" in page) == (has_leaders, True)


def test_a_lake_of_events_alone_then_months_apart(lake, tmp_path):
    lake.replay(synthetic_afternoon(datetime(2026, 8, 1, 12))[::50])
    with serving_here(lake.home) as (_, get):
        page = get("/explore").text
        assert ("madewiki live" in page, "An earlier wikiedits" in page) == (True, False)
        assert "reach the charts every 5 minutes" in get("/explore?namespace_id=999").text
        lake.load(
            *(
                write(
                    tmp_path / f"2026-07.nnwiki.{year}.tsv",
                    tsv(event(year, f"{year}-05-01 00:00:00")),
                )
                for year in (2020, 2022)
            )
        )
        eventually(
            lambda: "nnwiki lacks 2021-01-01 00:00 to 2022-01-01" in get("/explore?wiki=").text, 30
        )
