"""Hard cases, from the events to the list. Each has a wiki of its own in one lake."""

from datetime import datetime, timedelta
from random import Random

import dagster as dg
import pytest

from tests.support.lake import open_test_lake
from wikiedits_assets.demo.synthetic_events import SyntheticStream, editor

NOON, MINUTE, DAY = datetime(2026, 8, 1, 12), timedelta(minutes=1), timedelta(days=1)


def edits(made, start, editors, page_id=1, title="Story"):
    times = (start + n * MINUTE for n in range(len(editors)))
    return [made.change(t, page_id, title, editor(n)) for t, n in zip(times, editors, strict=True)]


def day_old_story(made):
    return edits(made, NOON - DAY, range(17)) + edits(made, NOON - 30 * MINUTE, range(30, 70))


def restored(made):
    before = edits(made, NOON, range(8))
    log = [made.change(NOON + 9 * MINUTE, 1, "Story", {}, kind) for kind in ("delete", "undelete")]
    return before + log


def history_merge(made):
    messages = edits(made, NOON, range(3)) + edits(made, NOON, range(3, 6), 2, "Fork")
    steps = ((1, "delete"), (2, "move"), (2, "undelete"))
    return messages + [made.change(NOON + 9 * MINUTE, n, "Story", {}, kind) for n, kind in steps]


def recent_change(made, minute, title, **fields):
    meta = {"domain": made.domain, "uri": f"https://{made.domain}/wiki/{title.replace(' ', '_')}"}
    time = int((NOON + minute * MINUTE - datetime(1970, 1, 1)).total_seconds())
    change = {"wiki": made.wiki, "type": "edit", "namespace": 0, "user": f"Editor {minute}"}
    return change | {"meta": meta, "timestamp": time, "title": title} | fields


def logged_move(made, minute, old, new, namespace=0):
    log = {"type": "log", "log_type": "move", "log_action": "move", "log_params": {"target": new}}
    return recent_change(made, minute, old, namespace=namespace, **log)


def renamed(made):
    redirect = {"type": "log", "log_type": "delete", "log_action": "delete_redir"}
    messages = [recent_change(made, minute, "Old name") for minute in range(8)]
    move = logged_move(made, 9, "Old name", "AC/DC & æ?")
    return [*messages, move, recent_change(made, 9, "AC/DC & æ?", **redirect)]


def recorded_draft(made):
    move = logged_move(made, 0, "Draft:Story", "Story", namespace=118)
    return [move, *(recent_change(made, minute, "Story") for minute in range(1, 9))]


def draft(made):
    move = made.change(NOON, 1, "Story", editor(0), "move")
    move["prior_state"] = {"page": {"page_title": "Draft:Story", "namespace_id": 118}}
    return [move, *edits(made, NOON + MINUTE, range(8))]


def vandalised(made):
    messages = []
    for n in range(20):
        steps = ((n, f"Good {n}"), (100 + n, f"Insult {n}"), (n % 3, f"Good {n}"))
        for second, (user, text) in enumerate(steps):
            time = NOON + n * MINUTE + timedelta(seconds=second)
            messages.append(made.change(time, 1, "Story", editor(user), text=text))
    return messages


def war(made):
    messages = edits(made, NOON, [0, 1, 0, 1, 0, 1, 2])
    for n in range(12):
        time = NOON + (8 + n) * MINUTE
        messages.append(made.change(time, 1, "Story", editor(n % 6), text=f"Side {n % 2}"))
    return messages


CASES = (day_old_story, restored, history_merge, renamed, recorded_draft, draft, vandalised, war)


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    with (
        dg.DagsterInstance.ephemeral() as instance,
        open_test_lake(tmp_path_factory.mktemp("cases") / "lake", instance) as lake,
    ):
        streams = (SyntheticStream(case.__name__, dice=Random(case.__name__)) for case in CASES)
        lake.replay([m for case, made in zip(CASES, streams, strict=True) for m in case(made)])
        yield lake


def test_a_story_outlives_the_day_after_its_first_edit(lake):
    for seconds, of_the_day in ((-1, 17 + 30), (40, 16 + 31), (9 * 60, 7 + 40)):
        (entry,) = lake.trending("day_old_story", 24, NOON + timedelta(seconds=seconds)).entries
        assert entry.edits == of_the_day
    assert "edits average 3 hours old" in str(entry.lowered_by)


def test_a_restored_page_keeps_its_counts_but_not_its_summaries(lake):
    (entry,) = lake.trending("restored").entries
    assert (entry.edits, entry.languages[0].edit_summaries) == (8, [])


def test_a_history_merge_adds_up_both_pages(lake):
    (entry,) = lake.trending("history_merge").entries
    assert (entry.title, entry.editors, entry.is_new) == ("Story", 6, False)


def test_a_page_moved_in_a_recording_keeps_its_link(lake):
    (entry,) = lake.trending("renamed").entries
    assert entry.languages[0].url == "https://madewiki.example/wiki/AC/DC_%26_%C3%A6%3F"
    assert (entry.edits, entry.is_new) == (8, False)


@pytest.mark.parametrize("wiki", ["draft", "recorded_draft"])
def test_a_draft_moved_into_the_articles_is_new(lake, wiki):
    assert lake.trending(wiki).entries[0].is_new


def test_a_vandalised_story_is_judged_by_what_survives(lake):
    (entry,) = lake.trending("vandalised").entries
    assert (entry.edits, entry.editors, entry.reverts) == (20, 20, 20)
    assert entry.languages[0].edit_summaries == [f"Made edit {1_000_057 - 3 * n}" for n in range(3)]
    assert entry.languages[0].diff_url.endswith("/Story?diff=1000057&oldid=1")


def test_an_edit_war_is_still_held_back(lake):
    trending = lake.trending("war")
    assert (trending.entries, trending.passed_over[0][1][:7]) == ([], "a fight")
