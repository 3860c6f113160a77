from datetime import datetime, timedelta
from pathlib import Path

import dagster as dg
import pytest

from resources.errors import UserError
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
from wikiedits_assets.defs import old_runs as runs
from wikiedits_assets.demo.synthetic_events import SyntheticStream, editor
from wikiedits_assets.inputs.discovery import LoadOptions
from wikiedits_assets.lakehouse.scratch import scratch_folder
from wikiedits_assets.maintenance import tables
from wikiedits_assets.tables.content_current.table import CONTENT_CURRENT
from wikiedits_assets.tables.history.table import HISTORY
from wikiedits_assets.times import utc_now


def nnwiki(*pages):
    return xml(*pages, database="nnwiki", host="nn.wikipedia.org")


def files(home):
    return {path: path.stat().st_size for path in home.glob("warehouse/**/*.*")}


def test_overwritten_partitions_free_their_disk_only_after_the_expiry(lake, tmp_path):
    for number in range(3):
        lake.load(
            own := write(lake.home / "downloads/2026-07.nnwiki.all-time.tsv", tsv(event(number)))
        )
    contents, before = lake.contents(), files(lake.home)
    assert not any(step.count for step in lake.maintain().values())
    planned = lake.maintain(expire_days=0, dry_run=True)
    assert files(lake.home) == before
    assert lake.maintain(expire_days=0) == planned
    gone = {path: size for path, size in before.items() if not path.exists()}
    assert sum(step.freed_bytes for step in planned.values()) == sum(gone.values()) > 0
    assert len(list(lake.home.glob("warehouse/wmf/mediawiki_history/**/*.parquet"))) == 1
    assert (lake.contents(), own.exists()) == (contents, True)
    assert lake.house.open(HISTORY).iceberg.scan().to_arrow()["revision_id"].to_pylist() == [2]


def test_hidden_and_deleted_text_is_left_in_no_file(site, lake):
    rude = revision(1, "hidden-text", extra="<comment>hidden-comment</comment>", user=777)
    hidden = revision(1, user=HIDDEN_USER, inner=HIDDEN_TEXT, extra='<comment deleted="deleted"/>')
    shown = edit(1, event_comment="hidden-comment", event_user_text="User 777", event_user_id=777)
    site.add_history("nnwiki", "2026-06", "all-time", tsv(shown, edit(2, event_comment="kept")))
    parts = {
        "p1p2": nnwiki(page(1, rude, revision(2, "kept")), page(2, revision(3, "deleted-text")))
    }
    site.add_export("nnwiki", "2026-07-01", parts)
    lake.runner.build(["nnwiki"], content="history")
    site.add_history("nnwiki", "2026-07", "all-time", tsv(edit(1), edit(2)))
    site.add_export("nnwiki", "2026-08-01", {"p1p2": nnwiki(page(1, hidden, revision(2, "kept")))})
    lake.runner.build(["nnwiki"])

    told = SyntheticStream("nnwiki").change(
        datetime(2026, 8, 2), 1, "Page 1", {"user_text": "User 777"}
    )
    told["revision"] |= {"rev_id": 1, "rev_dt": "2020-01-01T00:01:00Z", "comment": "hidden-comment"}
    lake.replay([told])

    secrets = ("hidden-text", "hidden-comment", "User 777", "deleted-text")
    assert all(any(secret in text for text in everything_in(lake.home)) for secret in secrets)
    lake.maintain(expire_days=0)
    assert not [secret for text in everything_in(lake.home) for secret in secrets if secret in text]
    assert lake.rows(
        "SELECT event_comment, event_user_id, revision_deleted_parts FROM mediawiki_history "
        "WHERE snapshot = '2026-06' ORDER BY revision_id"
    ) == [(None, None, ["text", "comment", "user"]), ("kept", None, [])]
    downloads = len(site.downloads)
    lake.runner.build(["nnwiki"])
    assert (len(site.downloads), lake.column("SELECT text FROM pages")) == (downloads, ["kept"])


def test_the_newest_download_stays_until_it_shows_what_has_been_hidden(site, lake):
    site.add_history("nnwiki", "2026-07", "all-time", tsv(edit(1, event_comment="rude")))
    site.add_export("nnwiki", "2026-08-01", {"p1p2": nnwiki(page(1, revision(1)))})
    lake.runner.build(["nnwiki"], content="history")
    lake.maintain()
    assert [path.name for path in lake.home.rglob("*.bz2")] == ["2026-07.nnwiki.all-time.tsv.bz2"]
    offered, site.files, before = site.files, {}, lake.house.open(HISTORY).paths()
    lake.rebuild("nnwiki", "2026-07")
    assert lake.house.open(HISTORY).paths() != before

    site.files = offered
    hiding = {"database": "nnwiki", "rev_id": 1, "visibility": {"comment": False}}
    lake.replay([hiding | {"meta": {"dt": "2026-08-02T00:00:00Z"}}])
    lake.maintain(expire_days=0)
    assert not any("rude" in text for text in everything_in(lake.home))
    lake.rebuild("nnwiki", "2026-07")
    assert lake.column("SELECT event_comment FROM mediawiki_history") == [None]


def test_a_file_whose_staged_text_was_cleared_loads_whole_again(lake, tmp_path):
    first = write(tmp_path / "a.xml", xml(page(1, revision(1, "one"))))
    lake.load(first, snapshot="2020-02")
    lake.load(
        write(tmp_path / "b.xml", xml(page(2, revision(2)))), snapshot="2020-03", scope="complete"
    )
    lake.maintain(expire_days=0)
    lake.load(first, snapshot="2020-04", scope="complete")
    assert lake.column("SELECT text FROM pages") == ["one"]


def test_a_step_that_fails_does_not_keep_the_others_from_freeing_disk(lake, tmp_path, monkeypatch):
    def fail(context):
        raise UserError("The disk is full.")

    for number in range(2):
        lake.load(write(tmp_path / "2026-07.nnwiki.all-time.tsv", tsv(event(number))))
    monkeypatch.setattr(tables, "redact_tables", fail)
    with pytest.raises(UserError, match="is full"):
        lake.maintain(expire_days=0)
    assert len(list(lake.home.glob("warehouse/wmf/mediawiki_history/**/*.parquet"))) == 1


def test_monthly_snapshots_go_only_on_request_and_never_the_latest_whole_one(lake, tmp_path):
    kept = event(revision_is_deleted_by_page_deletion="false")
    spans = {"2026-04": "all-time", "2026-05": "all-time", "2026-06": "2020", "2026-07": "2020"}
    lake.load(*(write(tmp_path / f"{s}.nnwiki.{span}.tsv", tsv(kept)) for s, span in spans.items()))
    lake.maintain(keep_snapshots=1)
    for table in ("mediawiki_history", "edit_hourly", "wikistats_monthly"):
        assert lake.column(f"SELECT DISTINCT snapshot FROM {table} ORDER BY 1") == [
            "2026-05",
            "2026-07",
        ]
    assert len(lake.house.open(HISTORY).checkpoints()) == 2


def test_small_files_are_joined_and_a_running_writers_files_are_left(lake, tmp_path, monkeypatch):
    for number in range(1, 4):
        dump = write(tmp_path / "dump.xml", xml(page(number, revision(number, parent=99))))
        lake.runner.load([dump], LoadOptions(scope="partial", as_of=datetime(2020, 2, number)))
    contents, instance = lake.contents(), lake.runner.instance
    instance.add_run(dg.DagsterRun("content", "writing", status=dg.DagsterRunStatus.STARTED))
    resumed = write(lake.home / "downloads/dump.xml.bz2.part", "...")
    write(resumed.with_suffix(".version"), "1")
    with scratch_folder(lake.home, "writing"):
        uncommitted = write(
            Path(lake.house.open(CONTENT_CURRENT).paths()[0].location).with_name("new.parquet"),
            "...",
        )
        lake.maintain(expire_days=0)
        assert (uncommitted.exists(), resumed.exists()) == (True, True)
    monkeypatch.setattr(runs, "RUNS_KEPT", timedelta(0))
    assert lake.maintain(expire_days=0)["Dagster runs purged"].count
    assert lake.metadata("content_history")["dagster/partition_row_count"] == 3
    assert (uncommitted.exists(), resumed.exists()) == (False, False)
    check = dg.AssetCheckKey(dg.AssetKey("content_history"), "unique_key")
    assert len(instance.event_log_storage.get_asset_check_execution_history(check, limit=9)) == 1
    assert (len(lake.house.open(CONTENT_CURRENT).paths()), lake.contents()) == (1, contents)


def test_events_of_a_wiki_that_is_no_longer_followed_expire(lake):
    stream, days = SyntheticStream(), lake.house.settings.event_retention_days
    for age, title in ((days + 2, "Old news"), (days - 2, "Recent news")):
        start = utc_now().replace(microsecond=0) - timedelta(days=age)
        lake.replay(
            stream.change(start + timedelta(minutes=n), age, title, editor(n)) for n in range(8)
        )
    assert len(lake.column("SELECT DISTINCT title FROM trending_snapshot")) == 2
    lake.maintain(expire_days=0)
    assert lake.column("SELECT DISTINCT page_title FROM edit_events") == ["Recent_news"]
    assert lake.column("SELECT sum(edit_count) FROM edit_hourly_live") == [8]
    assert not any("Old_news" in text for text in everything_in(lake.home))
