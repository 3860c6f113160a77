"""An id alone makes no two revisions the same, and no source the same wiki."""

from datetime import datetime
from io import StringIO

import pytest

from resources.errors import UserError
from tests.support.dumps import HIDDEN_TEXT, edit, event, page, revision, tsv
from tests.support.lake import everything_in, shared
from tests.support.logs import item
from wikiedits_assets.ingest.dumps.merging import merge_dumps
from wikiedits_assets.mediawiki.sha1 import sha1_of
from wikiedits_assets.query.status import print_status

OURS = [page(n, revision(n, f"ours {n}"), title=f"Ours {n}") for n in range(1, 32)]
LATER = "2020-02-15T00:00:00Z"
TEXTS = "SELECT page_title, text FROM pages ORDER BY page_id"


def theirs(number, **options):
    saved = revision(number, f"theirs {number}", "2019-05-05T00:00:00Z", **options)
    return page(number, saved, title=f"Theirs {number}")


def test_a_reinstalled_wiki_is_refused_until_it_replaces_the_old(lake):
    before, after = (shared(f"cases/reinstalled-{when}.xml") for when in ("before", "after"))
    lake.load(before, scope="complete", as_of=datetime(2020, 2, 1))
    options = {"scope": "complete", "as_of": datetime(2020, 3, 1)}
    with pytest.raises(UserError, match=r"contradicts 2 of the 2 revisions.*--replace"):
        lake.load(after, **options)
    print_status(lake.house, shown := StringIO())
    assert "teich: its last source was refused" in shown.getvalue()

    lake.load(after, **options, replaces=True)
    assert dict(lake.rows(TEXTS)) == {"Leer": "", "Frosch": "Frösche fressen Fliegen."}
    print_status(lake.house, shown := StringIO())
    assert "refused" not in shown.getvalue()


def test_another_wikis_text_does_not_stay_under_our_titles(lake, load):
    load("0201", *OURS[:2])
    load("0301", *map(theirs, (1, 2, 3)), replaces=True)
    assert lake.column("SELECT text FROM pages ORDER BY 1") == ["theirs 1", "theirs 2", "theirs 3"]
    lake.runner.drop("my_wiki", "2020-03")
    assert lake.rows(TEXTS) == [("Ours_1", None), ("Ours_2", None)]
    load("0201", *OURS[:2])
    assert lake.rows(TEXTS) == [("Ours_1", "ours 1"), ("Ours_2", "ours 2")]


def test_a_part_replaces_only_its_own_pages(lake, load):
    load("0201", *OURS[:2])
    load("0301", theirs(2), scope="partial", replaces=True)
    assert lake.rows(TEXTS) == [("Ours_1", "ours 1"), ("Theirs_2", "theirs 2")]


@pytest.mark.parametrize("differs", ["time", "hash"])
def test_no_text_carries_over_to_a_reused_id(lake, load, caplog, differs):
    load("0201", *OURS[:3])
    sha1, at = sha1_of(b"other") * (differs == "hash"), LATER if differs == "time" else None
    stub = revision(3, at=at, inner=f'<text bytes="5" id="7"/><sha1>{sha1}</sha1>')
    load("0301", *OURS[:2], page(3, stub, title="New"))
    assert lake.rows(TEXTS)[2] == ("New", None)
    assert "as a wiki does that was restored from a backup" in caplog.text


def test_a_page_that_shares_no_revision_is_another(lake, load):
    load("0201", OURS[0], page(2, revision(2, "lost"), revision(3, "lost too", parent=2)))
    new = page(2, revision(4, "new", LATER), revision(5, "newer", LATER, parent=4), title="New")
    load("0210", new, scope="partial")
    merge_dumps(lake.pipeline, "my_wiki", repairs=True)
    for table in ("mediawiki_content_history_v1", "mediawiki_history"):
        assert lake.column(f"SELECT revision_id FROM {table} ORDER BY 1") == [1, 4, 5]


def test_a_hiding_spares_another_revision_with_its_id(lake, load):
    load("0301", *OURS[:2], page(3, revision(3, inner=HIDDEN_TEXT)))
    load("0301", *OURS[:2], page(3, revision(3, "another", LATER)))
    lake.maintain()
    assert lake.column("SELECT text FROM pages WHERE page_id = 3") == ["another"]


def test_another_wikis_history_is_refused(lake, load):
    load("2020-02.my_wiki.all-time.tsv", tsv(edit(1), edit(2)), wiki="my_wiki")
    foreign = tsv(event(1, "2019-01-01 00:00:00"), event(2, "2019-01-01 00:00:00"))
    before = lake.state()
    with pytest.raises(UserError, match="contradicts 2 of the 2 revisions"):
        load("2020-03.my_wiki.all-time.tsv", foreign, wiki="my_wiki")
    assert lake.state() == before


@pytest.mark.parametrize("way", ["replace", "complete", "log", "few"])
def test_removing_over_a_fifth_of_the_pages_needs_a_reason(lake, load, way):
    load("0201", *OURS)
    with pytest.raises(UserError, match="would remove 11 of the 31 pages"):
        load("0301", *OURS[:20])
    if way == "log":
        load("0301", item(1, "delete", "Ours 31", at=LATER))
    options = {"replace": {"replaces": True}, "complete": {"scope": "complete"}}.get(way, {})
    load("0301", *OURS[: 20 + (way == "few")], **options)
    assert lake.value("SELECT count(text) FROM pages") == 20 + (way == "few")


def test_maintain_removes_the_text_of_a_revision_whose_id_is_used_again(lake, load):
    load("0201", *OURS, page(32, revision(32, "lost in the restore")))
    load("0301", *OURS, page(32, revision(32, "written since", LATER)))
    lake.maintain(expire_days=0)
    assert "lost in the restore" not in "".join(everything_in(lake.home))


@pytest.mark.parametrize("name", ["0301", "2020-03.my_wiki.all-time.tsv"])
def test_a_wiki_that_replaces_another_is_the_latest_whatever_its_month(lake, load, name):
    edits = (event(n, "2019-05-05 00:00:00", wiki_db="my_wiki", page_id=n) for n in (1, 2))
    load(name, *([tsv(*edits)] if name.endswith("tsv") else map(theirs, (1, 2))))
    load("0201", *OURS[:2], replaces=True)
    lake.maintain(keep_snapshots=1)
    assert lake.column("SELECT page_title FROM mediawiki_history ORDER BY 1") == [
        "Ours_1",
        "Ours_2",
    ]


def test_after_a_restore_a_current_dump_removes_the_lost_edits(lake, load):
    edits = revision(4, "kept"), revision(5, "lost"), revision(6, "lost too")
    load("0201", *OURS[:3], page(4, *edits))
    now = *OURS[:3], page(4, edits[0]), page(5, revision(5, "new", LATER))
    load("my_wiki-20200301-pages-meta-current.xml", *now)
    merge_dumps(lake.pipeline, "my_wiki", repairs=True)
    assert lake.rows(TEXTS)[3:] == [("Page_4", "kept"), ("Page_5", "new")]
    load("my_wiki-20200301-pages-meta-current.xml", *now, as_of=datetime(2020, 3, 2))
    assert lake.rows(TEXTS)[3:] == [("Page_4", "kept"), ("Page_5", "new")]


def test_taking_back_another_wiki_says_that_our_log_went_with_it(lake, load, caplog):
    load("0201", *OURS[:2])
    load("0201", item(1, "newusers/create", "User:User 1"))
    load("0301", *map(theirs, (1, 2)), replaces=True)
    load("0301", item(1, "newusers/create", "User:Theirs", at="2019-01-01T00:00:00Z"))
    lake.runner.drop("my_wiki", "2020-03")
    assert "Load my_wiki-20200201-pages-logging.xml again" in caplog.text
    load("0201", item(1, "newusers/create", "User:User 1"))
    assert lake.value("SELECT max(user_text) FROM mediawiki_history_latest") == "User 1"
