"""A Wikimedia wiki: events from EventStreams on loopback, text from a real MediaWiki's API."""

import random
import time
from datetime import datetime, timedelta

from resources import event_stream
from tests.support.dumps import event, tsv, write
from tests.support.lake import eventually
from tests.support.mediawiki import PAGES_AS_MEDIAWIKI_HAS_THEM, Client
from wikiedits_assets.defs.assets.content import Sources
from wikiedits_assets.demo.synthetic_events import SyntheticStream, editor
from wikiedits_assets.ingest.live import stream as stream_source
from wikiedits_assets.tables.edit_hourly_live.coverage import missing_spans
from wikiedits_assets.times import utc_now


def as_wikimedias(path):
    return write(
        path, path.read_bytes().replace(b"<base>http://127.0.0.1", b"<base>http://nn.wikipedia.org")
    )


def test_shuffled_and_repeated_events_give_the_wikis_own_pages(
    stream, wiki, lake, tmp_path, monkeypatch
):
    monkeypatch.setenv("WIKIEDITS_FOLLOW", "nnwiki")
    monkeypatch.setenv("WIKIEDITS_API_URL", wiki.api)
    monkeypatch.setattr(event_stream, "SILENT_SECONDS", 4)
    monkeypatch.setattr(stream_source, "RECONNECTS_FOR_SECONDS", 0)
    monkeypatch.setattr(stream_source, "WARM_UP", timedelta(0))
    monkeypatch.setattr("wikiedits_assets.ingest.live.content.MAX_LAG_SECONDS", 0)
    admin, made, events = (
        Client(wiki.api, "Admin"),
        SyntheticStream("nnwiki", "nn.wikipedia.org"),
        [],
    )

    def told(kind, title, page_id=None, revision_id=None, prior=None):
        query = f"SELECT page_id, page_latest FROM page WHERE CAST(page_title AS TEXT) = '{title}'"
        page_id, latest = (page_id, None) if page_id else wiki.select(query)[0]
        message = made.change(utc_now() + timedelta(seconds=30), page_id, title, editor(1), kind)
        message["revision"] = message["revision"] | {"rev_id": revision_id or latest}
        message["prior_state"] = {"page": {"page_title": prior}} if prior else {}
        events.append(message)
        return page_id

    def refresh():
        lake.run("follow")
        lake.run("content", "nnwiki", content_history=Sources(live=True))

    admin.edit("Alpha", "in the dump")
    admin.edit("Doomed", "in the dump")
    old_dump, dump_time = as_wikimedias(wiki.dump(tmp_path / "old.xml")), utc_now()
    lake.load(old_dump, wiki="nnwiki", as_of=dump_time)
    time.sleep(1.1)
    admin.edit("Between", "after the dump and before the stream")
    time.sleep(1.1)
    secret = admin.edit("Beta", "a secret", summary="new")
    told("create", "Beta")
    admin.edit("Beta", "second")
    told("edit", "Beta")
    admin.move("Alpha", "Gamma")
    told("move", "Gamma", prior="Alpha")
    admin.hide(secret, hide="content")
    told("visibility_change", "Beta", revision_id=secret)
    for title in ("Beta", "Doomed"):
        page_id = told("edit", title)
        admin.act("delete", title=title)
        told("delete", title, page_id)
    admin.act("undelete", title="Beta")
    told("undelete", "Beta")
    late = wiki.select("SELECT max(rev_id) + 1 FROM revision")[0][0]
    told("edit", "Gamma", revision_id=late)  # As when the API's database lags.

    dice = random.Random(1)
    for _ in range(2):
        stream.publish(*dice.sample(events, len(events) * 2 // 3), topic=dice.random() < 0.5)
        refresh()
    stream.publish(*dice.sample(events, len(events)))
    # These runs are short, and one may end before it has caught up.
    eventually(lambda: not missing_spans(lake.house).get("nnwiki") or not lake.run("follow"))
    refresh()
    assert lake.rows(PAGES_AS_MEDIAWIKI_HAS_THEM) == wiki.pages()
    assert admin.edit("Gamma", "now it is there") == late
    lake.run("content", "nnwiki", content_history=Sources(live=True))
    assert lake.rows(PAGES_AS_MEDIAWIKI_HAS_THEM) == wiki.pages()
    assert "a secret" not in str(lake.rows("FROM mediawiki_content_history_v1"))

    # A later dump that is older than the events undoes nothing, and a newer one repairs.
    lake.load(old_dump, wiki="nnwiki", as_of=dump_time + timedelta(seconds=1), scope="complete")
    assert lake.rows(PAGES_AS_MEDIAWIKI_HAS_THEM) == wiki.pages()
    admin.act("delete", title="Between")
    lake.load(
        as_wikimedias(wiki.dump(tmp_path / "new.xml")),
        wiki="nnwiki",
        as_of=utc_now(),
        scope="complete",
    )
    assert lake.rows(PAGES_AS_MEDIAWIKI_HAS_THEM) == wiki.pages()


def test_live_counts_start_where_the_snapshot_ends(lake, tmp_path):
    made, start = SyntheticStream("nnwiki", "nn.wikipedia.org"), datetime(2026, 8, 1)

    def change(minutes, page_id=1, kind="edit", text=None, user=1):
        return made.change(
            start + timedelta(minutes=minutes), page_id, "A", editor(user), kind, text
        )

    def counts(columns):
        query = f"SELECT ts[9:13], {columns}, sum(edit_count) FROM edit_hourly_now"
        return lake.rows(f"{query} GROUP BY ALL ORDER BY ALL")

    def load(snapshot, *messages):
        events = (event(m["revision"]["rev_id"], m["dt"][:-1].replace("T", " ")) for m in messages)
        lake.load(write(tmp_path / f"{snapshot}.nnwiki.all-time.tsv", tsv(*events)))

    july, spilled, vandalism, other = (
        change(-10, text="sound"),
        change(5, 2),
        change(10, user=4),
        change(70, 3),
    )
    load("2026-07", july, spilled)
    tagged = {
        "database": "nnwiki",
        "rev_id": other["revision"]["rev_id"],
        "tags": ["mobile web edit"],
        "meta": other["meta"] | {"id": "t"},
    }
    lake.replay([spilled, vandalism, other, tagged])
    assert counts("snapshot, platform, user_groups") == [
        ("01 00", "2026-07", "Other", [], 1),
        ("01 00", "live", "Other", [], 1),
        ("01 01", "live", "Mobile web", [], 1),
        ("31 23", "2026-07", "Other", [], 1),
    ]
    assert list(map(str, missing_spans(lake.house)["nnwiki"])) == [
        "2026-08-01 00:00 to 2026-08-01 00:05"
    ]
    assert not lake.check("edit_hourly_live", "no_missing_spans").passed

    revert = change(130, text="sound")
    lake.replay([revert, change(135, 3, "delete")])
    assert [row for row in counts("is_reverted, is_deleted") if row[1] is not None] == [
        ("01 00", True, False, 1),
        ("01 01", False, True, 1),
        ("01 02", False, False, 1),
    ]
    load("2026-08", july, spilled, vandalism, other, revert)
    assert lake.value("SELECT sum(edit_count) FROM edit_hourly_now") == 5
