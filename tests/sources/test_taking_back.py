"""Dropping a source removes only what no other gave."""

from datetime import datetime
from io import StringIO

import pytest

from resources.errors import UserError
from tests.support.dumps import edit, event, page, revision, tsv
from tests.support.logs import item
from wikiedits_assets.inputs.staged.revisions import XML_REVISIONS
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.query.status import print_sources
from wikiedits_assets.tables.history.table import HISTORY

PAGES = [page(n, revision(n, f"text {n}")) for n in range(1, 101)]
FEBRUARY = datetime(2020, 2, 1)
TEXTS = "SELECT page_title, text FROM pages ORDER BY page_id"


def history(*numbers):
    return tsv(*(edit(n, wiki_db="my_wiki", page_id=n) for n in numbers))


def sign_ups(numbers, year=2020):
    return [
        item(n, "newusers/create", f"User:U{n}", user=n, at=f"{year}-01-01T00:{n:02}:00Z")
        for n in numbers
    ]


def test_text_outlasts_the_snapshot_that_brought_it(lake, load):
    load("0201", *PAGES)
    for month in ("02", "03"):
        load(f"2020-{month}.my_wiki.all-time.tsv", history(1, 2))
    lake.maintain(keep_snapshots=1)
    export = page(1, revision(1, "text 1"), revision(200, "new"), title="Moved")
    load("export.xml", export, snapshot="2020-04", scope="partial")
    lake.runner.drop("my_wiki", "2020-04")
    assert lake.rows(TEXTS) == [(f"Page_{n}", f"text {n}") for n in range(1, 101)]
    assert lake.column("SELECT DISTINCT snapshot FROM mediawiki_history") == ["2020-03"]


def test_a_dump_that_is_no_longer_staged_still_counts(lake, load):
    load("0201", *PAGES[:2])
    load("0301", *PAGES[:3])
    lake.maintain(keep_snapshots=1)
    assert lake.house.open(XML_REVISIONS).partitions() == [("my_wiki", "2020-03")]
    lake.runner.drop("my_wiki", source=2)
    assert lake.rows(TEXTS) == [("Page_1", "text 1"), ("Page_2", "text 2")]


def test_the_second_dump_of_a_month_is_taken_back_alone(lake, load, caplog):
    load("0201", *PAGES[:2])
    load("0210", PAGES[0], PAGES[2])
    planned = {step.what: step.count for step in lake.runner.drop("my_wiki", yes=False, source=2)}
    assert (
        planned["rows of wmf_content.mediawiki_content_history_v1 that no other source gave"] == 1
    )
    lake.runner.drop("my_wiki", source=2)
    assert lake.rows(TEXTS) == [("Page_1", "text 1"), ("Page_2", None)]
    assert lake.column("SELECT revision_id FROM mediawiki_history ORDER BY 1") == [1, 2]
    print_sources(lake.house, listed := StringIO(), "my_wiki")
    assert ["20200201" in listed.getvalue(), "20200210" in listed.getvalue()] == [True, False]
    with pytest.raises(UserError, match="has no source 7"):
        lake.runner.drop("my_wiki", source=7)

    # It is no longer the newest, and yet loading it again mends the text.
    load("export.xml", PAGES[3], snapshot="2020-03", scope="partial")
    load("0201", *PAGES[:2])
    assert "already loaded" not in caplog.text
    assert lake.column("SELECT text FROM pages ORDER BY 1") == ["text 1", "text 2", "text 4"]
    load("0201", *PAGES[:2])
    assert "already loaded" in caplog.text


def test_loading_a_file_again_puts_it_after_another_of_its_date(lake, load):
    for name, pages in (("right", PAGES[:2]), ("wrong", PAGES[:1]), ("right", PAGES[:2])):
        load(f"{name}.xml", *pages, snapshot="2020-02", as_of=FEBRUARY, scope="complete")
    assert lake.column("SELECT text FROM pages ORDER BY 1") == ["text 1", "text 2"]


def test_one_file_of_a_history_is_taken_back(lake, load):
    load("2021-07.my_wiki.2020.tsv", history(1))
    load("2021-07.my_wiki.2021.tsv", tsv(event(2, "2021-01-01 00:00:00", wiki_db="my_wiki")))
    lake.runner.drop("my_wiki", source=2)
    assert lake.value("SELECT sum(edit_count) FROM edit_hourly") == 1
    lake.runner.drop("my_wiki", source=1)
    assert not any(lake.contents().values())


def test_another_wikis_log_is_refused_or_taken_back(lake, load):
    users = "SELECT user_text FROM mediawiki_history WHERE event_entity = 'user' ORDER BY user_id"
    ours, theirs = sign_ups(range(1, 11)), sign_ups(range(1, 9), year=2019)
    load("0201", PAGES[0])
    load("0201", *ours)
    right = lake.column(users)
    assert len(right) == 10
    with pytest.raises(UserError, match="contradicts 8 of the 8 log items"):
        load("theirs.xml", *theirs)
    load("apart.xml", *sign_ups(range(20, 23)))
    assert len(lake.column(users)) == 13
    lake.runner.drop("my_wiki", source=3)
    assert lake.column(users) == right

    load("theirs.xml", *theirs, replaces=True)
    assert len(lake.column(users)) == 8
    load("0201", *ours, replaces=True)
    assert lake.column(users) == right


def test_a_new_log_item_leaves_earlier_snapshots_as_they_were(lake, load):
    load("0201", PAGES[0])
    load("0201", *sign_ups([1]))
    load("0301", PAGES[0])
    earlier = lake.house.open(HISTORY).paths(("my_wiki", "2020-02"))
    load("0301", *sign_ups([1, 2]))
    assert lake.house.open(HISTORY).paths(("my_wiki", "2020-02")) == earlier
    counts = "SELECT count(user_id) FROM mediawiki_history GROUP BY snapshot ORDER BY snapshot"
    assert lake.column(counts) == [1, 2]


def test_a_conflict_while_staging_loses_no_file(lake, load, monkeypatch):
    load("0201", PAGES[0])
    commit, rivals = Draft.commit, []

    def after_a_rival(draft):
        if draft.stored.table == XML_REVISIONS and not rivals:
            rivals.append(rival := Draft(lake.house.open(XML_REVISIONS), draft.partition))
            rival.checkpoint += " "
            commit(rival)
        commit(draft)

    monkeypatch.setattr(Draft, "commit", after_a_rival)
    load("0210", *PAGES[:2])
    assert (len(rivals), lake.column("SELECT text FROM pages ORDER BY 1")) == (
        1,
        ["text 1", "text 2"],
    )
