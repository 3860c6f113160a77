import json
from datetime import datetime, timedelta
from itertools import product
from random import Random

import pytest

from resources.pageviews import Pageviews
from resources.settings import load_settings
from tests.support.dumps import event, tsv, write
from tests.support.event_stream import jsonl
from tests.support.lake import eventually, real, wikiedits
from tests.support.pageviews import MockPageviews
from wikiedits_assets.demo.synthetic_events import SyntheticStream, editor, synthetic_afternoon
from wikiedits_assets.ingest.live.events import store_events
from wikiedits_assets.ingest.live.trending import LiveTrending
from wikiedits_assets.mediawiki.events.reader import revert_evidence
from wikiedits_assets.tables.edit_events.batch import EventBatch
from wikiedits_assets.tables.edit_events.following import events_during
from wikiedits_assets.tables.trending_pages.lookups import Fetcher
from wikiedits_assets.tables.trending_snapshot.pace import edits_per_minute
from wikiedits_assets.tables.trending_snapshot.page_views import ViewCache
from wikiedits_assets.tables.trending_snapshot.score import Activity, score

NOON = datetime(2026, 8, 1, 10)


def burst(made, title, editors, minutes_apart=1, page_id=1):
    times = (NOON + timedelta(minutes=n * minutes_apart) for n in range(len(editors)))
    return [
        made.change(time, page_id, title, editor(n)) for time, n in zip(times, editors, strict=True)
    ]


def titles(trending):
    return [entry.title for entry in trending.entries]


@pytest.mark.parametrize("reverts_undo_edits", [False, True])
def test_the_score_orders_labelled_examples(reverts_undo_edits):
    """They have only counts. Each revert may be taken to undo an edit, anonymous ones first."""
    scores = {True: [], False: []}
    for example in map(json.loads, real("stream/trending-examples.jsonl").read_text().splitlines()):
        anonymous, registered = example["anonymous_editors"], example["registered_editors"]
        for _ in range(
            min(reverts_undo_edits * example["reverts"], sum(anonymous + registered) - 1)
        ):
            counts = anonymous if any(anonymous) else registered
            counts[counts.index(max(counts))] -= 1
        editors = list(filter(None, registered + anonymous))
        activity = Activity(editors, sum(anonymous), example["reverts"], example["minutes"] / 120)
        scores[example["trending"]].append(score(activity, period_hours=1).value)
    pairs = [trending > false for trending, false in product(scores[True], scores[False])]
    assert sum(pairs) / len(pairs) >= 240 / 266


def test_news_trends_and_an_edit_war_an_essay_and_a_bot_run_do_not(lake):
    lake.replay(synthetic_afternoon(NOON))
    trending = lake.trending()
    assert titles(trending) == ["Made_Island_eruption", "Mount_Made", "Made_Cup_final"]
    assert {entry.title: reason[:10] for entry, reason in trending.passed_over} == {
        "Disputed_border": "a fight: 1",
        "One_person's_essay": "one editor",
    }
    stored = lake.rows(
        "SELECT title, score FROM trending_snapshot WHERE period_hours = 1 ORDER BY rank"
    )
    assert stored == [(entry.title, entry.score) for entry in trending.entries]
    assert titles(lake.trending(at=NOON + timedelta(hours=1))) == ["Made_Cup_final"]
    assert lake.trending(hours=24).entries[0].edits == 42 > trending.entries[2].edits


def test_a_page_that_is_half_reverts_loses_to_a_calmer_one_and_the_reason_shows(tmp_path):
    made = SyntheticStream()
    fought, calm = (
        burst(made, "A", [n % 7 for n in range(20)]),
        burst(made, "B", [0, 1, 2, 3, 5, 6, 0, 1], page_id=2),
    )
    for message in fought[1::2]:
        message["revision"]["revert"] = {"method": "undo"}
    calm[0]["revision"]["editor"] = {"user_text": "~2026-1-1", "user_id": 9, "is_temp": True}
    wikiedits(tmp_path / "lake", "replay", jsonl(tmp_path / "events.jsonl", fought + calm))
    (row,) = map(
        json.loads, wikiedits(tmp_path / "lake", "trending", "--format", "jsonl").splitlines()
    )
    assert list(row)[:8] == [
        "rank",
        "page_id",
        "title",
        "score",
        "edits",
        "reverts",
        "anonymous_edits",
        "editors",
    ]
    assert [row[name] for name in ("title", "edits", "anonymous_edits", "editors")] == [
        "B",
        8,
        1,
        7,
    ]
    assert "no events of xx" in wikiedits(tmp_path / "lake", "trending", "xx", fails=True)


@pytest.mark.parametrize(
    ("comment", "evidence"),
    [
        ("Undid revision 5 by [[User:A|A]]", "comment"),
        ("[[Help:Reverting|Reverted]] edits by A", "comment"),
        ("/* Life */ rv vandalism", "comment"),
        ("/* undo:0||101|Ann */", "comment"),
        ("/* restore:0||100|Ann */ spam", "comment"),
        ("/* wbsetlabel-set:1|en */ toad", None),
        ("/* Undo: a history */ typo", None),
        ("Add the RV park; she later reverted to Islam", None),
    ],
)
def test_a_comment_shows_a_revert_only_by_how_it_starts(comment, evidence):
    assert revert_evidence(False, comment) == evidence


def test_a_quiet_wiki_gets_a_list_by_its_own_pace_and_an_empty_one_later(
    lake, tmp_path, monkeypatch
):
    lake.replay(burst(SyntheticStream("nnwiki"), "Slow news", [0, 1, 2, 3], minutes_apart=15))
    assert titles(lake.trending("nnwiki")) == ["Slow_news"]
    assert titles(lake.trending("nnwiki", at=NOON + timedelta(hours=3))) == []
    # By edit_hourly, this wiki is as busy as the thresholds assume.
    monkeypatch.setattr(
        "wikiedits_assets.tables.trending_snapshot.rules.REFERENCE_EDITS_PER_MINUTE", 1 / 43_200
    )
    edit = event(at="2026-07-20 00:00:00", page_namespace_is_content_historical="true")
    lake.load(write(tmp_path / "2026-07.nnwiki.all-time.tsv", tsv(edit)))
    events = events_during(lake.house, lake.session, NOON, NOON)
    paces = edits_per_minute(lake.house, lake.session, events, ["nnwiki"], [NOON])
    assert paces == {NOON: {"nnwiki": 1 / 43_200}}
    assert titles(lake.trending("nnwiki")) == []


@pytest.fixture
def _following_both(monkeypatch):
    monkeypatch.setenv("WIKIEDITS_FOLLOW", "nnwiki,mywiki")


@pytest.mark.usefixtures("_following_both")
def test_views_are_cached_stored_never_in_the_way_and_asked_only_of_public_wikis(lake, monkeypatch):
    wikis = {"nnwiki": "nn.wikipedia.org", "mywiki": "intranet.example.org"}
    lake.replay(
        [
            m
            for n, wiki in enumerate(wikis)
            for m in burst(SyntheticStream(wiki, wikis[wiki], dice=Random(n)), "AC/DC ø", range(8))
        ]
    )
    without_views = lake.trending("nnwiki").entries[0]
    seconds = iter(range(8, 1000))

    def next_snapshot():
        time = NOON + timedelta(minutes=7, seconds=next(seconds))
        store_events(
            lake.house, lake.session, EventBatch(covered=dict.fromkeys(wikis, (NOON, time)))
        )
        LiveTrending(lake.house, lake.session, cache, Fetcher(lake.house)).update()
        return lake.trending("nnwiki").entries[0].views

    with MockPageviews({"AC/DC_ø": 9999}) as api:
        monkeypatch.setenv("WIKIEDITS_PAGEVIEWS_URL", api.url)
        for _ in range(2):
            with ViewCache(Pageviews(load_settings(lake.home))) as cache:
                assert eventually(next_snapshot) == 9999
    assert api.asked == [("nn.wikipedia", "AC/DC_ø")]
    assert without_views.views is None
    assert "9,999 views a day (×1.40)" in lake.trending("nnwiki").entries[0].raised_by
