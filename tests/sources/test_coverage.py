"""A source speaks only for what it covers, and the edits of deleted pages stay."""

from datetime import datetime

import pytest

from tests.support.dumps import event, page, revision, tsv
from tests.support.lake import everything_in
from tests.support.logs import item, move
from wikiedits_assets.demo.synthetic_events import SyntheticStream
from wikiedits_assets.tables.coverage import Coverage
from wikiedits_assets.tables.history.table import HISTORY

KEPT = page(1, revision(1))
SPAM = page(2, revision(2, "buy", user=9, extra="<comment>buy</comment>"), title="Spam")
DELETED = """SELECT page_title, page_title_historical, event_user_text, event_comment,
    revision_text_bytes_diff, page_is_deleted, day(revision_deleted_by_page_deletion_timestamp)
    FROM mediawiki_history_latest WHERE revision_is_deleted_by_page_deletion"""


def monthly(last):
    """One account's edits, on the first of each month from 2025-01 on."""
    times = [f"{2025 + n // 12}-{n % 12 + 1:02}-01 00:00:00" for n in range(last)]
    user = {"event_user_id": 1, "event_user_text": "Ann"}
    return tsv(*(event(n, at, **user) for n, at in enumerate(times, 1)))


def latest(lake):
    return lake.value("SELECT DISTINCT snapshot FROM mediawiki_history_latest")


def test_a_history_that_stops_long_before_its_month_is_a_part(lake, load, caplog):
    load("2026-05.nnwiki.all-time.tsv", monthly(17))
    assert "counts as a part" not in caplog.text
    load("2026-06.nnwiki.all-time.tsv", monthly(10))
    assert "end on 2025-10-01" in caplog.text
    assert latest(lake) == "2026-05"
    assert Coverage.stored_in(lake.house.open(HISTORY))["nnwiki", "2026-06"].complete_until == (
        datetime(2025, 10, 1)
    )
    load("2026-06.nnwiki.all-time.tsv", monthly(10), scope="complete")  # It was closed.
    assert latest(lake) == "2026-06"


def test_a_wiki_that_is_often_silent_is_whole(lake, load, caplog):
    times = ("2023-01-01", "2024-06-01", "2025-03-01", "2025-09-01", "2025-10-01")
    events = (event(n, f"{day} 00:00:00") for n, day in enumerate(times, 1))
    load("2026-06.nnwiki.all-time.tsv", tsv(*events))
    assert "counts as a part" not in caplog.text


def test_sign_ups_after_the_logs_end_are_unknown(lake, load):
    times = [f"2020-{month:02}-05T00:00:00Z" for month in (1, 2, 4, 6)]
    load("0701", page(1, *(revision(n, at=at) for n, at in enumerate(times, 1))))
    load("0220", item(1, "newusers/create", "User:User 1"))
    query = (
        "SELECT new_users FROM wikistats_monthly WHERE editor_type = 'all' AND page_type = 'all'"
    )
    assert lake.column(f"{query} ORDER BY month") == [1, 0, None, None]


@pytest.mark.parametrize("told_by", ["a log", "an earlier log", "an event"])
def test_a_publicly_deleted_page_keeps_its_edits(lake, load, told_by):
    log = move(8, "Spam", "Junk", "1"), item(9, "delete", "Junk", at="2020-02-09T00:00:00Z")
    load("0201", KEPT, SPAM)
    if told_by == "an earlier log":
        load("0301", *log)
    load("0301", KEPT)
    if told_by == "a log":
        assert lake.rows(DELETED) == []
        load("0301", *log)
    elif told_by == "an event":
        admin = {"user_text": "Admin"}
        lake.replay(
            [SyntheticStream("my_wiki").change(datetime(2020, 2, 9), 2, "Spam", admin, "delete")]
        )
    lake.maintain(keep_snapshots=1, expire_days=0)
    load("0401", KEPT)
    assert lake.rows(DELETED) == [("Spam", "Spam", "User 9", None, 3, True, 9)]
    assert lake.rows(
        "SELECT is_deleted, sum(edit_count) FROM edit_hourly_latest GROUP BY 1 ORDER BY 1"
    ) == [
        (False, 1),
        (True, 1),
    ]
    assert not any("buy" in text for text in everything_in(lake.home / "warehouse"))

    load("0501", KEPT, SPAM)  # Restored.
    assert lake.rows(DELETED) == []


def test_a_page_that_went_with_no_word_leaves_with_the_old_snapshots(lake, load):
    load("0201", KEPT, SPAM)
    load("0301", KEPT)
    lake.maintain(keep_snapshots=1, expire_days=0)
    assert not any("Spam" in text for text in everything_in(lake.home))


def test_a_log_joins_the_latest_whole_snapshot_and_outlives_it(lake, load):
    names = "SELECT snapshot, user_text FROM mediawiki_history_latest WHERE user_text IS NOT NULL"
    load("0201", KEPT)
    load("0301", KEPT)
    load("export.xml", page(1, revision(5, at="2020-04-02T00:00:00Z")), scope="partial")
    load("0301", item(1, "newusers/create", "User:User 1"))
    assert lake.rows(names) == [("2020-03", "User 1")]
    lake.runner.drop("my_wiki", "2020-03")
    assert lake.rows(names) == [("2020-02", "User 1")]


def test_only_its_own_deletion_in_a_kept_log_makes_a_page_publicly_deleted(lake, load):
    load("0201", KEPT, SPAM)
    load("0301", KEPT)
    deletion = item(9, "delete", "Spam", at="2020-02-09T00:00:00Z")
    load("0301", deletion)
    assert len(lake.rows(DELETED)) == 1
    lake.runner.drop("my_wiki", source=3)
    assert not lake.rows(DELETED)
    load("0301", item(8, "create", "Spam", at="2020-02-08T00:00:00Z"), deletion)
    assert not lake.rows(DELETED)
