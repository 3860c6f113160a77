"""The follower against EventStreams on loopback."""

import json
import random
import time
from collections import Counter
from contextlib import suppress
from datetime import timedelta
from io import StringIO
from itertools import groupby
from threading import Thread

import dagster as dg
import psutil
import pytest
import requests

from resources import event_stream
from resources.errors import UserError
from tests.support.deployment import descendants, running
from tests.support.lake import eventually, open_test_lake
from tests.support.sensors import scheduled, tick
from wikiedits_assets.defs.assets.trending import stream_lag
from wikiedits_assets.defs.resources import lake_tags
from wikiedits_assets.defs.sensors.following import check_stream, keep_following
from wikiedits_assets.demo.synthetic_events import SyntheticStream, editor
from wikiedits_assets.ingest.live import follower
from wikiedits_assets.ingest.live import stream as stream_source
from wikiedits_assets.ingest.live.events import store_events
from wikiedits_assets.ingest.live.retries import note_restart
from wikiedits_assets.mediawiki.events.reader import decode
from wikiedits_assets.query.status import print_status
from wikiedits_assets.tables.edit_events.batch import EventBatch
from wikiedits_assets.tables.edit_events.following import events_checkpoint
from wikiedits_assets.times import utc_now


@pytest.fixture
def edit():
    made = SyntheticStream()
    return lambda ago=0, user=0, title="Blå": made.change(
        utc_now() - timedelta(seconds=ago), len(title), title, editor(user)
    )


@pytest.fixture
def follow(stream, lake, monkeypatch):
    """One run, which here ends with its first connection or the first after `seconds`."""

    def follow(seconds=0):
        monkeypatch.setattr(stream_source, "RECONNECTS_FOR_SECONDS", seconds)
        lake.run("follow")

    monkeypatch.setattr(event_stream, "SILENT_SECONDS", 0.5)
    return follow


def stored(lake):
    return sorted(lake.column("SELECT event_id FROM edit_events"))


def ids(messages):
    return sorted(message["meta"]["id"] for message in messages)


def sensor_says(lake):
    return getattr(tick(lake, keep_following), "skip_message", "run")


def test_half_a_frame_a_refusal_and_silence_lose_and_repeat_nothing(stream, lake, follow, edit):
    sent = [edit(ago) for ago in (30, 20, 10)]
    stream.publish(*sent, sent[0], {**edit(), "wiki_id": "otherwiki"})
    stream.faults = ["half a frame", 1, 429]
    follow(seconds=3.5)
    assert len(stream.requests) >= 5  # The fourth connection fell silent.
    assert stored(lake) == ids(sent)
    assert lake.column("SELECT DISTINCT page_title FROM edit_events") == ["Blå"]
    assert not stream_lag(lake.house).problem


def test_a_stream_that_only_repeats_itself_is_reported_meanwhile(stream, lake, follow, edit):
    # In whole seconds, as MediaWiki's are.
    stream.publish(
        SyntheticStream(dice=random.Random(2)).change(
            utc_now().replace(microsecond=0) - timedelta(seconds=10), 1, "A", editor(1)
        )
    )

    def problems_after(events_before_the_cut):
        stream.faults = [events_before_the_cut]
        follow()
        return str(events_checkpoint(lake.house).problems)

    assert problems_after(1) == "{}"
    assert "sends no new edit" in problems_after(1)
    stream.publish(edit())
    assert problems_after(2) == "{}"
    assert "sends no new edit" in problems_after(None)


def test_a_refused_recording_fails_its_run_and_no_asset(lake):
    with pytest.raises(UserError, match="holds no readable"):
        lake.replay([{"channel": "#en.wikipedia"}])
    (run,) = lake.runner.instance.get_runs(dg.RunsFilter(job_name="replay"))
    made = [e.dagster_event for e in lake.runner.instance.all_logs(run.run_id) if e.dagster_event]
    assert run.is_failure
    assert {e.asset_key.path[0] for e in made if e.is_step_materialization} == {
        "edit_events",
        "trending_snapshot",
    }
    assert not [e for e in made if e.is_asset_failed_to_materialize]


def test_a_resumed_run_gets_late_events_and_those_of_a_topic_that_wakes(stream, lake, follow, edit):
    first, late, woken = edit(10), edit(40), edit(1800)
    stream.publish(first)
    follow()
    stream.publish(late)
    stream.publish(woken, topic=1)
    follow()
    assert stored(lake) == ids([first, late, woken])


def test_a_date_years_off_moves_neither_the_clock_nor_the_position(stream, lake, follow, edit):
    first, later = edit(20), edit(10)
    stream.publish(first, edit(-(10**9)))
    follow()
    assert str(events_checkpoint(lake.house).wikis["madewiki"].watermark) == first["dt"][
        :-1
    ].replace("T", " ")
    stream.publish(later)
    follow()
    assert stored(lake) == ids([first, later])


def test_a_gap_past_the_streams_retention_is_reported(stream, lake, follow, edit):
    long_ago = utc_now() - timedelta(days=20)
    ms = int((time.time() - 20 * 86400) * 1000)
    topics = {f"{site}.mediawiki.page_change.v1": ms for site in ("eqiad", "codfw")}
    store_events(
        lake.house,
        lake.session,
        EventBatch(covered={"madewiki": (long_ago, long_ago)}, topics=topics),
    )
    assert stream_lag(lake.house).problem
    stream.publish(edit(7 * 86400))
    follow()
    (gap,) = events_checkpoint(lake.house).wikis["madewiki"].gaps
    assert round((gap.until - gap.since) / timedelta(days=1)) == 13
    lake.run("unpartitioned_tables")
    assert str(gap) in lake.check("edit_hourly_live", "no_missing_spans").description


def test_a_lasting_403_is_explained_and_retried_only_after_a_change(
    stream, lake, follow, edit, monkeypatch
):
    monkeypatch.setattr(follower, "LONGEST_RUN_SECONDS", 1)
    stream.faults = [403] * 10
    for _ in range(2):
        follow(seconds=60)
        assert len(stream.requests) == 1
    assert "WIKIEDITS_CONTACT" in lake.check("trending_snapshot", "stream_lag").description
    retry = events_checkpoint(lake.house).retries["madewiki"]
    assert round((retry.at - utc_now()) / timedelta(hours=1), 1) == 1
    print_status(lake.house, status := StringIO())
    assert "403 Forbidden" in status.getvalue()
    assert f"The next try is at {retry.at:%F %T} UTC" in status.getvalue()

    (lake.home / "wikiedits.toml").write_text('contact = "me@example.org"')
    follow()
    assert len(stream.requests) == 2
    note_restart(lake.home)
    stream.faults = [1]
    stream.publish(edit())
    follow()
    assert events_checkpoint(lake.house).problems == events_checkpoint(lake.house).retries == {}


def test_a_follower_that_keeps_crashing_is_started_ever_later(stream, lake):
    assert sensor_says(lake) == "run"
    tags = lake_tags(lake.house.settings)
    for _ in range(6):
        lake.runner.instance.add_run(
            dg.DagsterRun("follow", status=dg.DagsterRunStatus.FAILURE, tags=tags)
        )
    assert "The next is in 6" in sensor_says(lake)
    note_restart(lake.home)
    assert sensor_says(lake) == "run"


def test_a_run_observes_as_it_goes_and_ends_with_its_checks(stream, lake, follow, edit):
    stream.publish(edit())
    follow()
    (run,) = lake.runner.instance.get_runs()
    kinds = [entry.dagster_event_type for entry in lake.runner.instance.all_logs(run.run_id)]
    names = [
        kind.name.removeprefix("ASSET_") for kind in kinds if kind and "PLANNED" not in kind.name
    ]
    assert [name for name, _ in groupby(n for n in names if n[:3] in ("OBS", "MAT", "CHE"))] == [
        *("OBSERVATION", "CHECK_EVALUATION", "MATERIALIZATION", "CHECK_EVALUATION")
    ]


def test_by_hand_the_lists_are_made_from_the_stored_events(stream, lake, edit):
    events = [e for n in range(8) for e in decode(json.dumps(edit(60 - n, n)), Counter())]
    span = utc_now() - timedelta(hours=1), utc_now()
    store_events(lake.house, lake.session, EventBatch(events, covered={"madewiki": span}))
    lake.materialize(["edit_events", "trending_snapshot"])
    assert lake.column("SELECT DISTINCT title FROM trending_snapshot") == ["Blå"]
    assert (lake.check("trending_snapshot", "ranks").passed, stream.requests) == (True, [])


def test_the_lag_is_checked_when_no_follower_does(stream, lake, follow, edit):
    assert isinstance(scheduled(lake, check_stream), dg.RunRequest)
    lake.run("stream_checks")
    assert "no event yet" in lake.check("trending_snapshot", "stream_lag").description
    assert isinstance(scheduled(lake, check_stream), dg.SkipReason)
    stream.publish(edit())
    follow()
    assert lake.check("trending_snapshot", "stream_lag").passed
    assert isinstance(scheduled(lake, check_stream), dg.SkipReason)


@pytest.mark.deployment
def test_with_the_daemon_a_burst_reaches_the_api_through_cuts_and_kills(stream, tmp_path, edit):
    home, dice, sent = tmp_path / "lake", random.Random(1), []
    is_publishing = True

    def publish():
        while is_publishing:
            sent.append(
                edit(user=dice.randrange(8), title=dice.choice(["Big news", "Big news", "News"]))
            )
            stream.publish(sent[-1], topic=dice.random() < 0.2)
            time.sleep(0.2)

    def top_of_the_list():
        with suppress(requests.ConnectionError):
            pages = requests.get(f"{up.web}/madewiki/v1/feed/trending-edits/1").json()["pages"]
            return pages and pages[0]["title"]

    def kill_the_follower():
        port = int(stream.url.rpartition(":")[2])
        for process in descendants(up.process):
            with suppress(psutil.Error):
                if any(c.raddr and c.raddr.port == port for c in process.net_connections()):
                    process.kill()
                    return True
        return False

    (publisher := Thread(target=publish, daemon=True)).start()
    stream.faults = [7, 429, "half a frame"]
    with running(home) as up, open_test_lake(home) as lake:
        eventually(lambda: top_of_the_list() == "Big_news", pause=1)
        eventually(lambda: requests.get(f"{up.web}/health").ok, pause=1)
        for _ in range(2):
            time.sleep(3 * dice.random())
            eventually(kill_the_follower)
            connections = len(stream.requests)
            eventually(lambda known=connections: len(stream.requests) > known)
        stream.cut()
        is_publishing = False
        publisher.join()
        eventually(lambda: len(stored(lake)) >= len(sent), pause=1)
        following = [run["status"] for run in up.runs() if run["jobName"] == "follow"]
        assert following == ["STARTED", "FAILURE", "FAILURE"]
        assert stored(lake) == ids(sent)
        live = [lake.trending(hours=hours) for hours in (1, 24)]
    assert (up.process.returncode, up.left_running) == (0, [])
    with (
        dg.DagsterInstance.ephemeral() as instance,
        open_test_lake(tmp_path / "clean", instance) as clean,
    ):
        clean.replay(sent)
        assert [clean.trending(hours=hours) for hours in (1, 24)] == live
