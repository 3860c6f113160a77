"""`build URL` on a real MediaWiki behind a host with quirks, held to the wiki's own database."""

import shutil
from dataclasses import replace
from itertools import count
from random import Random

import pytest

from resources.action_api import ActionApi
from resources.api_address import find_api
from resources.errors import UserError
from resources.settings import Settings
from tests.live.test_from_an_address import (
    EDITS,
    OUR_REVISIONS,
    OUR_TEXTS,
    THEIR_REVISIONS,
    THEIR_TEXTS,
    assert_equal_to_the_wiki,
)
from tests.support import building
from tests.support.dumps import page, revision, xml
from tests.support.mediawiki import PAGES_AS_MEDIAWIKI_HAS_THEM, PASSWORD, Client, running_mediawiki
from tests.support.proxy import Proxy, Reply, api_error
from wikiedits_assets.ingest.crawl import from_address
from wikiedits_assets.mediawiki.api import log as log_reader
from wikiedits_assets.mediawiki.api import revisions as revision_reader
from wikiedits_assets.mediawiki.api.revisions import Fetcher

pytestmark = [pytest.mark.deployment, pytest.mark.usefixtures("pauses")]

BOM = "\ufeff".encode()
FAULTS = {
    **{
        code: lambda request, code=code: api_error(code)
        for code in (
            *(f"internal_api_error_DB{kind}Error" for kind in ("Connection", "Query")),
            *("internal_api_error_DBQueryTimeoutError", "ratelimited", "readonly"),
        )
    },
    **{f"{status}": lambda request, status=status: Reply(status) for status in (429, 500, 524)},
    "empty": lambda request: Reply(),
    "cut": lambda request: Reply(body=request.forward().body[:-9]),
    "dropped": lambda request: Reply(body=b"{", headers={"Content-Length": 99}),
}


@pytest.fixture(scope="module")
def shared_wiki(tmp_path_factory):
    """Has 12 pages of 10 revisions each. Every third ends as a redirect."""

    def text(number):
        return "#REDIRECT [[Page 1]]" if number % 30 == 29 else f"text {number}"

    pages = (
        page(n + 1, *(revision(r + 1, text(r)) for r in range(10 * n, 10 * n + 10)))
        for n in range(12)
    )
    with running_mediawiki(tmp_path_factory.mktemp("hosts") / "wiki") as wiki:
        wiki.configure("$wgPasswordConfig['pbkdf2']['cost'] = '1';\n$wgJobRunRate = 0;\n")
        wiki.script("importDump", "--username-prefix=old", given=xml(*pages))
        wiki.script("createAndPromote", "Ann", PASSWORD)
        Client(wiki.api, "Admin").move("Page 2", "Moved")
        yield wiki


@pytest.fixture
def wiki(shared_wiki, tmp_path):
    """Puts the shared wiki's settings and database back afterwards."""
    files = [shared_wiki.config, *shared_wiki.folder.glob("*.sqlite")]
    for file in files:
        shutil.copy(file, tmp_path)
    yield shared_wiki
    for file in files:
        shutil.copy(tmp_path / file.name, file)


@pytest.fixture
def host(wiki):
    with Proxy(wiki.url) as host:
        wiki.configure(f"$wgServer = '{host.url}';\n")  # Or a redirect would lead past it.
        yield host


@pytest.fixture
def build(lake, host):
    return lambda **options: building.build(lake.pipeline, None, [host.url], name="ours", **options)


def asks_for_text(request):
    return any(value.endswith("|content") for value in request.parameters.values())


@pytest.mark.parametrize("articles", ["/wiki/$1", "/$1"])
def test_a_farm_whose_pages_are_closed_gives_the_wiki_of_the_address(wiki, host, articles):
    wiki.script("edit", "Frog/es", given=b"Rana")
    wiki.configure(
        "$wgScriptPath = $_SERVER['HTTP_X_FOLDER'] ?? '';\n"
        f"$wgArticlePath = $wgScriptPath . '{articles}';\n"
    )

    def farm(request):
        if request.path == "/es/api.php":
            return request.forward(path="/api.php", headers={"X-Folder": "/es"})
        return None if request.path == "/api.php" else Reply(403)

    host.quirk = farm
    apis = {"/es/wiki/Rana": "/es", "/es": "/es", "/wiki/Frog/es": "", "/": ""}
    for given, folder in apis.items():
        given = given.replace("/wiki/", articles.removesuffix("$1"))
        assert find_api(Settings(), host.url + given) == f"{host.url}{folder}/api.php"
    with pytest.raises(UserError, match="is no page of the wiki whose API is"):
        find_api(Settings(), f"{host.url}/fr/wiki/Grenouille")
    host.quirk = lambda request: Reply(500) if request.path == "/es/api.php" else farm(request)
    with pytest.raises(UserError, match=r"/es/api\.php answered 500"):
        find_api(Settings(), f"{host.url}/es/wiki/Rana")


def test_a_link_to_the_api_is_found_in_a_late_chunk(host):
    def chunking(request):
        if request.path == "/unusual/api.php":
            return request.forward(path="/api.php")
        if request.path != "/":
            return Reply(404)
        body = request.forward(path="/index.php", query="title=Page_1").body
        body = body.replace(b"/api.php", b"/unusual/api.php")
        return Reply(body=body.replace(b"<head>", b"<head>" + b" " * 3000), chunk_bytes=1000)

    host.quirk = chunking
    assert find_api(Settings(), host.url) == f"{host.url}/unusual/api.php"


@pytest.mark.parametrize("fault", FAULTS)
def test_a_request_that_fails_is_sent_again(host, fault):
    host.quirk = lambda request: FAULTS[fault](request) if len(host.requests) == 1 else None
    with ActionApi(f"{host.url}/api.php", "") as api:
        assert next(api.query(meta="siteinfo"))["general"]["sitename"] == "Test site"
    assert len(host.requests) == 2


def test_a_host_with_a_challenge_stray_bytes_no_post_and_little_memory(lake, wiki, host, build):
    strays = [(BOM, b""), (b"", BOM), (b"<br />\n<b>Notice</b>: in {closure} \xff<br />\n", b"")]

    def quirks(request):
        asked = request.parameters
        if request.path != "/api.php":
            return Reply(403, b"<title>Just a moment", {"cf-mitigated": "challenge"})
        if request.method == "POST":
            return Reply(405)
        size = int(asked.get("arvlimit", 0)) if asks_for_text(request) else 0
        if asks_for_text(request) and max(size, len(asked.get("revids", "").split("|"))) > 10:
            return Reply(500)
        before, after = strays[len(host.requests) % 3]
        return replace(reply := request.forward(), body=before + reply.body + after)

    host.quirk = quirks
    build()
    assert_equal_to_the_wiki(lake, wiki)
    Client(wiki.api, "Admin").act("delete", title="Page 4")
    build()
    assert_equal_to_the_wiki(lake, wiki)


def test_with_one_request_in_five_spoilt_the_tables_equal_the_wiki(
    lake, wiki, host, build, monkeypatch
):
    monkeypatch.setattr(revision_reader, "IDS_PER_REQUEST", 7)
    monkeypatch.setattr(revision_reader, "STUBS_PER_REQUEST", 15)
    monkeypatch.setattr(log_reader, "ITEMS_PER_REQUEST", 4)
    random, spoilt = Random(1), []

    def spoiling(request):
        if random.random() >= 0.2:
            return None
        spoilt.append(fault := random.choice(list(FAULTS)))
        return FAULTS[fault](request)

    host.quirk = spoiling
    build()
    assert_equal_to_the_wiki(lake, wiki)
    admin = Client(wiki.api, "Admin")
    admin.edit("Page 3", "no redirect any more")
    admin.move("Page 5", "Elsewhere")
    admin.act("delete", title="Page 4")
    build(deep=True)
    assert_equal_to_the_wiki(lake, wiki)
    assert len(set(spoilt)) > len(FAULTS) / 2


def test_a_429_with_no_retry_after_is_waited_out_and_slows_the_pace(host, pauses):
    host.quirk = lambda _: Reply(429) if len(host.requests) > 1 and sum(pauses) < 20 else None
    with ActionApi(f"{host.url}/api.php", "", patient=True) as api:
        tables = list(Fetcher(api).texts_newest_first())
    assert sum(map(len, tables)) == 123
    assert pauses == [0, 1, 2, 4, 8, 16, 0.25]


def test_what_was_read_is_kept_when_the_wiki_stays_down(lake, wiki, host, build, pauses):
    def is_down():
        return sum(map(asks_for_text, host.requests)) > 2

    host.quirk = lambda request: Reply(502) if is_down() else None
    with pytest.raises(UserError, match="answered 502"):
        build()
    assert sum(pauses) > 600
    assert lake.value("SELECT count(*) FROM mediawiki_content_history_v1") >= 50
    host.quirk, host.requests = lambda request: None, []
    build()
    assert sum(map(asks_for_text, host.requests)) == 2
    assert_equal_to_the_wiki(lake, wiki)
    assert lake.value("SELECT count(page_redirect_target) FROM pages") == 5


def test_a_text_that_the_wiki_cannot_give_is_null_until_it_can(lake, wiki, build, caplog):
    long = Client(wiki.api, "Admin").edit("Long", "word " * 8000)
    wiki.configure("$wgAPIMaxResultSize = 30000;\n")
    model = """UPDATE content SET content_model = {} WHERE content_id =
        (SELECT slot_content_id FROM slots WHERE slot_revision_id = 41)"""
    wiki.select("INSERT INTO content_models VALUES (99, 'flow-board')")
    wiki.select(model.format(99))
    wiki.select("UPDATE page SET page_content_model = 'flow-board' WHERE page_latest = 41")
    build()
    assert "cannot give the text of 2 revisions" in caplog.text
    assert lake.rows(OUR_REVISIONS) == wiki.select(THEIR_REVISIONS)
    theirs = wiki.select(THEIR_TEXTS)
    assert lake.rows(OUR_TEXTS) == [(n, None if n in (41, long) else text) for n, text in theirs]

    wiki.configure("$wgAPIMaxResultSize = 8388608;\n")
    wiki.select(model.format(1))
    wiki.select("UPDATE page SET page_content_model = 'wikitext'")
    build()
    assert_equal_to_the_wiki(lake, wiki)


def test_a_private_wiki_that_forgets_the_session_is_logged_into_again(wiki, host, monkeypatch):
    wiki.configure("$wgGroupPermissions['*']['read'] = false;\n")
    monkeypatch.setenv("WIKIEDITS_OURS_USERNAME", "Ann")
    monkeypatch.setenv("WIKIEDITS_OURS_PASSWORD", PASSWORD)
    texts = count(1)

    def forgetting_once(request):
        return request.forward(headers={}) if asks_for_text(request) and next(texts) == 2 else None

    host.quirk = forgetting_once
    with ActionApi(f"{host.url}/api.php", "", login_as="ours") as api:
        assert sum(map(len, Fetcher(api).texts_newest_first())) == 123
        assert sum(request.method == "POST" for request in host.requests) == 2
        host.quirk = lambda one: one.forward(headers={}) if asks_for_text(one) else None
        with pytest.raises(UserError, match="shows nothing after a login"):
            next(Fetcher(api).texts_newest_first())
        host.quirk = lambda request: Reply(405) if request.method == "POST" else None
        with pytest.raises(UserError, match="405 to POST"):
            next(api.query())


@pytest.mark.parametrize("modules", [["allusers"], ["allusers", "users", "logevents"]])
def test_a_module_that_is_off_costs_only_what_depends_on_it(lake, wiki, build, caplog, modules):
    for name in modules:
        wiki.configure(f"$wgAPIListModules['{name}'] = 'ApiQueryDisabled';\n")
    build()
    assert all(f"has switched off list={name}" in caplog.text for name in modules)
    if modules == ["allusers"]:
        assert_equal_to_the_wiki(lake, wiki)
        return
    Client(wiki.api, "Admin").act("delete", title="Page 4")
    build()
    assert lake.rows(PAGES_AS_MEDIAWIKI_HAS_THEM) == wiki.pages()
    assert lake.rows(OUR_TEXTS) == wiki.select(THEIR_TEXTS)
    assert "suppression" not in caplog.text
    known = "SELECT count(event_log_id), count(event_user_groups) FROM mediawiki_history_latest"
    assert lake.rows(known) == [(0, 0)]


def test_a_blank_date_is_not_the_newest_and_a_null_parent_is_no_creation(
    lake, wiki, build, caplog, monkeypatch
):
    wiki.select("UPDATE revision SET rev_timestamp = '' WHERE rev_id = 2")
    wiki.select("UPDATE revision SET rev_parent_id = NULL WHERE rev_id = 33")
    # So that a reply would end just before the blank date.
    monkeypatch.setattr(revision_reader, "IDS_PER_REQUEST", 41)
    monkeypatch.setattr(revision_reader, "STUBS_PER_REQUEST", 61)
    for deep in (False, True):
        build(deep=deep)
        assert lake.rows(PAGES_AS_MEDIAWIKI_HAS_THEM) == wiki.pages()
        assert lake.rows(OUR_TEXTS) == wiki.select(THEIR_TEXTS)
        change = f"SELECT revision_parent_id, revision_text_bytes_diff {EDITS} AND revision_id = 33"
        assert lake.rows(change) == [(32, 0)]
    assert "restore" not in caplog.text


def test_a_large_wikimedia_wiki_is_crawled_only_with_deep_and_no_text_on_the_dump_site(
    site, lake, wiki, build, monkeypatch
):
    monkeypatch.setattr(from_address, "is_wikimedia", lambda url: True)
    wiki.configure("$wgGroupPermissions['*']['edit'] = false;\n")
    wiki.select("UPDATE site_stats SET ss_total_edits = 270000")
    with pytest.raises(UserError, match=r"at least 10 hours.*build testsite --content.*--deep"):
        build()
    site.add_export("testsite", "2026-07-01", {"p1p9": xml()})
    with pytest.raises(UserError, match="the dump site has their text"):
        build(deep=True)
    site.files.clear()
    build(deep=True)
    build()
    assert_equal_to_the_wiki(lake, wiki)
