"""The explorer's pages about text."""

import csv
import io

import pytest
import requests
from playwright.sync_api import expect

from tests.authorship.pond import SCRIPT, TODAY
from tests.support.deployment import browser_page, serving
from wikiedits_assets.explorer.text import phrase_search
from wikiedits_assets.mediawiki.text.words import phrase_counter
from wikiedits_assets.query.wiki_text import WikiText


@pytest.fixture(scope="module")
def url(pond):
    with serving(pond.home) as url:
        yield url


@pytest.mark.parametrize(
    ("phrase", "text", "times"),
    [
        ("frog", "Frog frog, frogs bullfrog frog\u0301 e\u0301frog [[FROG]]", 3),
        ("dry land", "dry\n land, dryland, dry landing", 1),
        ("青蛙", "小青蛙a青蛙", 2),
        ("frog", "青frog蛙", 1),
        ("น", "น้ำ นก", 1),
        ("{{cite (a.*)", "{{ cite (a.*) {{cite (ab)", 1),
    ],
)
def test_a_phrase_is_matched_as_whole_words(phrase, text, times):
    assert phrase_counter(phrase)(text) == times


@pytest.mark.parametrize("has_changes", [True, False])
def test_a_search_is_the_same_with_and_without_revision_changes(pond, monkeypatch, has_changes):
    monkeypatch.setattr(phrase_search, "is_fresh", lambda *_: has_changes)
    found = phrase_search.search(WikiText(pond.house, pond.session, "my_wiki"), "DRY land")
    events = [(event.revision.revision_id, event.after) for event in found.events]
    assert events == [(2, 1), (3, 0), (9, 1), (4, 1), (8, 0)]
    assert list(found.pages_by_day().values()) == [1, 1, 2, 1]


def test_from_a_page_to_its_authors_a_change_and_a_search(url):
    with browser_page(base_url=url) as page:
        faults = []
        page.on("pageerror", faults.append)
        page.goto("/explore/page?wiki=my_wiki&page_id=1")
        expect(page.locator(".wikitext")).to_contain_text(SCRIPT)
        assert page.locator(".wikitext").text_content() == TODAY
        expect(page.locator(".authors tbody tr").first).to_contain_text("User 1 7 41.2%")
        colours = page.locator(".wikitext a").evaluate_all(
            "runs => runs.map(run => getComputedStyle(run).backgroundColor)"
        )
        assert len(set(colours)) == 3

        page.locator(".wikitext a").last.click()
        expect(page.locator("ins")).to_have_text(SCRIPT)
        expect(page.get_by_text("By (hidden)")).to_be_visible()
        page.get_by_text("Previous edit").click()
        expect(page.get_by_text("compared with revision 4")).to_be_visible()
        page.get_by_text("Previous edit").click()
        expect(page.get_by_text("This revision's text is hidden.")).to_be_visible()

        page.get_by_role("link", name="Search").click()
        page.get_by_role("searchbox").fill("dry land")
        page.get_by_role("button", name="Search").click()
        expect(page.locator("#chart .js-line")).to_have_count(1)
        expect(page.locator("#list tbody tr")).to_have_count(5)
        expect(page.locator("#list")).to_contain_text("Talk:<b>Land</b>")
        assert not faults


def test_a_search_as_csv(url):
    answer = requests.get(f"{url}/explore/search.csv", {"wiki": "my_wiki", "q": "junk"})
    rows = csv.DictReader(io.StringIO(answer.text))
    assert [(row["wiki_db"], row["user_text"], row["times_after"]) for row in rows] == [
        ("my_wiki", "192.0.2.1", "1"),
        ("my_wiki", "User 3", "0"),
    ]
    assert answer.headers["Content-Disposition"].endswith('"my_wiki-search-junk.csv"')


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("text?wiki=my_wiki&page_id=x", "is a whole number"),
        ("text?wiki=my_wiki&page_id=99", "no text of a page with id 99"),
        ("text?wiki=my_wiki&page_id=1&at=2020-05-02", "revision 5 is hidden"),
        ("text?wiki=my_wiki&title=<b>", "no page &#39;&lt;b&gt;&#39;"),
        ("text/card?wiki=now_wiki&page_id=1", "no text of old revisions"),
        ("find?wiki=now_wiki&q=a", "They need its history"),
        ("overview?wiki=now_wiki", "They need its history"),
        ("change?wiki=my_wiki&revision_id=99", "no revision 99"),
        ("search?wiki=my_wiki&q=[[", "at least one letter"),
        ("text?title=Orphan", "Name the wiki"),
        ("search?wiki=nowhere&q=a", "no wiki called"),
    ],
)
def test_a_mistake_is_explained(url, path, message):
    answer = requests.get(f"{url}/explore/{path}")
    assert (answer.status_code, message in answer.text) == (400, True)
