import json
from collections import Counter
from datetime import datetime

import pytest

from resources.errors import UserError
from tests.events.test_replay import edits
from tests.support.dumps import write
from wikiedits_assets.ingest.live import recordings
from wikiedits_assets.mediawiki.events.reader import decode
from wikiedits_assets.mediawiki.packing import unpack

EVENTS = edits(3)
EVENTS[1]["revision"]["comment"] = 'a "quote", ] } \\ \n and blåbær'
LAYOUTS = {
    "array": json.dumps(EVENTS),
    "indented array": json.dumps(EVENTS, indent=2, ensure_ascii=False).replace("\n", "\r\n"),
    "jq": "\n".join(json.dumps(event, indent=2) for event in EVENTS),
}


@pytest.fixture(params=[2**22, 7], ids=["whole", "in small blocks"])
def read(request, tmp_path, monkeypatch):
    monkeypatch.setattr(unpack, "BLOCK_BYTES", request.param)
    monkeypatch.setattr(recordings, "in_processes", lambda work, items, _: map(work, items))

    def read(content):
        (batch,) = recordings.recorded_batches(write(tmp_path / "events", content))
        return batch.rows().to_pylist(), batch.skipped

    return read


@pytest.mark.parametrize("layout", LAYOUTS)
def test_json_in_any_layout_gives_the_events_of_json_lines(read, layout):
    rows, skipped = read("\n".join(map(json.dumps, EVENTS)))
    assert read(LAYOUTS[layout]) == (rows, skipped)
    assert read(LAYOUTS[layout][:-30]) == (rows[:2], {"broken": 1})


def test_json_that_is_broken_midway_is_refused_with_its_line(read):
    lines = LAYOUTS["jq"].splitlines()
    with pytest.raises(UserError, match="line 5: the JSON is broken"):
        read("\n".join([*lines[:4], "oops!", *lines[4:]]))


def test_a_line_is_refused_from_one_byte_over_the_limit(tmp_path):
    def read(size):
        line = json.dumps(EVENTS[0]).encode().ljust(size)
        return list(recordings._json_lines(write(tmp_path / "events", b"\n" + line + b"\n")))

    assert read(recordings.MAX_EVENT_BYTES)
    with pytest.raises(UserError, match="over the limit of 8 MiB"):
        read(recordings.MAX_EVENT_BYTES + 1)


def test_revision_create_gives_edits_and_creations():
    created = {
        "meta": {"id": "a", "dt": "2026-08-01T12:00:01Z", "domain": "it.wikipedia.org"},
        "database": "itwiki",
        "page_id": 5,
        "page_title": "Rana",
        "page_namespace": 0,
        "rev_id": 100,
        "rev_len": 11,
        "rev_timestamp": "2026-08-01T12:00:00Z",
        "performer": {"user_text": "192.0.2.7", "user_groups": ["*"], "user_is_bot": False},
    }
    edited = created | {"rev_id": 101, "rev_parent_id": 100, "rev_is_revert": True}
    edited["performer"] = {"user_text": "Alder", "user_id": 3, "user_is_bot": True}
    first, second, tagged = (
        decode(json.dumps(message), Counter())[0]
        for message in (created, edited, edited | {"tags": ["mw-undo"]})
    )
    assert [event.event_kind for event in (first, second, tagged)] == ["create", "edit", "tags"]
    assert (first.user_is_anonymous, first.revision_bytes_diff, first.page_id) == (True, 11, 5)
    assert first.revision_dt.replace(tzinfo=None) == datetime(2026, 8, 1, 12)
    assert (second.user_id, second.user_is_bot, second.revert_evidence) == (3, True, "event")
    assert second.revision_bytes_diff is None
