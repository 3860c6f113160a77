"""What a dump does to the content tables."""

from datetime import datetime, timedelta

import pytest

from resources.errors import UserError
from tests.support.dumps import HIDDEN_TEXT, HIDDEN_USER, page, revision, write, xml
from wikiedits_assets.mediawiki.sha1 import sha1_of
from wikiedits_assets.tables.content_current.table import CONTENT_CURRENT
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.times import utc_now

FIRST = page(1, revision(1, "one"), revision(2, "two", parent=1))
SECOND = page(2, revision(3, "three"))


@pytest.fixture
def load(lake, tmp_path):
    def load(*pages, name="dump.xml", day=None, **options):
        as_of = day and datetime(2020, 2, day)
        lake.load(write(tmp_path / name, xml(*pages)), as_of=as_of, **options)

    return load


def current(lake):
    return dict(lake.rows("SELECT page_title, text FROM pages"))


def revisions(lake):
    return dict(lake.rows("SELECT revision_id, page_id FROM mediawiki_content_history_v1"))


def counts(lake, asset):
    return [lake.metadata(asset)[kind] for kind in ("inserts", "updates", "deletes")]


def test_current_is_the_newest_by_time_wherever_the_page_is_spread(lake, tmp_path):
    newest, imported = revision(5, "2020"), revision(9, "2010", at="2010-01-01T00:00:00Z")
    first = write(tmp_path / "a.xml", xml(page(1, newest), SECOND, page(1, revision(4))))
    lake.load(first, write(tmp_path / "b.xml", xml(page(1, imported))))
    assert current(lake) == {"Page_1": "2020", "Page_2": "three"}
    assert revisions(lake) == {3: 2, 4: 1, 5: 1, 9: 1}


def test_a_newer_dump_inserts_updates_and_deletes_in_one_commit(lake, load):
    load(FIRST, SECOND, page(3, revision(4)))
    assert counts(lake, "content_current") == [3, 0, 0]
    moved = page(
        2, revision(3, "three"), revision(2, "two", parent=1), title="User talk:A b", namespace=3
    )
    load(page(1, revision(1, "one")), moved, page(4, revision(5, "five")), scope="complete")
    assert current(lake) == {"Page_1": "one", "User_talk:A_b": "three", "Page_4": "five"}
    assert revisions(lake) == {1: 1, 2: 2, 3: 2, 5: 4}
    assert (counts(lake, "content_history"), counts(lake, "content_current")) == (
        [1, 2, 1],
        [1, 2, 1],
    )
    for table in (CONTENT_HISTORY, CONTENT_CURRENT):
        assert len(lake.house.open(table).iceberg.snapshots()) == 2


def test_the_same_dump_again_commits_no_files_and_a_new_page_rewrites_none(lake, load):
    load(FIRST, SECOND)
    before = [lake.house.open(table).paths() for table in (CONTENT_HISTORY, CONTENT_CURRENT)]
    load(FIRST, SECOND)
    state = lake.state()
    lake.run("content", "my_wiki")
    assert lake.state() == state
    assert [
        lake.house.open(table).paths() for table in (CONTENT_HISTORY, CONTENT_CURRENT)
    ] == before
    load(FIRST, SECOND, page(3, revision(4)))
    assert set(before[1]) < set(lake.house.open(CONTENT_CURRENT).paths())


def test_lacking_pages_are_never_removed_on_a_guess(lake, load):
    load(FIRST, SECOND, page(3, revision(4)))
    later = page(1, revision(1, "one"), revision(9, "nine"))
    before = lake.state()
    with pytest.raises(UserError, match=r"lacks 2 stored pages.*--complete.*--partial"):
        load(later)
    lake.run("content", "my_wiki")
    assert lake.state() == before
    load(later, scope="partial")
    assert set(revisions(lake)) == {1, 2, 3, 4, 9}
    load(later, scope="complete")
    assert set(revisions(lake)) == {1, 9}


def test_articles_are_a_part_and_a_current_dump_removes_pages_but_no_revisions(lake, load):
    load(FIRST, SECOND, name="my_wiki-20200201-pages-meta-history.xml")
    moved = page(1, revision(7, "seven", parent=2), title="Moved")
    load(moved, name="my_wiki-20200301-pages-articles.xml")
    assert current(lake) == {"Moved": "seven", "Page_2": "three"}
    load(moved, name="my_wiki-20200401-pages-meta-current.xml")
    assert lake.rows(
        "SELECT revision_id, page_title FROM mediawiki_content_history_v1 ORDER BY 1"
    ) == [(1, "Moved"), (2, "Moved"), (7, "Moved")]


def test_a_stub_never_erases_text_and_a_full_dump_fills_it_in(lake, load):
    stub = revision(1, inner=f'<text bytes="3" id="7"/><sha1>{sha1_of(b"one")}</sha1>')
    load(page(1, stub), day=1)
    assert current(lake) == {"Page_1": None}
    load(page(1, revision(1, "one")), day=2)
    assert current(lake) == {"Page_1": "one"}
    load(page(1, stub, title="Moved"), day=3)
    assert current(lake) == {"Moved": "one"}
    load(page(1, revision(1, inner=HIDDEN_TEXT)), day=4)
    assert current(lake) == {"Page_1": None}


def test_hidden_stays_hidden_until_a_newer_dump_restores_it(lake, load, caplog):
    shown = page(1, revision(1, "secret", extra="<comment>rude</comment>"))
    hidden = page(
        1, revision(1, user=HIDDEN_USER, inner=HIDDEN_TEXT, extra='<comment deleted="deleted"/>')
    )
    query = "SELECT text, revision_comment, user_text, user_id, revision_sha1 IS NULL FROM pages"
    load(shown, snapshot="2020-02")
    load(hidden, snapshot="2020-04")
    load(shown, snapshot="2020-03")
    assert lake.rows(query) == [(None, None, None, None, True)]
    assert "is older than the content of my_wiki" in caplog.text
    assert lake.value("SELECT count(*) FROM mediawiki_history WHERE snapshot = '2020-03'") == 1
    lake.rebuild("my_wiki", "2020-02")
    lake.run("content", "my_wiki")
    assert lake.rows(query) == [(None, None, None, None, True)]
    load(shown, snapshot="2020-05")
    assert lake.rows(query) == [("secret", "rude", "User 1", 1, False)]


def test_an_undated_dump_that_may_be_old_needs_as_of(lake, load):
    load(FIRST, SECOND)
    load(FIRST, page(2, revision(3, inner=HIDDEN_TEXT)))
    for pages in ((FIRST, SECOND), (FIRST,)):  # Loaded before; ends before the last stored edit.
        with pytest.raises(UserError, match="--as-of"):
            load(*pages, scope="complete")
    load(FIRST, scope="complete", day=1)
    assert current(lake) == {"Page_1": "two"}


def test_text_unlike_its_hash_only_warns_and_a_wrong_size_does_not(lake, load):
    sha1 = f"<sha1>{sha1_of(b'one')}</sha1>"
    load(
        page(1, revision(1, inner=f'<text bytes="99">one</text>{sha1}')),
        page(2, revision(2, inner=f"<text>other</text>{sha1}")),
    )
    assert lake.check("content_current", "text_matches_hash").description.endswith(": 1")
    assert current(lake) == {"Page_1": "one", "Page_2": "other"}


def test_a_file_that_stops_early_leaves_every_table_as_it_was(lake, load, tmp_path):
    load(FIRST)
    before = lake.state()
    with pytest.raises(UserError, match="cut off"):
        lake.load(write(tmp_path / "cut.xml", xml(FIRST, SECOND)[:-13]), snapshot="2021-01")
    assert lake.state() == before


SHOWN, HIDDEN = page(1, revision(1, "secret")), page(1, revision(1, inner=HIDDEN_TEXT))


def test_a_stub_beside_the_full_dump_does_not_displace_it(lake, tmp_path):
    stub = page(1, revision(1, inner='<text bytes="6" id="7"/>'))
    write(tmp_path / "in/my_wiki-20200201-pages-meta-history.xml", xml(SHOWN))
    write(tmp_path / "in/my_wiki-20200201-stub-meta-history.xml", xml(stub))
    lake.load(tmp_path / "in")
    assert current(lake) == {"Page_1": "secret"}


@pytest.mark.parametrize("together", [True, False])
def test_within_a_month_the_newer_dump_wins_in_every_table(lake, tmp_path, together):
    newer = write(tmp_path / "my_wiki-20200220-pages-meta-history.xml", xml(HIDDEN))
    older = write(tmp_path / "my_wiki-20200201-pages-meta-history.xml", xml(SHOWN, SECOND))
    for paths in [(newer, older)] if together else [(newer,), (older,)]:
        lake.load(*paths)
    assert current(lake) == {"Page_1": None}
    assert lake.column("SELECT revision_deleted_parts FROM mediawiki_history") == [["text"]]


def test_exports_of_one_day_are_told_apart_by_their_time(lake, load):
    load(HIDDEN, name="Ours-20200201170000.xml")
    load(SHOWN, name="Ours-20200201090000.xml")
    assert current(lake) == {"Page_1": None}


def test_a_dump_that_may_predate_an_undated_one_never_unhides_on_a_guess(lake, load, caplog):
    load(HIDDEN)
    load(SHOWN, snapshot="2020-05")
    assert current(lake) == {"Page_1": None}
    assert "They stay hidden, unless --as-of gives a later date" in caplog.text


def test_two_dumps_are_not_taken_for_the_parts_of_one(lake, tmp_path):
    paths = write(tmp_path / "new.xml", xml(HIDDEN)), write(tmp_path / "old.xml", xml(SHOWN))
    with pytest.raises(UserError, match="one at a time"):
        lake.load(*paths)


def test_dates_in_the_future_freeze_nothing(lake, load, tmp_path):
    early_clock = revision(1, at=f"{utc_now() + timedelta(hours=3):%FT%TZ}")
    later = utc_now() + timedelta(hours=20)
    lake.load(write(tmp_path / "a.xml", xml(page(1, early_clock))), as_of=later)
    lake.load(write(tmp_path / "b.xml", xml(page(1, early_clock), SECOND)), as_of=utc_now())
    assert set(current(lake)) == {"Page_1", "Page_2"}
