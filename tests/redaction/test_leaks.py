"""What a wiki has hidden ends up in no file, whichever source said so."""

from datetime import datetime, timedelta

import pytest

from tests.support.dumps import (
    HIDDEN_TEXT,
    HIDDEN_USER,
    edit,
    event,
    page,
    revision,
    tsv,
    write,
    xml,
)
from tests.support.lake import everything_in
from tests.support.logs import item
from wikiedits_assets.demo.synthetic_events import SyntheticStream
from wikiedits_assets.times import utc_now

SAID = {"event_user_text": "Secret name", "event_comment": "Secret comment"}
HIDDEN = {"revision_deleted_parts": "comment,user"}
YESTERDAY = utc_now().replace(microsecond=0) - timedelta(days=1)


@pytest.fixture
def load(lake, tmp_path):
    def load(snapshot, span, *events):
        lake.load(write(tmp_path / f"{snapshot}.nnwiki.{span}.tsv", tsv(*events)))

    return load


def leaks(lake):
    lake.maintain(expire_days=0)
    return [text[:500] for text in everything_in(lake.home) if "Secret" in text]


def hiding(revision_id, at, is_visible=False):
    parts = dict.fromkeys(["text", "user", "comment"], is_visible)
    meta = {"dt": f"{at:%FT%TZ}"}
    return {"database": "nnwiki", "rev_id": revision_id, "visibility": parts, "meta": meta}


def test_a_pages_creation_event_loses_its_first_revisions_name_and_comment(lake, load):
    creation = event("", "2019-12-31 23:59:59", event_entity="page", **SAID)
    other = event("", event_entity="page", page_id=2, event_user_text="Kept")
    load("2026-05", "all-time", creation, other, event(1, revision_parent_id=0, **SAID))
    load("2026-06", "all-time", creation, other, event(1, revision_parent_id=0, **HIDDEN))
    assert not leaks(lake)
    names = "SELECT event_user_text FROM mediawiki_history WHERE event_user_text IS NOT NULL"
    assert lake.column(names) == ["Kept", "Kept"]


def test_a_move_that_is_logged_late_loses_its_revisions_name_and_comment(lake, load):
    move = {"event_entity": "page", "event_type": "move"}
    moves = event("", "2020-01-01 00:00:01", **move, **SAID)
    later = event("", "2020-01-01 00:00:03", **move, event_user_text="Kept")
    null = {"revision_parent_id": 1, "revision_minor_edit": "true", "revision_text_bytes_diff": 0}
    its_own = event(3, "2020-01-01 00:00:03", **null, event_comment="moved [[B]] to [[C]]")
    load("2026-05", "all-time", event(2, **null, **SAID), moves, its_own, later)
    load("2026-06", "all-time", event(2, **null, **HIDDEN))
    assert not leaks(lake)
    names = "SELECT event_user_text FROM mediawiki_history WHERE event_user_text IS NOT NULL"
    assert lake.column(names) == ["Kept"]


def test_a_log_loses_what_the_revisions_that_came_with_it_hide(lake, tmp_path):
    hidden = revision(2, extra='<comment deleted="deleted"/>')
    moved = item(2, "move", "A", {"4::target": "B", "associated_rev_id": 2}, comment="Secret")
    pages = write(tmp_path / "pages.xml", xml(page(1, revision(1), hidden, title="B")))
    lake.load(pages, write(tmp_path / "log.xml", xml(moved)))
    assert not any("Secret" in text for text in everything_in(lake.home))


def test_every_snapshot_is_consulted_though_it_holds_only_some_years(lake, load):
    later = event(2, "2026-02-01 00:00:00", event_user_text="Kept")
    load("2026-05", "all-time", event(1, **SAID), later)
    load("2026-06", "2020", event(1, **HIDDEN))
    load("2026-07", "2026", later)
    assert not leaks(lake)


def test_an_older_dump_shows_nothing_even_after_the_newer_one_is_dropped(lake, load):
    load("2026-06", "all-time", event(1, **HIDDEN))
    lake.runner.drop("nnwiki", "2026-06")
    load("2026-05", "all-time", event(1, **SAID))
    assert not any("Secret" in text for text in everything_in(lake.home))


def test_what_the_wiki_shows_again_is_kept(lake, load):
    load("2026-05", "all-time", event(1, **HIDDEN), event(2, **HIDDEN))
    load("2026-06", "all-time", event(1, **SAID), event(2, **SAID))
    lake.replay([hiding(2, YESTERDAY), hiding(2, YESTERDAY + timedelta(hours=1), True)])
    lake.maintain(expire_days=0)
    assert (
        lake.column("SELECT event_comment FROM mediawiki_history_latest") == ["Secret comment"] * 2
    )


def test_a_hiding_in_the_stream_reaches_the_text_and_the_history_from_xml(lake, tmp_path):
    user = "<contributor><username>Secret name</username><id>7</id></contributor>"
    rude = revision(1, "Secret text", user=user, extra="<comment>Secret comment</comment>")
    dump = xml(page(1, rude), page(2, revision(2, "Kept")), database="nnwiki")
    lake.load(write(tmp_path / "dump.xml", dump))
    lake.replay([hiding(1, YESTERDAY)])
    assert not leaks(lake)
    lake.rebuild("nnwiki", "2020-01")
    lake.run("content", "nnwiki")
    lake.load(tmp_path / "dump.xml", as_of=datetime(2020, 6, 1))
    assert not leaks(lake)
    visible = "SELECT text, user_is_visible FROM pages ORDER BY page_id"
    assert lake.rows(visible) == [(None, False), ("Kept", True)]


def test_no_event_gives_a_hidden_edits_time_as_its_editors_first(lake):
    stream, times = SyntheticStream("nnwiki"), [YESTERDAY + timedelta(minutes=n) for n in range(5)]
    ann = {"user_text": "Ann", "user_id": 7, "first_edit_dt": f"{times[0]:%FT%TZ}"}
    bob = {"user_text": "Bob", "user_id": 8, "first_edit_dt": f"{times[1]:%FT%TZ}"}
    first = stream.change(times[0], 1, "Frog", ann)
    lake.replay(
        [first, stream.change(times[1], 2, "Toad", bob), stream.change(times[2], 3, "Newt", ann)]
    )
    lake.replay([hiding(first["revision"]["rev_id"], times[3]) | {"rev_timestamp": first["dt"]}])
    lake.replay([stream.change(times[4], 3, "Newt", ann)])
    query = "SELECT user_text, user_first_edit_dt FROM edit_events WHERE event_kind = 'edit'"
    assert lake.rows(f"{query} ORDER BY event_dt") == [
        (None, None),
        ("Bob", times[1]),
        ("Ann", None),
        ("Ann", None),
    ]


def test_an_undated_dump_that_hides_reaches_older_snapshots(lake, tmp_path):
    shown = revision(1, "Secret text", extra="<comment>Secret comment</comment>")
    hidden = revision(1, user=HIDDEN_USER, inner=HIDDEN_TEXT, extra='<comment deleted="deleted"/>')
    lake.load(write(tmp_path / "a.xml", xml(page(1, shown))), snapshot="2020-03")
    lake.load(write(tmp_path / "b.xml", xml(page(1, hidden))))
    assert not leaks(lake)


def test_a_suppressed_page_leaves_no_title_name_or_comment(lake, load, tmp_path):
    kept = event(2, page_id=2, page_title="Kept")
    load("2026-06", "all-time", edit(1, page_title="Secret_page", **SAID), kept)
    dump = xml(page(1, revision(1, "Secret text"), title="Secret page"), database="nnwiki", host="")
    lake.load(write(tmp_path / "nnwiki-20260701-pages-meta-history.xml", dump))
    stream = SyntheticStream("nnwiki")
    lake.replay(
        stream.change(
            YESTERDAY + timedelta(minutes=n), 1, "Secret page", {"user_text": f"Secret {n}"}
        )
        for n in range(8)
    )
    assert lake.column("SELECT DISTINCT title FROM trending_snapshot") == ["Secret_page"]
    suppression = stream.change(YESTERDAY + timedelta(minutes=9), 1, "Secret page", {}, "delete")
    del suppression["performer"], suppression["prior_state"]
    lake.replay([suppression | {"revision": {"rev_id": 9}}])
    assert not leaks(lake)
    assert lake.column("SELECT page_title FROM mediawiki_history ORDER BY page_id") == [
        None,
        "Kept",
    ]


def test_an_ordinary_deletion_hides_nothing(lake, load):
    load("2026-06", "all-time", event(1, page_title="Spam", event_user_text="Spammer"))
    deletion = SyntheticStream("nnwiki").change(
        YESTERDAY, 1, "Spam", {"user_text": "Admin"}, "delete"
    )
    deletion["revision"]["is_editor_visible"] = False
    lake.replay([deletion])
    lake.maintain(expire_days=0)
    assert lake.rows("SELECT page_title, event_user_text FROM mediawiki_history") == [
        ("Spam", "Spammer")
    ]
