from datetime import timedelta
from random import Random

import dagster as dg
import pytest
import requests
from playwright.sync_api import expect

from tests.support.deployment import browser_page, serving
from tests.support.event_stream import jsonl
from tests.support.lake import eventually, open_test_lake, wikiedits
from wikiedits_assets.demo.synthetic_events import SyntheticStream, editor, synthetic_afternoon
from wikiedits_assets.times import utc_now

NASTY = "<img_src=x_onerror=alert(1)>"
RETIRED = "/api/rest_v1/feed/trending/edits"


def burst(made, page_id, title):
    times = [utc_now() - timedelta(seconds=n) for n in range(8, 0, -1)]
    return [made.change(time, page_id, title, editor(n)) for n, time in enumerate(times)]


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
    assert requests.get(url + RETIRED).json()["pages"] == []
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
    preflight = requests.options(url + RETIRED)
    assert "if-none-match" in preflight.headers["access-control-allow-headers"]
    for ask in (requests.get, requests.options):
        assert "access-control-allow-origin" not in ask(private).headers
    assert (
        requests.get(f"{url}/en.wikipedia.org/v1/feed/trending-edits/1").content == answer.content
    )
    assert requests.get(f"{url}/health").json()["last_event_age_seconds"]["enwiki"] > 0
    assert requests.get(f"{url}/health").status_code == 200

    held = {"If-None-Match": answer.headers["etag"]}
    assert requests.get(url + RETIRED, headers=held).status_code == 304
    lake.replay(burst(english, 2, "More news"))
    eventually(lambda: requests.get(url + RETIRED, headers=held).status_code == 200)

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


def test_the_page(web):
    lake, url = web
    lake.replay(synthetic_afternoon(utc_now() - timedelta(days=3)))
    with browser_page() as page:
        eventually(lambda: requests.get(f"{url}/?wiki=madewiki").ok)
        page.goto(f"{url}/?wiki=enwiki")
        expect(page.get_by_text("No event has arrived yet")).to_be_visible()
        messages = burst(SyntheticStream("enwiki", "en.wikipedia.org", Random(2)), 1, NASTY)
        messages[-1]["meta"]["uri"] = "javascript:alert(1)"
        wikiedits(lake.home, "replay", jsonl(lake.home.parent / "more.jsonl", messages))
        expect(page.locator(".entries h2")).to_have_text(NASTY.replace("_", " "), timeout=20_000)
        expect(page.locator("main img, main a")).to_have_count(0)

        page.get_by_label("Wiki").select_option("madewiki")
        page.get_by_role("button", name="Show").click()
        expect(page.get_by_text("This list is 2 days old")).to_be_visible()
        first = page.locator(".entries > li").first
        expect(first.get_by_role("link")).to_have_attribute(
            "href", "https://madewiki.example/wiki/Made_Island_eruption"
        )
        expect(first).to_contain_text("42 edits by 16 editors")
        expect(first.locator("svg rect")).to_have_count(20)
        expect(page.locator(".passed-over")).to_contain_text("Disputed border a fight")
