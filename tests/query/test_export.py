from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest

from resources.errors import UserError
from tests.support.dumps import HIDDEN_USER, edit, page, revision, tsv, write, xml
from tests.support.lake import everything_in
from wikiedits_assets.demo.synthetic_events import SyntheticStream, editor
from wikiedits_assets.query import export as exporting
from wikiedits_assets.query.export import export
from wikiedits_assets.redaction.ledger import Arrival, gather_hidden
from wikiedits_assets.redaction.stores import redact_wiki
from wikiedits_assets.times import utc_now


def test_a_database_has_each_wikis_latest_rows_under_the_lakes_names(two_wikis, tmp_path):
    counts = export(two_wikis.house, two_wikis.session, tmp_path / "it's.duckdb")
    assert {"wmf.edit_hourly_latest", "wmf.edit_details_latest", "wmf_content.pages"} < {*counts}
    assert not {"wmf.edit_hourly", "wmf_content.mediawiki_content_current_v1"} & {*counts}
    assert (counts["wmf.edit_details_latest"], counts["wmf_content.pages"]) == (4, 2)
    with duckdb.connect(tmp_path / "it's.duckdb", read_only=True) as copy:
        for name in counts:
            theirs, ours = copy.sql(f"FROM {name}").fetchall(), two_wikis.rows(f"FROM {name}")
            assert sorted(map(repr, theirs)) == sorted(map(repr, ours)), name
        ((wikis, note),) = copy.sql("SELECT wikis, note FROM about").fetchall()
        assert (wikis, "redactions cannot reach it" in note) == ("my_wiki nnwiki", True)
        described = "SELECT comment FROM duckdb_columns() WHERE table_name = 'edit_hourly_latest'"
        assert all(comment for (comment,) in copy.sql(described).fetchall())


def test_a_folder_has_nothing_of_another_wiki(two_wikis, tmp_path):
    folder = tmp_path.stat().st_ino
    counts = export(two_wikis.house, two_wikis.session, tmp_path, ["nnwiki"])
    assert tmp_path.stat().st_ino == folder
    assert len(list(tmp_path.iterdir())) == len(counts) + 1
    assert pq.read_table(tmp_path / "edit_hourly_latest.parquet")["edit_count"].to_pylist() == [1]
    assert not [text for text in everything_in(tmp_path) if "my_wiki" in text or "Pond" in text]


def test_a_mistake_or_a_failure_leaves_nothing(two_wikis, tmp_path, monkeypatch):
    mine = write(tmp_path / "mine.duckdb", "mine")
    for path, options, message in (
        (mine, {}, "exists"),
        (tmp_path, {}, "exists"),
        (tmp_path / "nnwiki.duckdb", {}, "all 2 wikis.*--wiki nnwiki"),
        (tmp_path / "pages.csv", {}, "--output"),
        (Path("s3://bucket/new"), {}, "local"),
        (tmp_path / "wmf.duckdb", {}, "schema wmf"),
        (tmp_path / "new", {"wikis": ["nowiki"]}, "no wiki called"),
        (tmp_path / "new", {"names": ["edit_hourly"]}, "Choose from .*edit_hourly_latest"),
    ):
        with pytest.raises(UserError, match=message):
            export(two_wikis.house, two_wikis.session, path, **options)
    monkeypatch.setattr(exporting, "utc_now", lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        export(two_wikis.house, two_wikis.session, tmp_path / "new", names=["pages"])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_file_that_appears_meanwhile_stays(two_wikis, tmp_path, monkeypatch):
    path = tmp_path / "new.duckdb"
    monkeypatch.setattr(exporting, "_describe", lambda *_: write(path, "theirs"))
    with pytest.raises(UserError, match="meanwhile"):
        export(two_wikis.house, two_wikis.session, path, names=["pages"])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["theirs"]


@pytest.mark.deployment
def test_it_waits_for_what_is_hidden_to_leave_every_table(lake, tmp_path):
    named = edit(1, wiki_db="my_wiki", event_user_text="Secret", event_user_id=1)
    lake.load(write(tmp_path / "2026-06.my_wiki.all-time.tsv", tsv(named)))
    hidden = revision(1, user=HIDDEN_USER)
    lake.load(write(tmp_path / "my_wiki-20260801.xml", xml(page(1, hidden))))
    for names in (["edit_details_latest"], ["editor_month_latest"]):
        with pytest.raises(UserError, match="Run wikiedits maintain first"):
            export(lake.house, lake.session, tmp_path / "out", names=names)
        redact_wiki(lake.house, lake.session, "my_wiki")  # It leaves the derived tables stale.
    lake.maintain()
    export(lake.house, lake.session, tmp_path / "out")
    assert not [text for text in everything_in(tmp_path / "out") if "Secret" in text]


@pytest.mark.deployment
def test_live_counts_wait_for_a_hidden_editors_groups_to_leave_them(lake, tmp_path):
    house, sql, user = lake.house, lake.session, editor(1) | {"groups": ["steward"]}
    lake.replay([SyntheticStream().change(utc_now(), 1, "News", user)])
    assert lake.value("SELECT user_groups FROM edit_hourly_now") == ["steward"]
    number = lake.value("SELECT revision_id FROM edit_events")
    hidden = f"SELECT 'revision' AS entity, 'user' AS part, {number} AS revision_id"
    gather_hidden(house, sql, "madewiki", Arrival.now({}, sql.relation(hidden)))
    for _ in ("before the events are redacted", "after"):
        with pytest.raises(UserError, match="Run wikiedits maintain first"):
            export(house, sql, tmp_path / "out", names=["edit_hourly_now"])
        redact_wiki(house, sql, "madewiki")
    lake.maintain()
    export(house, sql, tmp_path / "out")
    assert not [text for text in everything_in(tmp_path / "out") if "steward" in text]
