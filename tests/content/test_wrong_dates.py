"""A dump that was wrongly dated, or dropped, keeps nothing shown and no newer dump out."""

from datetime import datetime

import pytest

from resources.errors import UserError
from tests.support.dumps import HIDDEN_TEXT, HIDDEN_USER, event, page, revision, tsv, write, xml
from tests.support.lake import everything_in
from wikiedits_assets.demo.synthetic_events import SyntheticStream, editor
from wikiedits_assets.ingest import drop
from wikiedits_assets.times import utc_now

NAMED = "<contributor><username>Secret name</username><id>9</id></contributor>"
SHOWN = revision(1, "Secret text", user=NAMED)
HIDDEN = revision(1, user=HIDDEN_USER, inner=HIDDEN_TEXT)
JANUARY, OCTOBER = datetime(2026, 1, 1), datetime(2026, 10, 1)


@pytest.fixture
def dump(tmp_path):
    def dump(month, *pages):
        return write(tmp_path / f"my_wiki-2026{month:02}01-pages-meta-history.xml", xml(*pages))

    return dump


@pytest.fixture
def january(dump):
    return dump(1, page(1, SHOWN, revision(2, "two")), page(2, revision(3, "three")))


@pytest.fixture
def february(dump):
    return dump(2, page(1, HIDDEN, revision(2, "two"), revision(4, "four")))


def pages(lake):
    return lake.rows("SELECT page_id, text FROM pages ORDER BY page_id")


def has_secrets(lake):
    lake.maintain(expire_days=0)
    return any("Secret" in text for text in everything_in(lake.home))


@pytest.mark.parametrize("noticed", ["at once", "after the next dump"])
def test_loading_a_dump_again_corrects_its_date(lake, january, february, noticed, caplog):
    lake.load(january, as_of=OCTOBER)
    if noticed != "at once":
        lake.load(february)
    lake.load(january, as_of=JANUARY)
    assert "Corrected the date" in caplog.text
    assert noticed == "at once" or pages(lake) == [(1, None)]
    lake.load(february)
    assert pages(lake) == [(1, "four")]
    assert not has_secrets(lake)


def test_one_file_as_two_months_is_no_correction(lake, january, february):
    for snapshot in ("2026-01", "2026-03", "2026-01"):
        lake.load(january, snapshot=snapshot)
    lake.load(february)
    assert pages(lake) == [(1, "two"), (2, "three")]


@pytest.mark.parametrize("later", ["nothing", "a part", "an event"])
def test_what_only_a_dropped_dump_showed_is_hidden_again(lake, dump, january, february, later):
    lake.load(january, february, dump(10, page(1, SHOWN, revision(2, "two"))))
    if later == "a part":
        lake.load(dump(11, page(5, revision(5))), scope="partial")
    elif later == "an event":
        lake.replay([SyntheticStream("my_wiki").change(utc_now(), 5, "Frog", editor(1))])
    lake.runner.drop("my_wiki", "2026-10")
    assert not has_secrets(lake)


@pytest.mark.parametrize("slip", ["a dump too many", "a wrong date"])
def test_what_a_remaining_dump_shows_stays_shown(lake, dump, february, slip):
    march = dump(3, page(1, SHOWN))
    lake.load(february)
    if slip == "a wrong date":
        lake.load(march, as_of=OCTOBER)
        lake.load(march)
    else:
        lake.load(march, dump(4, page(1, SHOWN, revision(2))))
        lake.runner.drop("my_wiki", "2026-04")
    lake.maintain()
    assert pages(lake) == [(1, "Secret text")]
    assert lake.column("SELECT event_user_text FROM mediawiki_history_latest") == ["Secret name"]


@pytest.mark.parametrize(("dropped", "names"), [(["04"], ["Ann"]), (["04", "03"], [])])
def test_a_dropped_history_file_counts_no_longer_either(lake, tmp_path, dropped, names):
    named, hidden = {"event_user_text": "Ann"}, {"revision_deleted_parts": "user"}
    for month, cells in (("01", named), ("02", hidden), ("03", named), ("04", named)):
        lake.load(write(tmp_path / f"2026-{month}.nnwiki.all-time.tsv", tsv(event(1, **cells))))
    for month in dropped:
        lake.runner.drop("nnwiki", f"2026-{month}")
    lake.maintain()
    query = "SELECT DISTINCT event_user_text FROM mediawiki_history WHERE event_user_text = 'Ann'"
    assert lake.column(query) == names


def test_every_part_of_the_dump_before_comes_back(lake, tmp_path, dump):
    for n in (1, 2):
        name = f"my_wiki-20260101-pages-meta-history{n}.xml-p{n}p{n}"
        lake.load(write(tmp_path / name, xml(page(n, revision(n)))), scope="partial")
    lake.load(dump(2, page(3, revision(3))))
    lake.runner.drop("my_wiki", "2026-02")
    assert pages(lake) == [(1, None), (2, None)]


def test_dropping_the_dump_that_hid_a_name_does_not_bring_it_back(lake, january, february):
    lake.load(january, february)
    lake.runner.drop("my_wiki", "2026-02")
    query = "SELECT user_text FROM mediawiki_content_history_v1 WHERE revision_id = 1"
    assert lake.column(query) == [None]


@pytest.mark.parametrize("next_run", ["drop", "maintain"])
def test_a_drop_that_is_cut_short_is_finished_by_the_next_run(
    lake, january, february, monkeypatch, next_run
):
    def fail(*_):
        raise UserError("Cut short.")

    lake.load(january, february)
    with monkeypatch.context() as patch:
        patch.setattr(drop, "settle", fail)
        with pytest.raises(UserError, match="Cut short"):
            lake.runner.drop("my_wiki", "2026-02")
    if next_run == "drop":
        lake.runner.drop("my_wiki", "2026-02")
    else:
        lake.maintain()
    assert pages(lake) == [(1, "two"), (2, None)]
