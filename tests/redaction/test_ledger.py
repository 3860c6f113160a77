"""Accounts and log items stay hidden too, and only a source that is certainly later undoes it."""

from datetime import datetime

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
from tests.support.logs import item, move
from wikiedits_assets.demo.synthetic_events import SyntheticStream

NAMED = "<contributor><username>Secret name</username><id>9</id></contributor>"
SHOWN = revision(1, "Secret text", user=NAMED, extra="<comment>Secret comment</comment>")
HIDDEN = revision(1, user=HIDDEN_USER, inner=HIDDEN_TEXT, extra='<comment deleted="deleted"/>')


@pytest.fixture
def load(lake, tmp_path):
    def load(name, *rows, **options):
        if name[0].isdigit():
            lake.load(write(tmp_path / f"{name}.nnwiki.all-time.tsv", tsv(*rows)))
        else:
            lake.load(write(tmp_path / f"{name}.xml", xml(*rows)), **options)

    return load


def leaks(lake):
    lake.maintain(expire_days=0)
    return [text[:500] for text in everything_in(lake.home) if "Secret" in text]


def sign_up(user_id, name):
    return event("", event_entity="user", page_id="", user_id=user_id, user_text=name)


@pytest.mark.parametrize("hiding", [{}, {"as_of": datetime(2020, 3, 1)}], ids=["undated", "dated"])
def test_an_undated_dump_shows_nothing_again(lake, load, hiding):
    load("new", page(1, HIDDEN, revision(2)), **hiding)
    load("pages", page(1, SHOWN, revision(2)))
    assert not leaks(lake)


def test_an_undated_dump_with_an_edit_from_after_the_hiding_does(lake, load):
    load("new", page(1, HIDDEN, revision(2)), as_of=datetime(2020, 3, 1))
    load("pages", page(1, SHOWN, revision(2), revision(3, at="2020-03-02T00:00:00Z")))
    lake.maintain()
    assert lake.column(
        "SELECT user_text FROM mediawiki_content_history_v1 WHERE revision_id = 1"
    ) == ["Secret name"]


@pytest.mark.parametrize("order", [1, -1], ids=["in order", "older last"])
@pytest.mark.parametrize("later", [[], [sign_up(9, "")]], ids=["left out", "blank"])
def test_an_older_history_loses_a_hidden_accounts_name(lake, load, order, later):
    snapshots = {"2026-05": [sign_up(9, "Secret name")], "2026-06": later}
    for snapshot in list(snapshots)[::order]:
        load(snapshot, edit(1), sign_up(1, "Kept"), *snapshots[snapshot])
    assert not leaks(lake)
    assert lake.column("SELECT user_text FROM mediawiki_history WHERE user_id = 1") == ["Kept"] * 2


def test_a_history_that_lacks_most_accounts_hides_none(lake, load, caplog):
    accounts = [sign_up(n, f"User {n}") for n in range(1, 60)]
    load("2026-05", edit(1), *accounts)
    load("2026-06", edit(1), accounts[0])
    lake.maintain()
    assert lake.value("SELECT count(user_text) FROM mediawiki_history") == 60
    assert "cannot have been hidden" in caplog.text


@pytest.mark.parametrize("is_blank", [False, True], ids=["left out", "blank"])
def test_an_older_history_loses_a_suppressed_moves_title_and_reason(lake, load, is_blank):
    moved = event("", "2020-01-01 00:02:00", event_entity="page", event_type="move")
    titles = {"page_title": "Secret_title", "page_title_historical": "Secret_title"}
    first = edit(1, **titles | {"page_title_historical": "Kept"})
    said = {"event_comment": "Secret reason", **titles}
    load("2026-05", first, edit(2, **said), moved | said)
    hidden = edit(2, revision_deleted_parts="comment", page_title="Kept")
    load("2026-06", edit(1, page_title="Kept"), hidden, *[moved] * is_blank)
    assert not leaks(lake)
    then = "SELECT page_title_historical FROM mediawiki_history WHERE snapshot = '2026-05'"
    assert lake.column(f"{then} AND revision_id = 1") == ["Kept"]


def test_a_log_dump_hides_an_item_in_earlier_snapshots_and_older_logs(lake, load):
    shown = item(2, "newusers/create", "User:Secret name", user=NAMED, comment="Secret comment")
    hidden = item(2, "newusers/create", None, user=HIDDEN_USER, comment=None)
    for month, log in (("02", shown), ("03", hidden)):
        load(f"my_wiki-2020{month}01-pages-meta-history", page(1, revision(1)))
        load(f"my_wiki-2020{month}01-pages-logging", log)
    assert not leaks(lake)
    load("log", shown)
    assert not leaks(lake)


@pytest.mark.parametrize(
    ("kind", "title", "params"),
    [
        ("block", "User:Secret name", "2 minutes"),
        ("merge", "Secret page", "Page 1\n20200101000000"),
        ("create", "Secret page", ""),
    ],
)
def test_a_hidden_item_takes_with_it_the_events_that_it_implied(lake, load, kind, title, params):
    for month, subject in (("02", title), ("03", None)):
        load(f"my_wiki-2020{month}01-pages-meta-history", page(1, revision(1)))
        load(f"my_wiki-2020{month}01-pages-logging", item(2, kind, subject, params))
    assert not leaks(lake)


def test_a_sign_up_that_is_dated_before_its_item_is_hidden_with_it(lake, load):
    for month, reason in (("02", "Secret"), ("03", None)):
        load(f"my_wiki-2020{month}01-pages-meta-history", page(1, revision(1)))
        logged = item(2, "newusers/create", "User:User 1", comment=reason)
        load(f"my_wiki-2020{month}01-pages-logging", logged)
    assert not leaks(lake)


def test_a_hidden_edit_no_longer_dates_or_names_an_account(lake, load):
    load("my_wiki-20200201-pages-logging", item(9, "delete", "Spam"))
    edits = SHOWN, revision(2, user=2), revision(3, user=2)
    load("my_wiki-20200201-pages-meta-history", page(1, *edits))
    hidden = HIDDEN, revision(2, user=HIDDEN_USER), edits[2]
    load("my_wiki-20200301-pages-meta-history", page(1, *hidden))
    assert not leaks(lake)
    created = "SELECT user_id, minute(event_timestamp) FROM mediawiki_history WHERE user_id > 0"
    assert lake.rows(created) == [(2, 3)] * 2
    assert lake.maintain()["rows redacted"].count == 0


def test_a_log_from_a_dump_loses_a_suppressed_page(lake, load):
    log = (
        item(1, "create", "Secret draft", comment="Secret"),
        move(2, "Secret draft", "Secret page", "1"),
    )
    load("pages", page(1, revision(1), title="Secret page"), page(3, revision(3)))
    load("log", *log, item(3, "create", "Page 3", comment="Kept"))
    gone = SyntheticStream("my_wiki").change(datetime(2020, 2, 1), 1, "Secret page", {}, "delete")
    del gone["performer"]
    lake.replay([gone | {"revision": {"rev_id": 1}}])
    assert not leaks(lake)
    load("log", *log, item(3, "create", "Page 3", comment="Kept"))
    assert not leaks(lake)
    assert "Kept" in lake.column("SELECT event_comment FROM mediawiki_history")


@pytest.mark.parametrize("hidden", [1, 3])
def test_no_other_row_gives_a_hidden_editor_away(lake, load, hidden):
    def edits(numbers):
        own = {"event_user_id": 9, "event_user_text": "Ann"}
        own["event_user_first_edit_timestamp"] = f"2020-01-01 00:0{numbers[0]}:00.0"
        for count, (previous, number) in enumerate(zip([0, *numbers], numbers, strict=False), 1):
            seconds = 60 * (number - previous) if previous else ""
            counts = {"revision_count": count, "seconds_since_previous_revision": seconds}
            yield edit(number, **own, **{f"event_user_{name}": n for name, n in counts.items()})
        yield sign_up(9, "Ann") | {
            "user_first_edit_timestamp": own["event_user_first_edit_timestamp"]
        }

    load("2026-05", *edits([1, 3, 4, 7]))
    rest = edits([number for number in (1, 3, 4, 7) if number != hidden])
    load("2026-06", edit(hidden, revision_deleted_parts="user"), *rest)
    lake.maintain()
    may, june = (
        lake.dicts(
            f"SELECT COLUMNS('first_edit|revision_count|seconds_since') FROM mediawiki_history "
            f"WHERE snapshot = '{month}' ORDER BY revision_id"
        )
        for month in ("2026-05", "2026-06")
    )
    assert may == june
    assert lake.maintain()["rows redacted"].count == 0


def test_an_account_is_not_hidden_by_a_file_that_is_cut_or_replaced(lake, load):
    names = "SELECT snapshot, count(user_text) FROM mediawiki_history GROUP BY ALL ORDER BY ALL"
    early = [sign_up(number, f"User {number}") for number in (1, 2, 3)]
    late = event("", "2026-02-01 00:00:00", event_entity="user", user_id=4, user_text="Late")
    load("2026-05", *early, late)
    load("2026-06", *early)
    lake.maintain()
    assert lake.rows(names) == [("2026-05", 4), ("2026-06", 3)]
    load("2026-07", *early[:2], late)
    load("2026-07", *early, late)
    lake.maintain()
    assert lake.rows(names) == [("2026-05", 4), ("2026-06", 3), ("2026-07", 4)]


def test_a_hiding_spares_the_log_item_of_another_revision_with_its_id(lake, load):
    others, at = [page(n, revision(n)) for n in (2, 3, 4)], "2020-02-20T00:00:00Z"
    load("my_wiki-20200201-pages-meta-history", *others, page(1, HIDDEN))
    again = revision(1, at=at, user=7, extra="<comment>fine</comment>")
    load("my_wiki-20200301-pages-meta-history", *others, page(1, again, title="New"))
    load("my_wiki-20200301-pages-logging", item(1, "create", "New", user=7, comment="fine", at=at))
    lake.maintain()
    query = "SELECT event_user_text, event_comment FROM mediawiki_history_latest WHERE page_id = 1"
    assert (
        lake.rows(f"{query} AND (event_entity, event_type) != ('page', 'create')")
        == [("User 7", "fine")] * 2
    )
