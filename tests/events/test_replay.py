import gzip
import json
from collections import Counter
from datetime import datetime, timedelta
from random import Random

import pytest

from resources.errors import UserError
from tests.support.dumps import write
from tests.support.event_stream import jsonl
from tests.support.lake import real
from wikiedits_assets.demo.synthetic_events import SyntheticStream, editor
from wikiedits_assets.ingest.live import recordings
from wikiedits_assets.ingest.live.events import store_events
from wikiedits_assets.ingest.live.recordings import recorded_batches
from wikiedits_assets.lakehouse import streaming
from wikiedits_assets.mediawiki.events.reader import decode
from wikiedits_assets.mediawiki.packing import unpack
from wikiedits_assets.tables.edit_events.batch import EventBatch
from wikiedits_assets.tables.edit_events.following import events_checkpoint
from wikiedits_assets.tables.edit_events.table import EDIT_EVENTS

NOON = datetime(2026, 8, 1, 12)


def edits(count, made=None, start=NOON):
    made = made or SyntheticStream()
    return [made.change(start + timedelta(seconds=n), 1, "Blå", editor(n)) for n in range(count)]


def hiding(edit, **visibility):
    meta = {"dt": "2026-08-01T13:00:00Z", "domain": "madewiki.example"}
    revision_id = edit["revision"]["rev_id"]
    return {"database": "madewiki", "rev_id": revision_id, "visibility": visibility, "meta": meta}


def test_the_real_capture_replays_and_a_second_time_changes_nothing(lake):
    lake.runner.replay([capture := real("stream/recentchange-2024-09-01.sse")])
    lines = capture.read_text(encoding="utf-8").split("\n")
    messages = [json.loads(line[6:]) for line in lines if line.startswith('data: {"')]
    expected = {m["meta"]["id"] for m in messages if m["type"] in ("edit", "new")}
    stored = lake.column("SELECT event_id FROM edit_events WHERE event_kind IN ('create', 'edit')")
    assert (len(messages), sorted(stored)) == (862, sorted(expected))
    assert lake.metadata("edit_events")["broken"] == 1
    assert {str(wiki.watermark)[:16] for wiki in events_checkpoint(lake.house).wikis.values()} == {
        "2024-09-01 17:57"
    }
    before = lake.state()
    lake.runner.replay([capture])
    assert lake.state() == before


def test_real_page_changes_give_the_values_that_stand_in_them():
    line = real("stream/page-change-2026.jsonl").read_bytes().splitlines()[0]
    (edit,) = decode(line, Counter())
    assert (edit.page_id, edit.revision_bytes_diff, edit.user_edit_count) == (
        39400090,
        -3826,
        185939,
    )
    (message,) = json.loads(real("stream/page-change-move-2024.json").read_bytes())
    (move,) = decode(json.dumps(message), Counter())
    assert (move.event_kind, move.prior_page_title) == ("move", "Draft:Varvara_Prohorova")
    frame = json.loads(real("stream/revision-visibility-change.json").read_bytes())[0]
    (hidden,) = decode(json.dumps(frame["data"]), Counter())
    assert (hidden.revision_id, hidden.text_is_visible, hidden.user_is_visible) == (
        123,
        False,
        True,
    )


@pytest.mark.parametrize("form", ["sse", "gzip", "windows", "old mac", "pandas", "grep"])
def test_every_form_of_a_recording_gives_the_same_events(lake, tmp_path, form):
    lines = list(map(json.dumps, edits(3)))
    content = {
        "sse": "".join(f"event: message\r\ndata: {line}\r\n\r\n" for line in lines).encode(),
        "gzip": gzip.compress("\n".join(lines).encode()),
        "windows": "\r\n\r\n".join(lines).encode("utf-16"),
        "grep": "".join(f"data: {line}\n" for line in lines).encode(),
        "old mac": "\r".join(lines).encode(),
        "pandas": "\n".join(lines).replace('"page_id": 1,', '"page_id": 1.0,').encode(),
    }[form]
    lake.runner.replay([write(tmp_path / "recording", content)])
    assert lake.rows("SELECT page_id, page_title FROM edit_events") == [(1, "Blå")] * 3


def test_a_long_recording_is_decoded_by_workers_and_stored_in_stages(lake, monkeypatch):
    monkeypatch.setattr(unpack, "BLOCK_BYTES", 10_000)
    monkeypatch.setattr(recordings, "_BATCH_BYTES", 10_000)
    lake.replay([*(sent := edits(60)), sent[0], [1]])
    ids = lake.column("SELECT event_id FROM edit_events ORDER BY event_dt")
    assert ids == [message["meta"]["id"] for message in sent]
    assert lake.value("SELECT max(batch) FROM edit_events") > 1
    assert lake.metadata("edit_events").items() >= {"already stored": 1, "broken": 1}.items()


def test_bad_events_are_counted_and_none_moves_the_clock(lake, tmp_path):
    made = SyntheticStream()
    a, b, canary, unknown, nameless, backdated, mistyped = edits(7, made)
    canary["meta"]["domain"] = "canary"
    unknown["page_change_kind"] = "teleport"
    del nameless["revision"]["editor"], nameless["performer"]
    backdated["dt"] = backdated["revision"]["rev_dt"] = "2009-01-01T00:00:00Z"
    mistyped["page"]["page_id"] = "seven"
    odd = [edits(1, made, datetime(year, 1, 1))[0] for year in (1970, 2026, 2099)]
    path = jsonl(
        tmp_path / "events.jsonl",
        [a, b, a, *odd, b, canary, unknown, nameless, backdated, mistyped, [1]],
    )
    write(path, path.read_bytes() + b'\xff\xfe\n{"cut')
    lake.runner.replay([path])
    assert (
        lake.metadata("edit_events").items()
        >= {
            "new": 4,
            "already stored": 2,
            "canary": 1,
            "of another type": 1,
            "oddly dated": 3,
            "broken": 4,
        }.items()
    )
    assert events_checkpoint(lake.house).wikis["madewiki"].watermark == NOON + timedelta(seconds=5)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "event.$"),
        (b'{"a": 1}\n', "event.$"),
        (b":ok\n\n", "malformed"),
        (b"[{}]", ""),
    ],
)
def test_a_file_with_no_readable_event_is_an_error(lake, tmp_path, content, cause):
    with pytest.raises(UserError, match=f"holds no readable.*{cause}"):
        lake.runner.replay([write(tmp_path / "events", content)])


def test_the_events_before_a_bad_file_are_reported_and_counted(lake, tmp_path, caplog):
    files = [jsonl(tmp_path / "good", edits(3)), write(tmp_path / "bad", b"")]
    with pytest.raises(UserError, match="bad holds no readable"):
        lake.runner.replay(files)
    assert "Stored 3 new events" in caplog.text
    assert lake.value("SELECT sum(edit_count) FROM edit_hourly_now") == 3


@pytest.mark.parametrize("order", ["edit first", "hiding first", "together"])
def test_what_a_wiki_hides_is_dropped_and_a_replay_does_not_bring_it_back(lake, order):
    shown, hidden = edits(2)
    hide = hiding(hidden, text=True, comment=False, user=False)
    rounds = {
        "edit first": [[shown, hidden], [hide]],
        "hiding first": [[hide]],
        "together": [[shown, hidden, hide]],
    }
    for messages in [*rounds[order], [shown, hidden]]:
        lake.replay(messages)
    query = "SELECT user_text, revision_comment FROM edit_events WHERE page_id = 1 ORDER BY 1"
    assert lake.rows(query) == [("Made editor 0", "Made edit 1000000"), (None, None)]


def test_the_table_stays_small_and_keeps_only_its_retention(lake, monkeypatch):
    monkeypatch.setattr(streaming, "COMMITS_BETWEEN_UPKEEP", 5)
    monkeypatch.setattr(streaming, "SNAPSHOTS_KEPT", 2)
    made, file_counts = SyntheticStream(), []
    for step in range(40):
        (message,) = edits(1, made, datetime(2025, 1, 1) + timedelta(days=5 * step))
        batch = EventBatch(decode(json.dumps(message), Counter()))
        batch.covered = {"madewiki": batch.span()}
        store_events(lake.house, lake.session, batch)
        location = lake.home / "warehouse/wmf/edit_events"
        file_counts.append(sum(path.suffix != ".json" for path in location.rglob("*.*")))
    assert max(file_counts[28:]) <= max(file_counts[16:28])
    days = lake.column(
        "SELECT date_diff('day', event_dt, max(event_dt) OVER ()) FROM edit_events ORDER BY 1"
    )
    assert days == list(range(0, 5 * len(days), 5))
    assert 70 <= days[-1] < 100
    assert lake.house.open(EDIT_EVENTS).iceberg.scan().to_arrow().num_rows == len(days)


def stored(lake, messages):
    """Without Dagster or the lists."""
    for batch in recorded_batches(jsonl(lake.home / "events.jsonl", messages)):
        store_events(lake.house, lake.session, batch)
    return events_checkpoint(lake.house)


def test_a_suppressed_page_and_a_hidden_parents_hash_are_dropped_too(lake):
    made = SyntheticStream()
    hidden, child = edits(2, made)
    doomed = made.change(NOON, 2, "Attack", editor(7))
    stored(lake, [hidden, child, doomed])
    suppression = made.change(NOON + timedelta(hours=1), 2, "Attack", {}, "delete")
    suppression["revision"] = {"rev_id": 5, "is_editor_visible": False}
    stored(lake, [suppression, hiding(hidden, text=False)])
    left = str(lake.rows("FROM edit_events"))
    assert (hidden["revision"]["rev_sha1"] in left, "Made editor 7" in left) == (False, False)
    assert child["revision"]["rev_sha1"] in left


def test_one_edit_from_two_kinds_of_recording_is_stored_once(lake):
    (edit,) = edits(1)
    same = {"wiki": "madewiki", "type": "edit", "title": "Blå", "meta": edit["meta"] | {"id": "x"}}
    same["revision"] = {"new": edit["revision"]["rev_id"]}
    stored(lake, [same, edit])
    stored(lake, [same])
    assert lake.column("SELECT page_id FROM edit_events") == [1]


def test_live_counts_tell_apart_titles_that_duckdb_hashes_alike(lake):
    change = {"wiki": "madewiki", "namespace": 0, "timestamp": 1785585600}
    edit = {"type": "edit", "title": "Route 12 (line 0)", "revision": {"new": 1}}
    other = {
        "type": "log",
        "log_type": "delete",
        "log_action": "delete",
        "title": "Route 19 (line 7)",
    }
    lake.replay([change | edit, change | other])
    assert lake.column("SELECT is_deleted FROM edit_hourly_live") == [False]


def test_the_time_between_two_recordings_is_a_gap_and_a_namesake_is_kept_out(lake):
    public = SyntheticStream("hrwiki", "hr.wikipedia.org")
    stored(lake, edits(1, public))
    stored(lake, edits(1, SyntheticStream("hrwiki", "hr.corp.example", Random(2))))
    checkpoint = stored(lake, edits(1, public, NOON - timedelta(days=20)))
    assert list(map(str, checkpoint.wikis["hrwiki"].gaps)) == [
        "2026-07-12 12:00 to 2026-08-01 12:00"
    ]
    assert lake.column("SELECT domain FROM edit_events") == ["hr.wikipedia.org"] * 2
