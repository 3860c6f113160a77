"""From any address to an API, or to one message that says why not."""

import json
from urllib.parse import urlsplit

import pytest

from resources.action_api import ActionApi
from resources.api_address import _candidates, find_api, is_address
from resources.errors import UserError
from resources.settings import Settings
from tests.support.lake import NOWHERE
from tests.support.servers import LoopbackServer
from wikiedits_assets.mediawiki.api.site_info import site_info

pytestmark = pytest.mark.usefixtures("pauses")

API = 200, b'{"query": {}}'
PRIVATE = 200, b'{"error": {"code": "readapidenied"}}'


class Site(LoopbackServer):
    def __init__(self, replies):
        self.replies = replies

    def answer(self, exchange):
        exchange.reply(*self.replies.get(urlsplit(exchange.path).path, (404, b"<html>No.")))


def at_the_root(missing):
    found = {"general": {"articlepath": "/$1"}, "pages": [{"missing": missing}]}
    return 200, json.dumps({"query": found}).encode()


def advertising(api):
    return 200, f'<html><head><link rel="EditURI" href="{api}?action=rsd">'.encode()


@pytest.mark.parametrize(
    ("given", "replies", "found"),
    [
        ("/wiki/A", {"/wiki/A": advertising("/mw/api.php"), "/mw/api.php": API}, "/mw/api.php"),
        ("/", {"/": advertising(f"{NOWHERE}/mw/api.php"), "/mw/api.php": API}, "/mw/api.php"),
        (
            "/",
            {"/": (302, b"", {"Location": "/mw/index.php/A"}), "/mw/api.php": API},
            "/mw/api.php",
        ),
        ("/mw/api.php?action=help", {"/mw/api.php": API, "/w/api.php": API}, "/mw/api.php"),
        ("/", {"/": (403, b"", {"cf-mitigated": "challenge"}), "/api.php": API}, "/api.php"),
        ("/wiki/A", {"/w/api.php": PRIVATE}, "/w/api.php"),
        ("/es/wiki/A", {"/api.php": PRIVATE, "/es/api.php": PRIVATE}, "/es/api.php"),
        (
            "/es/wiki/A",
            {
                "/es/wiki/A": (302, b"", {"Location": "/?consent"}),
                "/api.php": PRIVATE,
                "/es/api.php": PRIVATE,
            },
            "/es/api.php",
        ),
        ("/A", {"/api.php": at_the_root(missing=False)}, "/api.php"),
        ("/", {"/api.php": (200, b'Warning: {"a": 1} in x.php {"query": {}}')}, "/api.php"),
        ("/", {"/": (500, b""), "/w/api.php": (500, b""), "/api.php": API}, "/api.php"),
    ],
)
def test_the_api_is_found(given, replies, found):
    with Site(replies) as site:
        assert find_api(Settings(), site.url + given) == site.url + found


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((200, b"<html>A blog"), "is not a MediaWiki site"),
        ((200, b""), "is not a MediaWiki site"),
        ((403, b"<html>Just a moment...", {"cf-mitigated": "challenge"}), "behind a challenge"),
        ((200, b'<script id="anubis_challenge">'), "behind a challenge"),
        ((401, b"Who are you?"), "closed by a login"),
    ],
)
def test_what_is_no_open_wiki_is_refused(reply, message):
    with Site({"/": reply}) as site, pytest.raises(UserError, match=message):
        find_api(Settings(), site.url)


@pytest.mark.parametrize("root", [PRIVATE, at_the_root(missing=True)])
def test_a_wiki_at_the_root_is_not_taken_for_one_in_a_folder(root):
    replies = {"/api.php": root, "/es/api.php": (403, b"No.")}
    with Site(replies) as site, pytest.raises(UserError, match="is no page of"):
        find_api(Settings(), f"{site.url}/es/wiki/A")


@pytest.mark.parametrize("headers", [{}, {"Retry-After": "30"}, {"Retry-After": "3600"}])
def test_a_host_that_is_down_is_refused_soon(pauses, headers):
    replies = dict.fromkeys(["/", "/w/api.php", "/api.php"], (503, b"", headers))
    with Site(replies) as site, pytest.raises(UserError, match=f"{site.url} (answered|is busy)"):
        find_api(Settings(), site.url)
    assert sum(pauses) <= 150


@pytest.mark.parametrize("fault", [(403, b""), (404, b""), (302, b"", {"Location": "/away"})])
def test_an_api_that_has_answered_is_asked_again_when_its_host_refuses(fault, monkeypatch):
    with Site({"/": API}) as site, ActionApi(site.url, "") as api:
        next(api.query())
        site.replies["/"] = fault
        monkeypatch.setattr("resources.retries.sleep", lambda _: site.replies.update({"/": API}))
        next(api.query())
        assert api.requests_sent == 3


@pytest.mark.parametrize("api", ["http://host//api.php", "//api.php", "ftp://other/api.php"])
@pytest.mark.parametrize("page", ["http://host/wiki/A", "http://host//index.php/A"])
def test_a_double_slash_leads_to_no_other_host(page, api):
    urls = list(_candidates(page, advertising(api)[1]))
    assert {urlsplit(url).netloc for url in urls} == {"host"}
    assert "http://host/api.php" in urls


def test_an_address_may_lack_its_scheme():
    assert all(map(is_address, ("wiki.example.org/wiki/A", "localhost:8080", "intranet:81/w/")))
    assert not any(map(is_address, ("nnwiki", "zh-min-nan", "2026-07|nnwiki")))
    with Site({}) as site, pytest.raises(UserError, match=f"no https, give {site.url}"):
        find_api(Settings(), site.url.removeprefix("http://"))


@pytest.mark.parametrize(
    ("version", "more"), [("1.19.2", {}), ("1.31.0", {"curtimestamp": "2026-01-01T00:00:00Z"})]
)
def test_a_wiki_that_is_too_old_is_told_so(version, more):
    general = {"generator": f"MediaWiki {version}", "server": "/", "articlepath": "$1"}
    reply = json.dumps({"query": {"general": general, "namespaces": {}}} | more).encode()
    with (
        Site({"/": (200, reply)}) as site,
        ActionApi(site.url, "") as api,
        pytest.raises(UserError, match=rf"runs MediaWiki {version[:4]}, .* takes 1\.32"),
    ):
        site_info(api).refuse_if_too_old()
