"""The search box, and the same rule for `blame`'s titles."""

import html
import re
from datetime import datetime

import dagster as dg
import pytest
from playwright.sync_api import expect

from tests.explorer.test_server import serving_here
from tests.support.deployment import browser_page
from tests.support.dumps import HIDDEN_USER, IP, page, revision, write, xml
from tests.support.lake import open_test_lake
from wikiedits_assets.demo.synthetic_events import SyntheticStream, editor
from wikiedits_assets.explorer.text import phrase_search
from wikiedits_assets.query.wiki_text import NoSuchPageError, WikiText

JOSE = "<contributor><username>José Núñez</username><id>7</id></contributor>"
PAGES = (
    page(1, revision(1, "To İstanbul."), revision(2, "", parent=1, user=JOSE), title="İstanbul"),
    page(2, revision(3, user=IP), title="Discusión:Río Negro", namespace=1),
    page(3, revision(4, user=HIDDEN_USER), title="Río Negro"),
    page(4, revision(5), title="Red frog"),
    page(5, revision(6), title="Red Frog"),
    page(6, revision(7), title="<b>C++ (x)</b>"),
)
NAMESPACES = b'<namespace key="1">Discusi\xc3\xb3n</namespace><namespace key="3">'


@pytest.fixture(scope="module")
def spanish(tmp_path_factory):
    folder, stream = tmp_path_factory.mktemp("find"), SyntheticStream("my_wiki", "wiki.example.org")
    dump = xml(*PAGES).replace(b'<namespace key="3">', NAMESPACES)
    with (
        dg.DagsterInstance.ephemeral() as instance,
        open_test_lake(folder / "lake", instance) as lake,
    ):
        lake.load(write(folder / "my_wiki-20200201-pages-meta-history.xml", dump), changes=True)
        lake.replay([stream.change(datetime(2020, 3, 1), 99, "Brand new", editor(5))])
        yield lake


@pytest.fixture(scope="module")
def server(spanish):
    with serving_here(spanish.home) as server:
        yield server


def suggested(server, typed):
    text = server[1](f"/explore/find/suggestions?q={typed}").text
    return list(map(html.unescape, re.findall("<bdi>(.*?)</bdi>", text)))


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("jose_nunez", "José Núñez"),
        ("user:JOSE NUNEZ/sandbox", "José Núñez"),
        ("Jsoe Nunez", "José Núñez"),
        ("Special:Contributions/192.0.2.1", "192.0.2.1"),
        ("istanbul", "İstanbul"),
        ("rionegro", "Río Negro"),
        ("talk:rio negro", "Discusión:Río Negro"),
        ("discusion: rio", "Discusión:Río Negro"),
        ("c%2B%2B (", "<b>C++ (x)</b>"),
        ("talk:rio nergo", "Discusión:Río Negro"),
        ("brand", "Brand new"),
    ],
)
def test_the_first_suggestion(server, typed, first):
    assert suggested(server, typed)[0] == first


@pytest.mark.parametrize("typed", ["", "%00", "%CC%81", "_", "zzzzzz", "'$rows\\"])
def test_what_fits_nothing_finds_nothing(server, typed):
    assert suggested(server, typed) == []
    assert server[1](f"/explore/find?q={typed}").ok


def test_an_error_keeps_its_form_and_links_to_near_misses(server):
    mistake = server[1]("/explore/find?q=frog&wiki=nowhere")
    assert (mistake.status_code, 'value="frog"' in mistake.text) == (400, True)
    text = server[1]("/explore/text?wiki=my_wiki&title=Rio Nergo").text
    assert 'value="Rio Nergo"' in text
    assert 'page_id=3"><bdi>Río Negro' in text


def test_blame_takes_titles_by_the_same_rule(spanish):
    titled = WikiText(spanish.house, spanish.session, "my_wiki").page_titled
    assert [titled("Talk:rio negro"), titled("red frog"), titled("Red_Frog")] == [2, 4, 5]
    with pytest.raises(NoSuchPageError, match="'Red Frog', 'Red frog'"):
        titled("RED FROG")


@pytest.mark.parametrize("has_changes", [True, False])
@pytest.mark.parametrize("phrase", ["istanbul", "ISTANBUL"])
def test_case_is_folded_alike_with_and_without_changes(spanish, monkeypatch, has_changes, phrase):
    monkeypatch.setattr(phrase_search, "is_fresh", lambda *_: has_changes)
    found = phrase_search.search(WikiText(spanish.house, spanish.session, "my_wiki"), phrase)
    assert [event.after for event in found.events] == [1, 0]


def test_a_phrase_in_quotation_marks_is_sought_in_the_text(server):
    answer = server[1]("/explore/find?q=“to istanbul”")
    assert "Pages that held <q><bdi>to istanbul</bdi></q>" in answer.text


@pytest.mark.deployment
def test_from_a_misspelt_name_to_a_profile_by_keys_and_by_a_click(server):
    with browser_page(base_url=f"http://127.0.0.1:{server[0]}") as tab:
        tab.goto("/explore/find")
        box = tab.locator("#find").get_by_role("combobox")
        box.fill("jsoe nunez")
        expect(tab.get_by_role("option").first).to_contain_text("José Núñez")
        box.press("ArrowDown")
        box.press("Enter")
        expect(tab.locator("h1")).to_contain_text("José Núñez")
        box.fill("c++")
        tab.get_by_role("option", name="<b>C++ (x)</b>").click()
        expect(tab.locator("h1")).to_contain_text("<b>C++ (x)</b>")
