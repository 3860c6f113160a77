from datetime import timedelta
from random import Random
from xml.etree import ElementTree

import dagster as dg
import pytest
import requests
from fastapi.testclient import TestClient
from playwright.sync_api import expect

from resources.pageviews import Pageviews
from tests.support.deployment import browser_page, serving
from tests.support.event_stream import jsonl
from tests.support.lake import eventually, open_test_lake
from tests.support.page_api import MockPageApi
from wikiedits_assets.demo.synthetic_events import SyntheticStream, editor, synthetic_afternoon
from wikiedits_assets.ingest.live.events import store_events
from wikiedits_assets.ingest.live.recordings import recorded_batches
from wikiedits_assets.ingest.live.trending import LiveTrending
from wikiedits_assets.query.trending import NO_EVENTS
from wikiedits_assets.tables.edit_events import following
from wikiedits_assets.tables.edit_events.batch import EventBatch
from wikiedits_assets.tables.edit_events.checkpoint import Retry
from wikiedits_assets.tables.trending_pages.lookups import Fetcher
from wikiedits_assets.tables.trending_snapshot.page_views import ViewCache
from wikiedits_assets.times import utc_now
from wikiedits_assets.web.app import create_app
from wikiedits_assets.web.trending import feed

NASTY = "<img_src=x_onerror=alert(1)>"
RETIRED = "/api/rest_v1/feed/trending/edits"
STORIES = "/api/rest_v1/feed/trending/stories"
ATOM = {"": "http://www.w3.org/2005/Atom"}


def burst(made, page_id, title, edits=8):
    times = [utc_now() - timedelta(seconds=n) for n in range(edits, 0, -1)]
    return [made.change(time, page_id, title, editor(n)) for n, time in enumerate(times)]


@pytest.fixture
def page_api(monkeypatch):
    with MockPageApi(lambda title: None) as api:
        monkeypatch.setenv("WIKIEDITS_API_URL", api.api_url)
        monkeypatch.setenv("WIKIEDITS_PAGEVIEWS_URL", "")
        yield api


@pytest.fixture
def web(tmp_path, monkeypatch):
    monkeypatch.setenv("WIKIEDITS_FOLLOW", "enwiki")
    with (
        dg.DagsterInstance.ephemeral() as instance,
        open_test_lake(tmp_path / "lake", instance) as lake,
        serving(lake.home) as url,
    ):
        yield lake, url


def test_the_api(web):
    lake, url = web
    empty = requests.get(url + RETIRED).json()
    assert (empty["pages"], empty["timestamp"], empty["notice"]) == ([], None, NO_EVENTS.notice)
    assert requests.get(f"{url}/health").status_code == 503
    english = SyntheticStream("enwiki", "en.wikipedia.org")
    lake.replay(burst(english, 1, "Big news"))
    lake.replay(burst(SyntheticStream("mywiki", "intranet.example.org", Random(2)), 1, "Merger"))
    private = f"{url}/intranet.example.org/v1/feed/trending-edits/24"
    eventually(lambda: requests.get(private).ok)

    answer = requests.get(url + RETIRED)
    (page,) = answer.json()["pages"]
    assert (
        page.items()
        >= {"id": 1, "title": "Big_news", "totalEdits": 8, "editors": 8, "isNew": False}.items()
    )
    assert (type(page["trendiness"]), page["updated"]) == (int, answer.json()["timestamp"])
    assert answer.headers["access-control-allow-origin"] == "*"
    assert not answer.json()["coverage"]["isComplete"]
    assert answer.json()["notice"].startswith("The events cover only 7 seconds")
    stories = requests.get(url + STORIES).json()["stories"]
    assert {story["languages"][0]["wiki"] for story in stories} == {"enwiki", "mywiki"}
    preflight = requests.options(url + RETIRED)
    assert "if-none-match" in preflight.headers["access-control-allow-headers"]
    for ask in (requests.get, requests.options):
        for address in (private, url + STORIES):
            assert "access-control-allow-origin" not in ask(address).headers
    assert (
        requests.get(f"{url}/en.wikipedia.org/v1/feed/trending-edits/1").content == answer.content
    )
    assert requests.get(f"{url}/health").json()["last_event_age_seconds"]["enwiki"] > 0
    assert requests.get(f"{url}/health").status_code == 200

    held = {"If-None-Match": answer.headers["etag"]}
    assert requests.get(url + RETIRED, headers=held).status_code == 304
    lake.replay(burst(english, 2, "More news"))
    eventually(lambda: requests.get(url + RETIRED, headers=held).status_code == 200)

    def announced(path="/en.wikipedia.org/trending.atom"):
        entries = ElementTree.fromstring(requests.get(url + path).content).findall("entry", ATOM)
        return {e.findtext("title", None, ATOM): e.findtext("id", None, ATOM) for e in entries}

    eventually(lambda: list(announced()) == ["More news", "Big news"])
    assert announced("/trending.atom").keys() == {"More news", "Big news", "Merger"}
    first = announced()["Big news"]
    rollback = english.change(utc_now(), 2, "More news", editor(1), text="Revision 1000008")
    lake.replay([rollback, *burst(english, 3, "A & <B>\x01")])
    eventually(lambda: list(announced()) == ["A & <B>", "Big news"])
    assert announced()["Big news"] == first

    mistakes = {f"{RETIRED}/{period}": 400 for period in ("0", "25", "1.5", "x")}
    for path, status in (
        mistakes | {"/xx.example/v1/feed/trending-edits/1": 404, "/nope": 404}
    ).items():
        problem = requests.get(url + path)
        assert (problem.status_code, problem.headers["content-type"]) == (
            status,
            "application/problem+json",
        )
        assert problem.json()["instance"] == path
    assert requests.get(private, headers={"Host": "evil.example"}).status_code == 400
    assert RETIRED + "/{period}" in requests.get(f"{url}/openapi.json").json()["paths"]


def test_a_list_stops_being_live_within_a_minute_and_says_why(lake, monkeypatch):
    monkeypatch.setenv("WIKIEDITS_FOLLOW", "enwiki")
    monkeypatch.setattr(feed, "SECONDS_BETWEEN_LOOKS", -1)
    now = utc_now()

    def seen(seconds_later):
        monkeypatch.setattr(following, "utc_now", lambda: now + timedelta(seconds=seconds_later))
        health, body = client.get("/health"), client.get(RETIRED).json()
        assert (">Live<" in client.get("/").text) == body["isLive"]
        return health.status_code, health.json()["status"], body["isLive"], body["notice"]

    covered = EventBatch(covered={"enwiki": (now - timedelta(hours=2), now)})
    store_events(lake.house, lake.session, covered)
    with TestClient(create_app(lake.house.settings), "http://127.0.0.1") as client:
        assert seen(20)[:3] == (200, "ok", True)
        assert seen(50)[:3] == (200, "degraded", False)
        assert "Events from English Wikipedia are late" in seen(50)[3]
        refused = EventBatch(problems={"enwiki": "https://stream.example/v2 answered 403."})
        for batch in (refused, covered):  # Repeats mend nothing.
            store_events(lake.house, lake.session, batch)
        assert seen(20)[:3] == (503, "failing", False)
        assert seen(20)[3].endswith("The server answered 403. (https://stream.example/v2)")


def test_both_pages_say_when_no_wiki_is_followed(lake):
    with TestClient(create_app(lake.house.settings), "http://127.0.0.1") as client:
        for path in ("/", "/timeline"):
            assert "No wiki is followed" in client.get(path).text


@pytest.mark.deployment
def test_the_page(page_api, web):
    lake, url = web
    lake.replay(synthetic_afternoon(utc_now() - timedelta(days=3)))
    refusal = Retry(at=utc_now() + timedelta(hours=1), failures=1)
    refused = EventBatch(problems={"enwiki": "It answered 403."}, retries={"enwiki": refusal})
    store_events(lake.house, lake.session, refused)
    with browser_page(user_agent="wikiedits/test", viewport={"width": 375, "height": 700}) as page:

        def arrive(messages):
            for batch in recorded_batches(jsonl(lake.home / "events.jsonl", messages)):
                store_events(lake.house, lake.session, batch)

        eventually(lambda: requests.get(f"{url}/health").json()["problems"])
        page.goto(f"{url}/?wiki=enwiki")
        expect(page.get_by_text("No event has arrived yet")).to_be_visible()
        expect(page.get_by_text(f"403. The next try is at {refusal.at:%F %T}")).to_be_visible()
        english = SyntheticStream("enwiki", "en.wikipedia.org", Random(2))
        messages = burst(english, 1, NASTY)
        messages[-1]["meta"]["uri"] = "javascript:alert(1)"
        messages[-1]["revision"]["comment"] = NASTY
        arrive(messages)
        expect(page.locator(".entries h2")).to_have_text(NASTY.replace("_", " "), timeout=20_000)
        expect(page.locator(".about q").first).to_have_text(NASTY)
        expect(page.locator(".entries img, .about a")).to_have_count(0)
        expect(page.locator("main")).not_to_contain_text("Live")
        expect(page.locator("main")).to_contain_text("The events cover only 7 seconds")

        # A refresh that reorders the list and adds a wiki keeps what the reader has selected.
        page.locator(".entries summary").click()
        page.locator(".entries h2").select_text()
        other = burst(SyntheticStream("newwiki", dice=Random(3)), 1, "Other")
        arrive(burst(english, 2, "W" * 200, edits=12) + other)
        with ViewCache(Pageviews(lake.house.settings)) as views, Fetcher(lake.house) as fetcher:
            live = LiveTrending(lake.house, lake.session, views, fetcher)
            live.update()
            eventually(lambda: fetcher.is_idle)
            live.update()
        expect(page.locator(".entries img")).to_have_count(2, timeout=20_000)
        assert page.evaluate("getSelection().toString()") == NASTY.replace("_", " ")
        expect(page.locator(".entries h2").first).to_have_text("W" * 200)
        expect(page.locator(".extract").last).to_be_visible()
        expect(page.locator(".entries img").first).to_have_js_property("naturalWidth", 250)
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        expect(page.get_by_label("Wiki")).to_contain_text("newwiki")

        page.get_by_label("Wiki").select_option("madewiki")
        page.get_by_label("Period").select_option("3")
        page.get_by_role("button", name="Show").click()
        expect(page.get_by_text("This list is 2 days old")).to_be_visible()
        first = page.locator(".entries > li").first
        address = "https://madewiki.example/wiki/Made_Island_eruption"
        expect(first.locator("h2 a")).to_have_attribute("href", address)
        expect(first.get_by_text("history", exact=True)).to_have_attribute(
            "href", f"{address}?action=history"
        )
        expect(first).to_contain_text("42 edits by 16 editors")
        expect(first.locator("svg rect")).to_have_count(20)
        expect(page.locator(".passed-over")).to_contain_text("Disputed border a fight")
        page.go_back()
        expect(page.get_by_label("Wiki")).to_have_value("enwiki")
        expect(page.get_by_label("Period")).to_have_value("1")

        page.goto(f"{url}/timeline?wiki=madewiki")
        page.locator(".timeline li", has_text="Made Cup final").locator(".peak").click()
        expect(page.locator(".entries h2")).to_have_text(["Made Cup final"])
        page.get_by_label("At (UTC").fill("2020-02-02T10:00")
        page.get_by_role("button", name="Show").click()
        expect(page.locator("main")).to_contain_text("The list of 2020-02-02 10:00:00 UTC")

        for query, status in {"hours=99": 400, "wiki=<b>": 404}.items():
            assert page.goto(f"{url}/?{query}").status == status
            expect(page.get_by_role("alert")).to_contain_text("period" if status == 400 else "<b>")
