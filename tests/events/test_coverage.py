"""What the checkpoint says is covered, after the stream and recordings have moved it."""

from datetime import datetime, timedelta
from threading import Event as Signal

import pytest

from resources import event_stream
from resources.event_stream import EventStream
from resources.settings import load_settings
from wikiedits_assets.demo.synthetic_events import SyntheticStream, editor
from wikiedits_assets.ingest.live import stream as stream_source
from wikiedits_assets.tables.edit_events.batch import EventBatch
from wikiedits_assets.tables.edit_events.checkpoint import EventsCheckpoint
from wikiedits_assets.times import utc_now

NOON, HOUR, DAY = datetime(2026, 8, 1, 12), timedelta(hours=1), timedelta(days=1)
RETENTION = 70 * DAY


@pytest.fixture
def read(stream, monkeypatch):
    """One connection's events, which also advance the checkpoint."""
    monkeypatch.setattr(stream_source, "RECONNECTS_FOR_SECONDS", 0)
    monkeypatch.setattr(event_stream, "SILENT_SECONDS", 0.3)

    def read(checkpoint, *wikis):
        batches = []
        source = stream_source.StreamSource(EventStream(load_settings()), wikis, checkpoint)
        source.read(batches.append, Signal())
        events = [event for batch in batches for event in batch.events]
        for batch in batches:
            batch.advance(checkpoint, RETENTION)
        return events

    return read


def edit(ago, wiki="madewiki"):
    return SyntheticStream(wiki).change(utc_now() - ago, 1, "A", editor(1))


def covering(*spans, **fields):
    checkpoint = EventsCheckpoint(**fields)
    for span in spans:
        EventBatch(covered={"madewiki": span}).advance(checkpoint, RETENTION)
    return checkpoint


def test_a_canary_on_the_idle_topic_does_not_end_a_catch_up(stream, read):
    paused = utc_now() - 3 * DAY
    topics = dict.fromkeys(
        (f"{site}.mediawiki.page_change.v1" for site in ("eqiad", "codfw")),
        stream_source._ms(paused),
    )
    checkpoint, canary = covering((paused - HOUR, paused), topics=topics), edit(timedelta(0))
    canary["meta"]["domain"] = "canary"
    stream.publish(canary, topic=1)
    for hours in (71, 70, 69):
        stream.publish(edit(hours * HOUR))
        assert read(checkpoint, "madewiki")
        assert max(checkpoint.topics.values()) < stream_source._ms(paused + 4 * HOUR)
    assert checkpoint.wikis["madewiki"].gaps == []


def test_a_late_event_on_a_waking_topic_makes_no_gap(stream, read):
    checkpoint = EventsCheckpoint()
    stream.publish(edit(HOUR / 2), topic=1)
    stream.publish(edit(timedelta(0)))
    for _ in range(2):
        read(checkpoint, "madewiki")
    assert checkpoint.wikis["madewiki"].gaps == []


def test_a_newly_followed_wiki_gets_its_last_hour(stream, read):
    checkpoint = EventsCheckpoint()
    stream.publish(edit(HOUR / 2, "newwiki"), edit(timedelta(0)))
    read(checkpoint, "madewiki")
    assert "newwiki" in [event.wiki_db for event in read(checkpoint, "madewiki", "newwiki")]
    assert checkpoint.wikis["newwiki"].since <= utc_now() - HOUR
    assert "newwiki" not in [event.wiki_db for event in read(checkpoint, "madewiki", "newwiki")]


@pytest.mark.parametrize(
    ("days_before", "topics"), [(700, {}), (700, {"topic": 1}), (20, {"topic": 1})]
)
def test_an_old_recording_makes_no_gap_in_a_live_lake(days_before, topics):
    old = NOON - days_before * DAY
    progress = covering((NOON, NOON + HOUR), (old, old + HOUR), topics=topics).wikis["madewiki"]
    assert (progress.since, progress.watermark, progress.gaps) == (NOON, NOON + HOUR, [])


def test_following_after_a_recording_that_is_past_retention_starts_afresh():
    old = NOON - 700 * DAY
    progress = covering((old, old + HOUR), (NOON, NOON + HOUR)).wikis["madewiki"]
    assert (progress.since, progress.gaps) == (NOON, [])
