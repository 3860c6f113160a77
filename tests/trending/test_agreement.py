"""Whatever happens to pages, the page, the API, the command and the feed tell one story."""

import json
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain, count
from random import Random
from urllib.parse import unquote

import feedparser
import pytest
from fastapi.testclient import TestClient
from lxml import html
from typer.testing import CliRunner

from wikiedits_assets.cli.app import app
from wikiedits_assets.demo.synthetic_events import SyntheticStream, editor
from wikiedits_assets.ingest.live.events import store_events
from wikiedits_assets.ingest.live.trending import from_stored_events
from wikiedits_assets.mediawiki.events.reader import decode
from wikiedits_assets.tables.edit_events.batch import EventBatch
from wikiedits_assets.web.app import create_app
from wikiedits_assets.web.trending import feed

START = datetime(2026, 8, 1, 12)
WIKIS = {"enwiki": "en.wikipedia.org", "dewiki": "de.wikipedia.org"}


@dataclass(eq=False)
class Page:
    wiki: str
    page_id: int
    title: str
    subject: int
    item: str | None = None
    state: str = "article"
    prior_title: str | None = None
    redirect_id: int | None = None


class World:
    """Two Wikipedias with a page on each subject. Each public method is something that happens."""

    def __init__(self, lake, subjects):
        self.lake, self.now, self.sent, self.numbers = lake, START, [], count(100)
        self.streams = {wiki: SyntheticStream(wiki, WIKIS[wiki], Random(wiki)) for wiki in WIKIS}
        self.pages = [
            Page(wiki, n + 1, f"{wiki}_{n}", n) for n in range(subjects) for wiki in WIKIS
        ]

    def _send(self, page, kind="edit", user=None, text=None):
        self.now += timedelta(seconds=1)
        user, namespace = user or editor(10), 118 * (page.state == "draft")
        message = self.streams[page.wiki].change(
            self.now, page.page_id, page.title, user, kind, text, namespace
        )
        message["page"] |= {"is_redirect": page.state == "redirect", "wikibase_item_id": page.item}
        self.sent.append(message)
        return message

    def _move(self, page, title, state="article"):
        prior = {"page_title": page.title, "namespace_id": 118 * (page.state == "draft")}
        page.prior_title, page.title, page.state = page.title, title, state
        self._send(page, "move")["prior_state"] = {"page": prior}
        page.redirect_id = next(self.numbers)
        self._send(
            Page(page.wiki, page.redirect_id, page.prior_title, 0, None, "redirect"), "create"
        )

    def burst(self, page, user=None):
        for n in range(7):
            self._send(page, user=user or editor(10 + n % 2))

    def fight(self, page):
        sides = [next(self.numbers), next(self.numbers)]
        for n in range(40):
            self._send(page, user=editor(n % 2), text=f"Side {sides[n % 2]}")

    def move(self, page):
        self._move(page, f"Moved_{next(self.numbers)}")

    def delete_leftover(self, page):
        if page.redirect_id:
            self._send(Page(page.wiki, page.redirect_id, page.prior_title, 0), "delete")
            page.redirect_id = None

    def move_back(self, page):
        self.delete_leftover(page)
        self._move(page, page.prior_title or f"Moved_{next(self.numbers)}")

    def delete(self, page):
        self._send(page, "delete")
        page.state = "deleted"

    def make_draft(self, page):
        self._move(page, f"Draft:{page.title}", "draft")

    def make_redirect(self, page):
        page.state = "redirect"
        self._send(page)

    def bring_back(self, page):
        if page.state == "draft":
            return self.move_back(page)
        kind, page.state = "undelete" if page.state == "deleted" else "edit", "article"
        return self._send(page, kind)

    def link_items(self, page):
        for other in self.pages:
            if other.subject == page.subject and other.state == "article":
                other.item = f"Q{page.subject + 1}"
                self._send(other)

    def commit(self, minutes=0):
        self.now += timedelta(minutes=minutes, seconds=1)
        events = [event for m in self.sent for event in decode(json.dumps(m), Counter())]
        batch = EventBatch(events, covered=dict.fromkeys(WIKIS, (START, self.now)))
        store_events(self.lake.house, self.lake.session, batch)
        from_stored_events(self.lake.house, self.lake.session)
        self.sent = []


@pytest.fixture
def get(lake, monkeypatch):
    monkeypatch.setattr(feed, "SECONDS_BETWEEN_LOOKS", -1)
    monkeypatch.setenv("WIKIEDITS_HOME", str(lake.home))
    with TestClient(create_app(lake.house.settings), "http://127.0.0.1") as client:
        yield client.get


def entries(get, path="/trending.atom"):
    parsed = feedparser.parse(get(path).content)
    assert (parsed.bozo, parsed.version) == (False, "atom10")
    return parsed.entries


def titles_of(entry):
    return [unquote(link.href.rpartition("/")[2]) for link in entry.links]


def ranked(get, at):
    stories = get(f"/api/rest_v1/feed/trending/stories?at={at}").json()["stories"]
    return {story["rank"]: [page["title"] for page in story["languages"]] for story in stories}


def texts(answer, path):
    return [node.text_content() for node in html.fromstring(answer.text).xpath(path)]


@pytest.mark.parametrize(
    ("seed", "steps"),
    [(1, 4), pytest.param(2, 30, marks=pytest.mark.deployment)],
)
def test_the_page_the_api_the_command_and_the_feed_agree(lake, get, seed, steps):
    dice, world = Random(seed), World(lake, subjects=3)
    happenings = [world.burst] * 4 + [world.fight, world.move, world.move, world.move_back]
    happenings += [world.delete_leftover, world.delete, world.make_draft, world.make_redirect]
    happenings += [world.link_items] * 2
    announced = {}  # The page and the time of each entry that any reader has seen.
    past = []  # Each list's time, and the pages at each of its ranks.
    # Every page is first announced on its own. Then each happening comes once before any repeats.
    rounds = (dice.sample(happenings, len(happenings)) for _ in count())
    coming = chain([world.burst] * len(world.pages), chain.from_iterable(rounds))
    for step in range(steps):
        for page in dice.sample(world.pages, len(world.pages)):
            (next(coming) if page.state == "article" else world.bring_back)(page)
        world.commit(minutes=dice.choice([0, 0, 1, 6, 20, 70]) if step else 0)
        articles = {page.title: page for page in world.pages if page.state == "article"}

        stories = get("/api/rest_v1/feed/trending/stories").json()["stories"]
        listed = [[page["title"] for page in story["languages"]] for story in stories]
        rows = CliRunner().invoke(app, ["trending", "--all", "--format", "jsonl"]).stdout
        assert [json.loads(row)["titles"] for row in rows.splitlines()] == listed
        assert texts(get("/?wiki=*"), "//li//h2") == [t[0].replace("_", " ") for t in listed]

        past.append((world.now, [[articles[title] for title in titles] for titles in listed]))
        at, then = past[-3:][0]
        left = [[page.title for page in pages if page.state == "article"] for pages in then]
        expected = {rank: titles for rank, titles in enumerate(left, start=1) if titles}
        assert ranked(get, at) == expected

        in_feed, timeline = entries(get), get("/timeline?wiki=*&days=7")
        assert {title for entry in in_feed for title in titles_of(entry)} <= articles.keys()
        tags = texts(timeline, "//li//span")
        assert tags.count("still listed") == len(listed)
        assert len(texts(timeline, "//ol/li")) - tags.count("now held back") == len(in_feed)
        for story, titles in zip(stories, listed, strict=True):
            newest, *older = [e for e in in_feed if set(titles_of(e)) & set(titles)]
            assert (newest.title, titles_of(newest)[: len(titles)]) == (
                story["normalizedtitle"],
                titles,
            )
            assert all(entry.published < story["firstEdit"] for entry in older)
            # It is announced anew only if it was not announced for any of these edits.
            earlier = [
                entry_id
                for entry_id, (page, time) in announced.items()
                if page.title in titles and time >= story["firstEdit"]
            ]
            assert newest.id in announced or not earlier

        held = {story.page.article.title for story in lake.trending("*").held_back}
        held = {articles[title].subject for title in held}
        for entry_id, (page, time) in announced.items():
            # Its entry may have joined that of another language, which was announced too.
            own = [e for e in in_feed if page.title in titles_of(e) and e.id in announced]
            assert own or page.state != "article" or page.subject in held
            assert all(entry.published == time for entry in in_feed if entry.id == entry_id)
        for entry in in_feed:
            announced.setdefault(entry.id, (articles[titles_of(entry)[0]], entry.published))
    assert len(announced) > steps / 4


def test_an_entry_follows_its_story_and_keeps_its_id(lake, get):
    world = World(lake, subjects=7)
    english, german, *others = world.pages

    def feed_after(*happenings, minutes=0):
        for happen, page in happenings:
            happen(page)
        world.commit(minutes)
        return {entry.id: titles_of(entry) for entry in entries(get)}

    empty = get("/trending.atom")
    assert feedparser.parse(empty.content).feed.updated == "2001-01-01T00:00:00Z"
    (first,) = feed_after((world.burst, english))
    assert len(feed_after((world.burst, german))) == 2
    joined = feed_after((world.link_items, english), (world.move, english))
    assert joined == {first: [german.title, english.title]}
    assert feed_after((world.delete, english)) == {first: [german.title]}
    assert feed_after((world.make_redirect, german)) == {}
    assert get("/trending.atom").headers["etag"] == empty.headers["etag"]
    back = feed_after((world.bring_back, english), (world.move_back, english))
    assert back == {first: ["enwiki_0"]}

    for page in others[:6] * 2:
        world.fight(page)
    assert feed_after((world.fight, english)) == {}
    assert len(lake.trending("*").held_back) > len(lake.trending("*").passed_over)

    # Days later, the tracker has long let go of its edits.
    assert feed_after((world.move, english), minutes=5 * 24 * 60) == {first: [english.title]}
    assert feed_after((world.delete, english)) == {}


def test_the_timeline_leads_to_the_list_of_each_moment(lake, get):
    world = World(lake, subjects=2)
    rising, _, early, _ = world.pages
    for pages, minutes in (([early, early, rising], 0), ([rising] * 3, 6), ([], 0), ([], 1500)):
        for page in pages:
            world.burst(page)
        world.commit(minutes)
    assert texts(get("/timeline?wiki=enwiki"), "//ol/li") == []
    week = html.fromstring(get("/timeline?wiki=enwiki&days=7").text)
    peaks = week.xpath("//a[@class='peak']")
    assert [peak.text_content() for peak in peaks] == ["number 1 at 12:00", "number 1 at 12:06"]
    leaders = [texts(get(peak.get("href")), "//li//h2")[0] for peak in peaks]
    assert leaders == ["enwiki 1", "enwiki 0"]

    def past(at):
        return get(f"/enwiki/v1/feed/trending-edits?at={at}")

    then = past("2026-08-01T14:00:22+02:00").json()
    assert (then["timestamp"], then["isLive"]) == ("2026-08-01T12:00:22Z", False)
    assert [bool(page["editSummaries"]) for page in then["pages"]] == [True, True]
    world.delete(early)
    world.move(rising)
    world.commit()
    answer = past("2026-08-01T12:00:22")
    assert [(page["rank"], page["title"]) for page in answer.json()["pages"]] == [(2, rising.title)]
    assert "enwiki_" not in answer.text
    assert "Left out: 1 page since deleted" in answer.json()["notice"]
    world.bring_back(early)
    world.commit()
    then = past("2026-08-01T12:00:22").json()
    assert [bool(page["editSummaries"]) for page in then["pages"]] == [False, True]
    for mistake in ("noon", "1999-01-01", "9999-12-31T23:59"):
        assert past(mistake).status_code == get(f"/?at={mistake}").status_code == 400


def test_a_story_is_joined_by_its_events_and_headed_in_the_readers_language(lake, get):
    world = World(lake, subjects=2)
    english, german, other, _ = world.pages
    world.link_items(english)
    world.burst(english)
    for number in range(8):
        world.burst(other, editor(number) | {"is_system": True})
    world.commit()
    for accepted, heading, rest in (
        ("fr,de-CH;q=0.8,en;q=0.5", german, "English"),
        ("fr", english, "German"),
    ):
        page = get("/?wiki=*", headers={"Accept-Language": accepted})
        assert texts(page, "//li//h2") == [heading.title.replace("_", " ")]
        assert texts(page, "//ul[@class='languages']/li")[1].split()[0] == f"{rest}:"
    assert texts(page, "//select[@name='wiki']/option")[1:] == [
        "English Wikipedia",
        "German Wikipedia",
    ]
