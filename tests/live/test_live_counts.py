"""edit_hourly_live, amended batch by batch, against a count of all the events."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import count
from random import Random

import pytest

from tests.support import dumps
from wikiedits_assets.ingest.building.derived import build_live_counts
from wikiedits_assets.ingest.live.events import store_events
from wikiedits_assets.lakehouse.audit import write_audit_publish
from wikiedits_assets.lakehouse.streaming import compacted
from wikiedits_assets.mediawiki.events.event import Event
from wikiedits_assets.redaction import stores
from wikiedits_assets.redaction.ledger import Arrival, gather_hidden
from wikiedits_assets.tables.edit_events.batch import EventBatch
from wikiedits_assets.tables.edit_events.following import events_checkpoint
from wikiedits_assets.tables.edit_events.table import EDIT_EVENTS
from wikiedits_assets.tables.edit_hourly_live import counts
from wikiedits_assets.tables.edit_hourly_live.cube import Cube
from wikiedits_assets.tables.edit_hourly_live.table import EDIT_HOURLY_LIVE

START = datetime(2026, 8, 1, tzinfo=UTC)
KINDS = {"edit": 60, "move": 3, "delete": 5, "undelete": 3, "tags": 12, "visibility": 3}


def random_events(dice):
    """Few pages, texts and sizes, so that events often change the rows of earlier ones."""
    for number in count(1):
        (kind,), page = dice.choices(list(KINDS), list(KINDS.values())), dice.randrange(1, 25)
        minutes = 2 * number - dice.choice([0, 0, 0, 201])  # Some come late.
        time = START + timedelta(minutes=minutes, microseconds=number)
        event = Event(str(number), time, kind, "madewiki", revision_id=number)
        if kind in ("tags", "visibility"):
            event.revision_id = dice.randrange(number)
            event.revision_tags = dice.choice([[], ["mobile web edit"], ["mw-reverted"]])
        else:
            # Later deletions may lack their page's id, as polled ones do.
            has_id = page > 4 if kind in ("edit", "move") else number < 190 or dice.random() < 0.6
            event.page_id, event.page_title = page if has_id else None, f"Page_{page}"
            event.page_title += "_moved" * (kind == "move")
        if kind == "visibility" or (kind == "delete" and dice.random() < 0.2):
            shown = [kind == "visibility" and dice.random() < 0.5 for _ in range(3)]
            event.text_is_visible, event.comment_is_visible, event.user_is_visible = shown
        if kind in ("edit", "move"):
            event.revision_dt = time.replace(minute=time.minute // 6 * 6, microsecond=0)
            event.revision_parent_id = dice.randrange(number)
            event.page_namespace_id, event.page_is_redirect = 0, dice.random() < 0.1
            event.revision_sha1 = dice.choice("abcdef")
            event.revision_parent_sha1 = dice.choice([None, None, *"abc"])
            event.revision_bytes_diff = dice.choice([None, None, 0, 1, -1])
            event.user_text, event.user_is_anonymous = "Editor", dice.random() < 0.2
        yield event


def add(lake, events):
    batch = EventBatch(events)
    batch.covered = {"madewiki": batch.span()}
    store_events(lake.house, lake.session, batch)


def assert_refresh_equals_a_recount(lake):
    build_live_counts(lake.pipeline)
    sql, columns = lake.session, ", ".join(EDIT_HOURLY_LIVE.schema.names)
    (cube,) = Cube.of(lake.house, sql, events_checkpoint(lake.house).wikis)
    recount = cube.count(cube.history(cube.events(lake.house.open(EDIT_EVENTS)).rows))
    expected = sql.rows(f"SELECT {columns} FROM $recount", recount=recount)
    assert Counter(map(repr, lake.rows("FROM edit_hourly_live"))) == Counter(map(repr, expected))


@pytest.fixture
def amended(monkeypatch):
    """Lists whether each attempt to amend succeeded. No batch is too large for one."""
    monkeypatch.setattr(counts, "MAX_NEW_SHARE", 1)
    amended, amend = [], counts._amend
    monkeypatch.setattr(
        counts, "_amend", lambda *given: amended.append(amend(*given)) or amended[-1]
    )
    return amended


def test_amending_equals_a_recount(lake, amended, monkeypatch):
    monkeypatch.setattr(counts, "MAX_SMALL_FILES", 3)
    events = random_events(dice := Random(1))
    for size in [150, *dice.choices([2, 15], k=8)]:
        add(lake, [next(events) for _ in range(size)])
        assert_refresh_equals_a_recount(lake)
    assert amended == [True] * 8
    assert lake.house.open(EDIT_HOURLY_LIVE).iceberg.scan().to_arrow().num_rows == len(
        lake.rows("FROM edit_hourly_live")
    )


def test_amending_on_top_of_a_tsv_snapshot_equals_a_recount(lake, amended, tmp_path):
    events = random_events(Random(2))
    batches = [[next(events) for _ in range(size)] for size in (150, 15, 2, 15)]
    # Wikimedia's snapshot runs into the next month, so it has the first events' edits too.
    shared = [e for e in batches[0][:60] if e.event_kind == "edit"]
    rows = [dumps.event(1000, "2026-07-01 00:00:00", wiki_db="madewiki")]
    rows += [
        dumps.event(e.revision_id, f"{e.revision_dt:%F %T}", wiki_db="madewiki") for e in shared
    ]
    lake.load(dumps.write(tmp_path / "2026-07.madewiki.all-time.tsv", dumps.tsv(*rows)))
    for batch in batches:
        add(lake, batch)
        assert_refresh_equals_a_recount(lake)
    assert amended == [True] * 3
    edits = {
        e.revision_id
        for batch in batches
        for e in batch
        if e.revision_dt and e.revision_dt >= START
    }
    assert (
        lake.value("SELECT sum(edit_count) FROM edit_hourly_now")
        == len(edits | {e.revision_id for e in shared}) + 1
    )


def test_events_that_change_with_no_new_event_are_counted_anew(lake, monkeypatch):
    monkeypatch.setattr(counts, "MAX_NEW_SHARE", 1)
    house, sql, events = lake.house, lake.session, random_events(Random(1))
    edits = (event for event in events if event.event_kind == "edit")
    tags = (event for event in events if event.event_kind == "tags")
    for batch in ([next(edits) for _ in range(60)], [next(tags)]):
        add(lake, batch)
        assert_refresh_equals_a_recount(lake)

    oldest = {"madewiki": datetime(2026, 8, 1, 1)}
    write_audit_publish(lambda: compacted(house, sql, EDIT_EVENTS, oldest), lambda _: ())
    assert_refresh_equals_a_recount(lake)
    oldest["madewiki"] += timedelta(hours=1)
    write_audit_publish(lambda: compacted(house, sql, EDIT_EVENTS, oldest), lambda _: ())
    add(lake, [last := next(edits)])
    assert_refresh_equals_a_recount(lake)

    # As when a dump shows that an editor is hidden.
    hidden = f"SELECT 'revision' AS entity, 'user' AS part, {last.revision_id} AS revision_id"
    gather_hidden(house, sql, "madewiki", Arrival.now({}, sql.relation(hidden)))
    assert stores.redact_wiki(house, sql, "madewiki") == 1
    assert_refresh_equals_a_recount(lake)
