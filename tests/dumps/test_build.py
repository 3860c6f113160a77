import bz2
import gzip
import hashlib
import json
import shutil
from datetime import datetime, timedelta

import dagster as dg
import pytest

from resources.dump_site import DumpSite
from resources.errors import UserError
from resources.settings import load_settings
from tests.support.dumps import event, page, revision, tsv, xml
from tests.support.lake import open_test_lake, real, start
from wikiedits_assets.defs.sensors.new_snapshots import new_snapshots
from wikiedits_assets.inputs.site.checksum_lists import parse_dumpstatus
from wikiedits_assets.inputs.site.history import SiteHistory
from wikiedits_assets.tables.history.checkpoint import history_checkpoints
from wikiedits_assets.times import utc_now


def add_years(site, snapshot, years=(2024, 2025, 2026), wiki="nnwiki"):
    return [
        site.add_history(
            wiki,
            snapshot,
            year,
            tsv(
                event(year, f"{year}-02-01 00:00:00", wiki_db=wiki),
                event(year + 100, f"{year}-06-01 00:00:00", wiki_db=wiki),
            ),
        )
        for year in years
    ]


def edits(lake):
    return dict(lake.rows("SELECT snapshot, sum(edit_count) FROM edit_hourly GROUP BY 1"))


def nnwiki(*pages):
    return xml(*pages, database="nnwiki", host="nn.wikipedia.org")


def sensor_requests(lake):
    resources = {"lake": lake.house, "dump_site": DumpSite(lake.house.settings)}
    with dg.build_sensor_context(instance=lake.runner.instance, resources=resources) as context:
        requests = new_snapshots(context).run_requests or ()
    configs = [request.run_config["ops"]["build_wikis"]["config"] for request in requests]
    return [f"{config['snapshot']}|{config['wikis'][0]}" for config in configs]


def test_the_newest_snapshot_is_built_and_a_second_build_downloads_nothing(site, lake):
    add_years(site, "2026-06")
    add_years(site, "2026-07")
    lake.runner.build(["nnwiki"])
    lake.runner.build(["nnwiki"])
    assert edits(lake) == {"2026-07": 6}
    assert len(site.downloads) == 3
    assert lake.runner.instance.get_dynamic_partitions("wikiedits_snapshots") == [
        "2026-06|nnwiki",
        "2026-07|nnwiki",
    ]


def test_a_copied_lake_knows_what_it_has_downloaded(site, lake, tmp_path):
    add_years(site, "2026-07")
    lake.runner.build(["nnwiki"])
    shutil.copytree(lake.home, tmp_path / "copy")
    with open_test_lake(tmp_path / "copy", lake.runner.instance) as copy:
        assert sensor_requests(copy) == []
        assert copy.maintain(expire_days=0)["downloaded files"].count == 0


def test_from_keeps_later_events_and_later_snapshots_reuse_it(site, lake):
    add_years(site, "2026-06")
    lake.runner.build(["nnwiki"], from_month="2025-06")
    assert sensor_requests(lake) == []
    add_years(site, "2026-07")
    assert sensor_requests(lake) == ["2026-07|nnwiki"]
    lake.runner.build(["nnwiki"])
    assert edits(lake) == {"2026-06": 3, "2026-07": 3}
    assert not any("2024" in name for name, _ in site.downloads)
    assert [checkpoint.is_whole for checkpoint in history_checkpoints(lake.house).values()] == [
        False,
        False,
    ]
    lake.runner.build(["nnwiki"], from_month="2001-01")
    with pytest.raises(UserError, match="ends before --from"):
        lake.runner.build(["nnwiki"], from_month="2026-08")
    assert edits(lake)["2026-07"] == 6


ALL = (2022, 2023, 2024, 2025, 2026)


@pytest.mark.parametrize(
    ("june", "july", "from_month", "while_fresh", "once_copied"),
    [
        pytest.param(ALL, ALL, None, None, None, id="whole"),
        pytest.param(ALL, ALL[:-1], None, "2026-01", "2026-01", id="end lacking"),
        pytest.param(ALL, ALL[1:], None, "2022-01", "2022-01", id="start lacking"),
        pytest.param(ALL, (2022, 2026), None, "2023-01", "2023-01", id="middle lacking"),
        pytest.param(ALL, ALL[1:], "2024-01", None, None, id="lacking before --from"),
        pytest.param((), (2022, 2026), None, "2023-01", None, id="gap in the only snapshot"),
        pytest.param((), (2022, 2025, 2026), "2025-03", None, None, id="gap before --from"),
        pytest.param((2022, 2026), (2022, 2026), None, None, None, id="gap in both"),
        pytest.param((2022, 2026), (2022, 2024, 2026), None, None, None, id="import into a gap"),
        pytest.param(ALL[:2], ALL[:2], None, "2024-01", None, id="closed wiki"),
    ],
)
def test_a_listing_is_whole_unless_a_file_may_be_yet_to_come(
    site, tmp_path, june, july, from_month, while_fresh, once_copied
):
    add_years(site, "2026-06", june)
    add_years(site, "2026-07", july)
    site.copied["2026-06"] = utc_now() - timedelta(days=30)
    for hours, lacking in ((23, while_fresh), (31, once_copied)):
        site.copied["2026-07"] = utc_now() - timedelta(hours=hours)
        history = SiteHistory(DumpSite(load_settings(tmp_path)), "nnwiki", from_month)
        assert history.whole_snapshots() == ["2026-06"] * bool(june) + ["2026-07"] * (not lacking)
        if lacking:
            with pytest.raises(UserError, match=f"still being copied.*{lacking}"):
                history.choose("2026-07")


def test_a_closed_wiki_is_built_whole(site, lake):
    add_years(site, "2026-07", (2020, 2022))
    site.copied["2026-07"] = datetime(2026, 8, 8)
    with pytest.raises(UserError, match="ends before --from"):
        lake.runner.build(["nnwiki"], from_month="2025-01")
    lake.runner.build(["nnwiki"])
    assert edits(lake) == {"2026-07": 4}
    assert [held.is_whole for held in history_checkpoints(lake.house).values()] == [True]


@pytest.mark.parametrize(
    ("wikis", "snapshot", "message"),
    [
        (["nnwiki", "nowiki"], None, "no history of a wiki called nowiki"),
        (["nnwiki"], "2020-01", "does not have snapshot 2020-01 of nnwiki. It keeps only 2026-07"),
        (["nnwiki"], "July", "is not a month"),
    ],
)
def test_what_the_site_lacks_is_named_before_anything_is_built(
    site, lake, wikis, snapshot, message
):
    add_years(site, "2026-07")
    with pytest.raises(UserError, match=message):
        lake.runner.build(wikis, snapshot)
    assert (site.downloads, lake.runner.instance.get_dynamic_partitions("wikiedits_wikis")) == (
        [],
        [],
    )


def test_a_damaged_download_changes_nothing_and_is_fetched_again(site, lake):
    path = add_years(site, "2026-07")[1]
    sound = site.files[path]
    site.files[path] = sound[:-30] + bytes(30)
    with pytest.raises(UserError, match="cut off or corrupt"):
        lake.runner.build(["nnwiki"])
    assert edits(lake) == {}
    site.files[path] = sound
    lake.runner.build(["nnwiki"])
    assert edits(lake) == {"2026-07": 6}


def test_free_disk_is_checked_first(site, lake, monkeypatch):
    add_years(site, "2026-07")
    nearly_full = shutil.disk_usage(lake.home)._replace(free=100)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: nearly_full)
    with pytest.raises(UserError, match=r"needs about .* of disk"):
        lake.runner.build(["nnwiki"])
    assert site.downloads == []


def test_only_snapshots_that_exist_or_can_be_built_are_partitions(site, lake):
    add_years(site, "2026-06")
    add_years(site, "2026-07")
    add_years(site, "2026-07", wiki="sewiki")
    lake.runner.build(["nnwiki", "sewiki"])
    keys = lake.runner.instance.get_dynamic_partitions
    assert keys("wikiedits_snapshots") == ["2026-06|nnwiki", "2026-07|nnwiki", "2026-07|sewiki"]
    assert keys("wikiedits_wikis") == []
    with pytest.raises(UserError, match=r"not been built for nnwiki 2026-06\. Select history too"):
        lake.materialize(["wikistats_monthly"], "2026-06|nnwiki")
    lake.materialize(["history"], "2026-06|nnwiki")
    with pytest.raises(UserError, match="Select edit_hourly too"):
        lake.materialize(["wikistats_monthly"], "2026-06|nnwiki")
    lake.materialize(["edit_hourly", "wikistats_monthly"], "2026-06|nnwiki")
    assert edits(lake) == {"2026-06": 6, "2026-07": 12}


@pytest.mark.deployment
def test_parallel_builds_share_the_connection_cap_and_both_land(site, tmp_path):
    site.seconds_per_file = 1
    for wiki in ("nnwiki", "sewiki"):
        add_years(site, "2026-07", range(2021, 2027), wiki)
    builds = [start(tmp_path / "lake", "build", wiki) for wiki in ("nnwiki", "sewiki")]
    errors = [build.communicate()[1] for build in builds]
    assert [build.returncode for build in builds] == [0, 0], errors
    assert site.most_connections == 3
    with open_test_lake(tmp_path / "lake") as lake:
        query = "SELECT project, sum(edit_count) FROM edit_hourly_latest GROUP BY 1 ORDER BY 1"
        assert lake.rows(query) == [("nn.wikipedia", 12), ("se.wikipedia", 12)]


def test_content_comes_from_the_newest_finished_export(site, lake, caplog):
    add_years(site, "2026-07")
    parts = {
        "p1r1r1": nnwiki(page(1, revision(1, "old"))),
        "p1r2r2": nnwiki(page(1, revision(2, "new", parent=1))),
        "p5p9": nnwiki(page(5, revision(3, "five"))),
    }
    site.add_export("nnwiki", "2026-07-01", parts)
    site.add_export("nnwiki", "2026-08-01", {"p1p1": parts["p1r2r2"]}, finished=False)
    lake.runner.build(["nnwiki"], content="history")
    assert lake.column("SELECT text FROM pages ORDER BY page_id") == ["new", "five"]
    assert edits(lake) == {"2026-07": 6}
    assert "downloading 6 files" in caplog.text
    assert sensor_requests(lake) == []

    site.add_export("nnwiki", "2026-08-01", {"p1p1": parts["p1r2r2"]})
    assert sensor_requests(lake) == ["2026-07|nnwiki"]
    lake.runner.build(["nnwiki"])
    assert lake.column("SELECT text FROM pages") == ["new"]


def add_legacy_run(site, date, status="done", **texts):
    """Each keyword is a job, with the text of page 1 or None for a file that answers 404."""
    jobs = {}
    for job, text in texts.items():
        kind = {"metacurrentdump": "meta-current", "articlesdump": "articles"}[job]
        name = f"nnwiki-{date}-pages-{kind}.xml.bz2"
        pages = [page(1, revision(int(date), text or "", at="2026-06-30T00:00:00Z", parent=1))]
        pages += [page(2, revision(2, "talk", parent=1))] * (kind != "articles")
        packed = bz2.compress(nnwiki(*pages))
        site.files |= {f"/nnwiki/{date}/{name}": packed} if text else {}
        listed = {name: {"size": len(packed), "sha1": hashlib.sha1(packed).hexdigest()}}
        jobs[job] = {"status": status, "files": listed}
    site.files[f"/nnwiki/{date}/dumpstatus.json"] = json.dumps({"jobs": jobs}).encode()


def test_with_no_export_a_legacy_dump_gives_the_text_and_later_articles_update_it(site, lake):
    add_years(site, "2026-07")
    add_legacy_run(site, "20260701", metacurrentdump="whole", articlesdump="same run")
    add_legacy_run(site, "20260901", "in-progress", metacurrentdump="unfinished")
    lake.runner.build(["nnwiki"], content="current")
    assert lake.column("SELECT text FROM pages ORDER BY page_id") == ["whole", "talk"]
    assert sensor_requests(lake) == []
    add_legacy_run(site, "20260801", metacurrentdump=None, articlesdump="newer")
    assert sensor_requests(lake) == ["2026-07|nnwiki"]
    lake.runner.build(["nnwiki"])
    assert lake.column("SELECT text FROM pages ORDER BY page_id") == ["newer", "talk"]
    assert sensor_requests(lake) == []


def test_history_is_built_with_no_xml_and_articles_are_taken_when_they_come(site, lake, caplog):
    add_years(site, "2026-06")
    add_legacy_run(site, "20260701", metacurrentdump=None)
    lake.runner.build(["nnwiki"], content="current")
    assert edits(lake) == {"2026-06": 6}
    assert "nnwiki gets history but no new text" in caplog.text
    assert sensor_requests(lake) == []
    add_years(site, "2026-07")
    assert sensor_requests(lake) == ["2026-07|nnwiki"]
    add_legacy_run(site, "20260801", metacurrentdump=None, articlesdump="article")
    lake.runner.build(["nnwiki"])
    assert lake.column("SELECT text FROM pages") == ["article"]
    assert "a part of the wiki" in caplog.text


@pytest.mark.parametrize(
    ("damage", "message"), [("missing", "lacks .*p2p2"), ("wrong", "checksum")]
)
def test_a_broken_export_is_refused_and_nothing_changes(site, lake, damage, message):
    add_years(site, "2026-07")
    parts = {f"p{n}p{n}": nnwiki(page(n, revision(n))) for n in (1, 2)}
    first, second = site.add_export("nnwiki", "2026-08-01", parts)
    del site.files[second]
    if damage == "wrong":
        site.files[second] = site.files[first]
    before = lake.state()
    with pytest.raises(UserError, match=message):
        lake.runner.build(["nnwiki"], content="history")
    assert lake.state() == before


def test_a_real_dump_status_is_read():
    text = gzip.decompress(real("reference/dumpstatus-wikidatawiki.json.gz").read_bytes()).decode()
    files = parse_dumpstatus(text, "the sample")["metacurrentdump"]
    assert {(file.algorithm, len(file.digest), file.size > 0) for file in files} == {
        ("sha1", 40, True)
    }
