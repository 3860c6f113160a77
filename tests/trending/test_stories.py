"""Stories across languages, and what is cached of their pages."""

import gzip
import json
from datetime import datetime, timedelta
from random import Random
from zlib import crc32

import pytest
from fastapi.testclient import TestClient

from resources.pageviews import Pageviews
from tests.support.event_stream import jsonl
from tests.support.lake import eventually, real, wikiedits
from tests.support.page_api import MockPageApi
from wikiedits_assets.demo.synthetic_events import SyntheticStream, editor
from wikiedits_assets.ingest.live.events import store_events
from wikiedits_assets.ingest.live.recordings import recorded_batches
from wikiedits_assets.ingest.live.trending import LiveTrending
from wikiedits_assets.query import trending
from wikiedits_assets.redaction.stores import redact_wiki
from wikiedits_assets.tables.edit_events.following import events_checkpoint
from wikiedits_assets.tables.trending_entries.table import ALL_WIKIS, TRENDING_ENTRIES
from wikiedits_assets.tables.trending_pages.lookups import Fetcher
from wikiedits_assets.tables.trending_pages.table import TRENDING_PAGES
from wikiedits_assets.tables.trending_snapshot.page_views import ViewCache
from wikiedits_assets.tables.trending_snapshot.table import TRENDING_SNAPSHOT
from wikiedits_assets.web.app import create_app

NOON = datetime(2026, 8, 1, 12)
DOMAINS = {f"{code}wiki": f"{code}.wikipedia.org" for code in ("de", "en", "fr")}
DOMAINS["mywiki"] = "intranet.example.org"
TICKER_CODES = ("ca", "cs", "de", "en", "es", "fr", "it", "nl", "no", "pl", "pt", "sv", "tr")


@pytest.fixture
def api(monkeypatch):
    items = dict.fromkeys(["Quake", "Beben", "Séisme"], "Q1") | {"Pet": "Q2"}
    with MockPageApi(items.get) as api:
        monkeypatch.setenv("WIKIEDITS_API_URL", api.api_url)
        monkeypatch.setenv("WIKIEDITS_PAGEVIEWS_URL", "")
        monkeypatch.setenv("WIKIEDITS_FOLLOW", ",".join(DOMAINS))
        yield api


@pytest.fixture
def edits():
    """Each call's edits come a few seconds after the last's."""
    streams = {w: SyntheticStream(w, domain, Random(w)) for w, domain in DOMAINS.items()}

    def edits(wiki, title, editors, kind="edit", after_minutes=0):
        edits.now += timedelta(minutes=after_minutes, seconds=5)
        page_id = crc32(title.encode())
        return [streams[wiki].change(edits.now, page_id, title, editor(n), kind) for n in editors]

    edits.now = NOON
    return edits


@pytest.fixture
def follow(api, lake):
    """Stores events, and updates the lists until all that was asked has been answered."""
    with ViewCache(Pageviews(lake.house.settings)) as views, Fetcher(lake.house) as fetcher:
        live = LiveTrending(lake.house, lake.session, views, fetcher)

        def follow(messages):
            for batch in recorded_batches(jsonl(lake.home / "events.jsonl", messages)):
                store_events(lake.house, lake.session, batch)
            for _ in range(2):
                live.update()
                eventually(lambda: fetcher.is_idle, pause=0.01)

        yield follow


def listed(lake, name=ALL_WIKIS, **options):
    entries = lake.trending(name, **options).entries
    return {entry.title: [page.wiki for page in entry.languages] for entry in entries}


def stored(lake, table):
    return lake.house.open(table).iceberg.scan().to_arrow().to_pylist()


def announced(lake, name):
    found = trending.announced(lake.house, lake.session, events_checkpoint(lake.house), name, 1)
    return [(story.pages[0].title, story.listing.entry_id) for story in found]


def test_pages_that_share_an_item_are_one_story(api, lake, edits):
    lake.replay(
        edits("enwiki", "Quake", [0, 1, 2])
        + edits("dewiki", "Beben", [2, 3])
        + edits("frwiki", "Séisme", [5])
        + [message for wiki in DOMAINS for message in edits(wiki, "Pet", [7, 7])]
        + edits("frwiki", "Sans élément", range(5))
        + edits("mywiki", "Quake", range(4))
    )
    rows = list(
        map(json.loads, wikiedits(lake.home, "trending", "--all", "--format", "jsonl").splitlines())
    )
    assert [(row["title"], row["wikis"], row["edits"], row["editors"]) for row in rows] == [
        ("Quake", ["enwiki", "dewiki", "frwiki"], 6, 5),
        ("Sans_élément", ["frwiki"], 5, 5),
        ("Quake", ["mywiki"], 4, 4),
    ]
    assert listed(lake, "enwiki") == listed(lake, "dewiki") == {}
    ((page, reason),) = lake.trending(ALL_WIKIS).passed_over
    assert (page.title, reason) == ("Pet", "one editor made 100% of the edits")
    assert sorted(domain for domain, *_ in api.asked) == sorted(DOMAINS.values())[:3]


def test_a_late_item_joins_the_story_with_no_second_announcement(api, lake, edits, follow):
    item_of, api.item_of = api.item_of, {"Quake": "Q1"}.get
    follow(edits("enwiki", "Quake", range(5)) + edits("dewiki", "Beben", [5, 6]))
    first, before = announced(lake, ALL_WIKIS), edits.now
    api.item_of = item_of
    follow(edits("dewiki", "Beben", [7], after_minutes=11))
    follow(edits("dewiki", "Beben", [8]))
    assert listed(lake)["Quake"] == ["enwiki", "dewiki"]
    assert listed(lake, at=before) == {"Quake": ["enwiki"]}
    assert announced(lake, ALL_WIKIS) == first

    follow(edits("enwiki", "Quake", range(5), after_minutes=180))
    (_, second), earlier = announced(lake, ALL_WIKIS)
    assert ([earlier], second != earlier[1]) == (first, True)
    assert len(announced(lake, "enwiki")) == 2


def test_the_api_is_asked_only_for_items_that_events_lack_and_its_failure_shows(
    api, lake, edits, follow
):
    quake = edits("enwiki", "Quake", range(5))
    quake[0]["page"] |= {"wikibase_item_id": "Q1", "wikibase_wiki_id": "wikidatawiki"}
    follow(quake + edits("dewiki", "Beben", [5, 6]))
    assert [titles for _, prop, titles in api.asked if prop == "pageprops"] == [["Beben"]]
    assert listed(lake) == {"Quake": ["enwiki", "dewiki"]}

    api.status = 500
    follow(edits("frwiki", "Séisme", [7, 8]))
    with TestClient(create_app(lake.house.settings), "http://127.0.0.1") as client:
        notice = client.get("/api/rest_v1/feed/trending/stories").json()["notice"]
        assert "French Wikipedia, so a story may be split by language. The server" in notice
        assert "frwiki" in client.get("/health").json()["page_api_problems"]


def test_what_is_hidden_or_deleted_leaves_the_lists_and_the_tables(api, lake, edits, follow):
    api.extract = "{} is a libel."
    quake = edits("enwiki", "Quake", range(5))
    follow(quake + edits("dewiki", "Beben", [0]) + edits("mywiki", "Merger", range(5)))
    (entry,) = lake.trending("enwiki").entries
    assert (entry.summary.extract, entry.languages[0].edit_summaries[0]) == (
        "Quake is a libel.",
        "Made edit 1000004",
    )
    assert "Merger" not in str(api.asked)

    api.status, (later,) = 500, edits("enwiki", "Other", [0])
    hiding = {"database": "enwiki", "meta": later["meta"], "visibility": {"comment": False}}
    follow([hiding | {"rev_id": quake[-1]["revision"]["rev_id"]}])
    (entry,) = lake.trending("enwiki").entries
    assert (entry.summary, entry.languages[0].edit_summaries[0]) == (None, "Made edit 1000003")
    assert [row["kind"] for row in stored(lake, TRENDING_PAGES) if row["title"] == "Quake"] == [
        "item"
    ]

    assert len(announced(lake, "enwiki")) == 1
    follow(edits("enwiki", "Quake", [0], "delete"))
    assert (listed(lake, "enwiki"), announced(lake, "enwiki")) == ({}, [])
    assert "Quake" not in str(stored(lake, TRENDING_PAGES) + stored(lake, TRENDING_ENTRIES))


def test_a_title_that_a_page_was_moved_from_leaves_past_lists(api, lake, edits, follow):
    follow(quake := edits("enwiki", "Insult", range(5)))
    before, (move,) = edits.now, edits("enwiki", "Quake", [0], "move")
    assert lake.trending("enwiki").entries[0].summary.extract == "Insult is in the news."
    move["page"]["page_id"] = quake[0]["page"]["page_id"]
    follow([move | {"prior_state": {"page": {"page_title": "Insult"}}}])
    then = lake.trending("enwiki", at=before)
    assert [(entry.title, entry.edits) for entry in then.entries] == [("Quake", 5)]
    assert "Insult" not in repr(then)


def test_a_suppressed_page_leaves_past_lists_and_the_disk(api, lake, edits, follow):
    follow(edits("enwiki", "Secret", range(5)) + edits("dewiki", "Beben", [0, 1]))
    before, (suppression,) = edits.now, edits("enwiki", "Secret", [0], "delete")
    assert lake.trending("enwiki").entries[0].summary
    hidden = dict.fromkeys(["is_content_visible", "is_editor_visible", "is_comment_visible"], False)
    suppression["revision"] = {"rev_id": suppression["revision"]["rev_id"], **hidden}
    for batch in recorded_batches(jsonl(lake.home / "events.jsonl", [suppression])):
        store_events(lake.house, lake.session, batch)
    assert (listed(lake, at=before), announced(lake, "enwiki")) == ({}, [])
    redact_wiki(lake.house, lake.session, "enwiki")
    tables = (TRENDING_PAGES, TRENDING_ENTRIES, TRENDING_SNAPSHOT)
    assert "Secret" not in str([stored(lake, table) for table in tables])


def wikiticker_day():
    with gzip.open(real("stream/wikiticker-2015-09-12.jsonl.gz")) as file:
        for number, row in enumerate(map(json.loads, file)):
            if (code := row["channel"][1:].partition(".")[0]) in TICKER_CODES:
                yield {
                    "meta": {
                        "id": str(number),
                        "dt": row["time"],
                        "domain": f"{code}.wikipedia.org",
                    },
                    "wiki": f"{code}wiki",
                    "type": "new" if row["isNew"] else "edit",
                    "namespace": 0 if row["namespace"] == "Main" else 4,
                    "title": row["page"],
                    "user": row["user"],
                    "bot": row["isRobot"],
                    "comment": row["comment"],
                }


@pytest.fixture
def ticker_api(api, monkeypatch):
    """The sample has no items. Here, pages with the same title share one."""
    monkeypatch.setenv("WIKIEDITS_FOLLOW", ",".join(f"{code}wiki" for code in TICKER_CODES))
    api.item_of = lambda title: f"Q{crc32(title.encode())}"


def test_the_wikiticker_day_shows_that_days_news_and_sooner_across_languages(ticker_api, lake):
    lake.replay(wikiticker_day())

    def titles(name, hour, minute):
        return list(listed(lake, name, hours=24, at=datetime(2015, 9, 12, hour, minute, 59)))

    assert titles("enwiki", 12, 59) == ["Jeremy_Corbyn"]
    assert "Flavia_Pennetta" in titles("enwiki", 23, 59)[:2]  # She won the US Open that evening.
    assert "Flavia_Pennetta" in titles(ALL_WIKIS, 21, 16)
    assert "Flavia_Pennetta" not in titles("enwiki", 21, 47)
    assert titles(ALL_WIKIS, 23, 59)[:2] == ["Flavia_Pennetta", "Jeremy_Corbyn"]

    events = events_checkpoint(lake.house)
    day = trending.announced(lake.house, lake.session, events, ALL_WIKIS, 24)
    *_, stay = (story.listing for story in day if story.pages[0].title == "Jeremy_Corbyn")
    assert (stay.entered_dt.hour, stay.peak_rank) == (11, 1)
    assert lake.trending(ALL_WIKIS, 24, stay.peak_dt).entries[0].title == "Jeremy_Corbyn"
