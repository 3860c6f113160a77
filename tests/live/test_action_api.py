"""How Wikimedia's gateway and a lagging database answer."""

import json
from datetime import datetime

import pytest

from resources.action_api import ActionApi
from resources.errors import UserError
from tests.support.servers import LoopbackServer
from wikiedits_assets.ingest.live.polling import _forgotten
from wikiedits_assets.mediawiki.api.revisions import Fetcher

pytestmark = pytest.mark.usefixtures("pauses")


class Scripted(LoopbackServer):
    def __init__(self, *replies):
        self.replies, self.asked = list(replies), []

    def answer(self, exchange):
        self.asked.append(exchange.path)
        reply = self.replies.pop(0)
        if isinstance(reply, int):
            return exchange.reply(
                reply, b"No.", {"Retry-After": 0, "Location": "http://127.0.0.1:9/"}
            )
        body = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        return exchange.reply(200, body, {"Retry-After": 0})


def with_revision(revision_id, **slot):
    revision = {"revid": revision_id, "timestamp": "2026-01-01T00:00:00Z", "slots": {"main": slot}}
    revision["parentid"] = 0
    revision["sha1"] = "da39a3ee5e6b4b0d3255bfef95601890afd80709"
    return {"query": {"pages": [{"pageid": 1, "ns": 0, "title": "A", "revisions": [revision]}]}}


def test_lag_limits_and_continuation_are_followed_and_missing_text_is_never_stored():
    more = {"continue": {"rvcontinue": "2", "continue": "||"}}
    replies = [{"error": {"code": "maxlag"}}, 429, with_revision(1, content="") | more]
    replies += [with_revision(2, textmissing=True), {"query": {"badrevids": {"51": {"revid": 51}}}}]
    with Scripted(*replies) as server, ActionApi(server.url, "") as api:
        rows = [row for table in Fetcher(api).revisions(range(1, 52)) for row in table.to_pylist()]
    assert [(row["revision_id"], row["revision_sha1"]) for row in rows] == [
        (1, "phoiac9h4m842xq45sp7s6u21eteeq1")
    ]
    assert ("rvcontinue=2" in server.asked[3], "revids=51&" in server.asked[4]) == (True, True)


def test_long_titles_are_spread_over_addresses_that_a_web_server_takes():
    with Scripted(*[{"query": {}}] * 7) as server, ActionApi(server.url, "") as api:
        list(api.query_each("titles", ["é" * 120] * 50))
    assert max(map(len, server.asked)) < 8000
    assert sum(path.count("%C3%A9") for path in server.asked) == 120 * 50


def test_a_reply_that_is_cut_off_is_not_mistaken_for_a_part_of_it():
    cut = b'{"warnings": {"query": {"warnings": "None."}}, "query": {"n":'
    with Scripted(cut, {"query": {"n": 1}}) as server, ActionApi(server.url, "") as api:
        assert next(api.query())["n"] == 1


def test_the_lag_of_wikidatas_query_service_holds_no_read_back():
    lagging = {"error": {"code": "maxlag", "type": "wikibase-queryservice", "lag": 700}}
    replies = [lagging, {"query": {"n": 1}}, {"query": {"n": 2}}]
    with Scripted(*replies) as server, ActionApi(server.url, "") as api:
        assert [next(api.query())["n"] for _ in range(2)] == [1, 2]
    assert ["maxlag" in path for path in server.asked] == [True, False, False]


@pytest.mark.parametrize(
    ("replies", "message"),
    [([429] * 5, "answered 429"), ([301], "redirects to"), ([404], "no MediaWiki")],
)
def test_a_lasting_fault_is_explained(replies, message):
    with (
        Scripted(*replies) as server,
        ActionApi(server.url, "") as api,
        pytest.raises(UserError, match=message),
    ):
        next(api.query())


@pytest.mark.parametrize(
    ("edits", "gaps"), [([{"revisions": []}], ["2026-01-01 00:00 to 2026-02-01 00:00"]), ([], [])]
)
def test_only_a_span_with_edits_is_missing_from_recent_changes(edits, gaps):
    oldest = {"query": {"recentchanges": [{"timestamp": "2026-02-01T00:00:00Z"}]}}
    with (
        Scripted(oldest, {"query": {"allrevisions": edits}}) as server,
        ActionApi(server.url, "") as api,
    ):
        assert list(map(str, _forgotten(api, datetime(2026, 1, 1)))) == gaps
