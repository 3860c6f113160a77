"""A public server: some wikis, no text, under a path. Its pages are found by following links."""

import html
import re
from datetime import datetime, timedelta
from urllib.parse import parse_qs, urljoin, urlsplit

import dagster as dg
import pytest
from playwright.sync_api import expect

from resources.errors import UserError
from tests.explorer.test_server import serving_here
from tests.support.deployment import browser_page
from tests.support.dumps import page, revision, write, xml
from tests.support.lake import open_test_lake
from wikiedits_assets.demo.synthetic_events import SyntheticStream, editor
from wikiedits_assets.query.published import NO_TEXT, Publication
from wikiedits_assets.query.views import views
from wikiedits_assets.query.wiki_text import WikiText
from wikiedits_assets.tables.discovery import refuse_unknown_wiki
from wikiedits_assets.tables.trending_snapshot.lists import track
from wikiedits_assets.web.serving import checked_root_path

PUBLIC = Publication(frozenset({"open_wiki"}), has_text=False)
NOON = datetime(2020, 4, 1, 12)
LINKS = re.compile(r'(?:href|src|action|data-source|data-values)="([^"]*)"')
UNLINKED = (
    *("health", "trending.atom", "api/rest_v1/feed/trending/stories", "?wiki=*", "explore/wikis"),
    *(
        "explore/find?q=page",
        "explore/find/suggestions?q=page",
        *("explore?snapshot=live&chart=pages", "explore/edits.csv?snapshot=live"),
    ),
)


@pytest.fixture(scope="module")
def two_wikis(tmp_path_factory):
    """Whatever must not be published has `secret` in it."""
    folder, streams = tmp_path_factory.mktemp("publishing"), {}
    with (
        dg.DagsterInstance.ephemeral() as instance,
        open_test_lake(folder / "lake", instance) as lake,
    ):
        for name in ("open", "secret"):
            wiki, host = f"{name}_wiki", f"{name}.example.org"
            first = revision(1, "Secret", extra="<comment>Created page with Secret</comment>")
            text = page(1, first, revision(2, "Text", parent=1), title=f"{name} page")
            dump = xml(text, database=wiki, host=host)
            lake.load(write(folder / f"{wiki}-20200301-pages-meta-history.xml", dump), changes=True)
            streams[name] = SyntheticStream(wiki, host)
        changes = [
            stream.change(NOON + timedelta(minutes=n), 10, f"{name} news", editor(n))
            for n in range(14)
            for name, stream in streams.items()
        ]
        undone, undo = changes[20]["revision"], changes[-2]["revision"]
        undo["comment"] = f"Undid revision {undone['rev_id']} by Someone: Made edit"
        lake.replay(changes)
        yield lake


@pytest.fixture(scope="module")
def server(two_wikis):
    with serving_here(two_wikis.home, publication=PUBLIC, root_path="/stats") as server:
        yield server


def kind_of(url):
    parts = urlsplit(url)
    asked = parse_qs(parts.query)
    return parts.path, *asked.get("chart", ())


def test_every_link_stays_under_the_path_and_shows_only_what_is_published(server):
    due, seen, texts = [f"/stats/{path}" for path in ("", *UNLINKED)], set(), []
    for url in due:
        answer = server[1](url)
        assert url.startswith("/stats/")
        assert answer.status_code in (200, 400), url
        if "/static/" in url:
            continue
        assert "secret" not in answer.text.lower(), url
        assert NO_TEXT not in answer.text, url
        assert not re.search(r"Made edit\b", answer.text), url  # An edit's summary.
        texts.append(answer.text)
        for link in map(html.unescape, LINKS.findall(answer.text)):
            target = urlsplit(urljoin(answer.url, link))
            if target.hostname == "127.0.0.1" and kind_of(target.geturl()) not in seen:
                seen.add(kind_of(target.geturl()))
                due.append(f"{target.path}?{target.query}")
    assert {("/stats/explore/page",), ("/stats/explore/edits",)} <= seen
    assert "open news" in texts[0]


@pytest.mark.parametrize(
    "path",
    [
        *("?wiki=secret_wiki", "secret_wiki/trending.atom", "secret_wiki/v1/feed/trending-edits"),
        *("explore/overview.html?wiki=secret_wiki", "explore/edits.csv?wiki=secret_wiki"),
        *(
            "explore/change?wiki=open_wiki&revision_id=1",
            "explore/search.csv?wiki=open_wiki&q=text",
        ),
    ],
)
def test_what_is_left_out_cannot_be_asked_for(server, path):
    assert server[1](f"/stats/{path}").status_code in (400, 404)


@pytest.mark.parametrize("publication", [PUBLIC, Publication()])
def test_no_view_has_what_is_left_out(two_wikis, publication):
    with publication.open(two_wikis.house.settings) as (lake, sql):
        tables = (view.rows(lake, sql) for name, view in views().items() if "(" not in name)
        rows = repr([sql.rows("FROM $rows", rows=table) for table in tables])
        assert ("'Secret'" in rows, "secret" in rows) == (publication != PUBLIC,) * 2
        if publication == PUBLIC:
            with pytest.raises(UserError, match="not published"):
                WikiText(lake, sql, "open_wiki")


def test_robots_are_kept_out_of_the_views_whether_or_not_the_proxy_keeps_the_path(server):
    for path in ("/stats/robots.txt", "/robots.txt"):
        assert "\nDisallow: /stats/explore\n" in server[1](path).text


def test_with_no_followed_wiki_the_first_page_is_the_explorers(two_wikis):
    with serving_here(two_wikis.home, publication=Publication(frozenset({"other"}))) as server:
        first = server[1]("/")
        assert (urlsplit(first.url).path, "Trending" in first.text) == ("/explore", False)


def test_without_text_trending_still_knows_which_edit_was_undone(two_wikis):
    with PUBLIC.open(two_wikis.house.settings) as (lake, sql):
        (article,) = track(lake, sql, ["open_wiki"], NOON + timedelta(minutes=15)).articles
        undone = [edit.change.editor for edit in article.edits_since(0) if edit.is_undone]
        assert undone == [editor(10)["user_text"]]


def test_a_visitor_is_not_told_where_the_demo_is(two_wikis):
    with (
        PUBLIC.open(two_wikis.house.settings) as (lake, _),
        pytest.raises(UserError, match=r"It has open_wiki\.$"),
    ):
        refuse_unknown_wiki(lake, "madewiki")


def test_mistaken_options_are_refused(two_wikis):
    assert [checked_root_path(path) for path in ("", "/", "stats/")] == ["", "", "/stats"]
    with pytest.raises(UserError, match="plain path"):
        checked_root_path("https://example.org/stats")
    with pytest.raises(UserError, match="no wiki called 'opn_wiki'"):
        Publication(frozenset({"opn_wiki"})).refuse_unknown_wikis(two_wikis.house.settings)


@pytest.mark.deployment
def test_scripts_stay_under_the_path(server):
    with browser_page(base_url=f"http://127.0.0.1:{server[0]}") as tab:
        asked = []
        tab.on("request", lambda request: asked.append(urlsplit(request.url).path))
        tab.goto("/stats/explore?wiki=open_wiki")
        tab.locator(".bars .point path").first.click(force=True)
        expect(tab).to_have_url(re.compile("/stats/explore/edits"))
        tab.locator("#find").get_by_role("combobox").fill("open pag")
        tab.get_by_role("option", name="open page").click()
        expect(tab.locator("h1")).to_contain_text("open page")
        assert [path for path in asked if not path.startswith("/stats/")] == []
