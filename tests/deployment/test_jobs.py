"""The Launchpad's jobs and the sensors, without a daemon."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import dagster as dg
import pytest
import yaml
from filelock import FileLock

from resources.settings import load_settings
from tests.support.dumps import event, page, revision, tsv, write, xml
from tests.support.lake import eventually
from tests.support.sensors import catch_up, launch, scheduled, tick
from wikiedits_assets.defs import old_runs
from wikiedits_assets.defs.assets.specs import as_markdown
from wikiedits_assets.defs.runs import LAKE_TAG
from wikiedits_assets.defs.sensors.housekeeping import show_the_lake
from wikiedits_assets.defs.sensors.new_snapshots import new_snapshots
from wikiedits_assets.defs.sensors.schedules import hourly_content
from wikiedits_assets.inputs.discovery import LoadOptions
from wikiedits_assets.tables.history.tsv.staged import STAGED_HISTORY


def test_a_launchpad_job_is_one_run_whose_errors_name_its_fields(lake, tmp_path, caplog):
    assert "paths is empty" in launch(lake, "load_files", "load_paths", paths=[])
    dump = write(tmp_path / "a.xml", xml(page(1, revision(1)), page(2, revision(2))))
    assert launch(lake, "load_files", "load_paths", paths=[str(dump)]) is None
    write(dump, xml(page(1, revision(1), revision(3))))
    cause = launch(lake, "load_files", "load_paths", paths=[str(dump)])
    assert ("scope: complete" in cause, "--" in cause) == (True, False)
    assert [run.job_name for run in lake.runner.instance.get_runs()] == ["load_files"] * 3
    assert ("scope: " in caplog.text, "--complete" in caplog.text) == (True, False)
    assert "wiki is empty" in launch(lake, "drop", "drop_data")


def test_each_launchpad_field_can_be_typed_as_yaml(lake):
    fields = [
        name
        for job in lake.definitions.resolve_all_job_defs()
        for step in job.graph.iterate_op_defs()
        for name in getattr(step.config_schema.config_type, "fields", ())
    ]
    assert "confirm" in fields
    assert [yaml.safe_load(name) for name in fields] == fields


def test_following_is_a_job(lake, monkeypatch):
    monkeypatch.delenv("WIKIEDITS_FOLLOW")
    launch(lake, "follow_wiki", "change_followed", wiki="nnwiki")
    launch(lake, "follow_wiki", "change_followed", wiki="enwiki", stop=True)
    assert load_settings(lake.home).follow == ("nnwiki",)


def test_a_command_waits_while_two_large_runs_go_on(lake, tmp_path, caplog):
    dump = write(tmp_path / "2026-07.nnwiki.all-time.tsv", tsv(event()))
    others = [FileLock(lake.home / f"locks/large-run-{slot}.lock").acquire() for slot in range(2)]
    with ThreadPoolExecutor(1) as thread, others[0]:
        with others[1]:
            loading = thread.submit(lake.runner.load, [dump], LoadOptions())
            eventually(lambda: "Waiting for one of 2 large runs" in caplog.text, 60)
            assert "Building" not in caplog.text
        loading.result()


def test_dagster_is_brought_into_line_with_the_lake(lake, tmp_path):
    instance = lake.runner.instance
    instance.add_dynamic_partitions("wikiedits_snapshots", ["2026-07|nnwiki", "2020-01|gone"])
    lake.load(*(write(tmp_path / f"2026-0{m}.nnwiki.all-time.tsv", tsv(event())) for m in (6, 7)))
    tick(lake, show_the_lake)
    keys = ["2026-06|nnwiki", "2026-07|nnwiki"]
    assert instance.get_dynamic_partitions("wikiedits_snapshots") == keys
    assert instance.get_materialized_partitions(dg.AssetKey("edit_hourly")) == set(keys)
    lake.maintain(keep_snapshots=1)
    assert instance.get_dynamic_partitions("wikiedits_snapshots") == keys[1:]
    assert instance.get_materialized_partitions(dg.AssetKey("edit_hourly")) == set(keys[1:])


def test_a_dropped_wiki_leaves_no_rows_or_failed_checks_on_an_assets_page(lake, tmp_path):
    kept = write(tmp_path / "2026-07.nnwiki.all-time.tsv", tsv(event()))
    repeats = write(tmp_path / "2026-07.sewiki.all-time.tsv", tsv(*[event(wiki_db="sewiki")] * 2))
    lake.runner.load([kept, repeats], LoadOptions())
    assert not lake.check("history", "unique_revision_ids").passed
    lake.runner.drop("sewiki")
    assert lake.check("history", "unique_revision_ids").passed
    assert lake.metadata("history")["dagster/partition_row_count"] == 1


def test_another_projects_runs_and_partitions_are_left_alone(lake, monkeypatch):
    instance = lake.runner.instance
    instance.add_dynamic_partitions("wiki", ["theirs"])
    theirs = dg.materialize([dg.asset(name="sales")(lambda: 1)], instance=instance)
    ours = launch(lake, "drop", "drop_data") and instance.get_runs(limit=1)[0]
    monkeypatch.setattr(old_runs, "RUNS_KEPT", timedelta(0))
    lake.maintain()
    tick(lake, show_the_lake)
    assert (instance.has_run(theirs.run_id), instance.has_run(ours.run_id)) == (True, False)
    assert instance.fetch_materializations(dg.AssetKey("sales"), limit=1).records
    assert instance.get_dynamic_partitions("wiki") == ["theirs"]


@pytest.mark.deployment
def test_the_launchpads_maintain_and_demo_are_finished_by_the_sensor(lake):
    lake.definitions.resolve_job_def("build_demo").execute_in_process(instance=lake.runner.instance)
    jobs = ["snapshots", "content", "changes", "links", "replay", "unpartitioned_tables"]
    assert catch_up(lake) == (jobs, "Every table is up to date.")
    assert lake.value("SELECT count(*) FROM trending_snapshot") > 0
    next(lake.home.glob("warehouse/wmf/editor_month/data/**/*.parquet")).unlink()
    launch(lake, "maintain", "tidy", expire_days=0)
    assert catch_up(lake)[0] == ["snapshots", "unpartitioned_tables", "free_disk"]
    assert len(lake.house.open(STAGED_HISTORY).iceberg.snapshots()) == 1


def test_each_hour_the_followed_wikis_that_have_text_get_their_events(lake, tmp_path, monkeypatch):
    for wiki in ("nnwiki", "sewiki", "idlewiki"):
        lake.load(write(tmp_path / "dump.xml", xml(page(1, revision(1)))), wiki=wiki)
    monkeypatch.setenv("WIKIEDITS_FOLLOW", "nnwiki,sewiki,textless")
    tags = {LAKE_TAG: str(lake.home), "dagster/partition": "sewiki"}
    lake.runner.instance.add_run(
        dg.DagsterRun("content", status=dg.DagsterRunStatus.STARTED, tags=tags)
    )
    (request,) = scheduled(lake, hourly_content)
    config = request.run_config["ops"]["content_history"]["config"]
    assert (request.partition_key, config) == ("nnwiki", {"live": True})


def test_a_dump_site_that_fails_is_a_failed_tick_and_holds_up_no_other_wiki(site, lake):
    for snapshot in ("2026-06", "2026-07"):
        for wiki in ("nnwiki", "sewiki"):
            site.add_history(wiki, snapshot, "all-time", tsv(event(wiki_db=wiki)))
    lake.runner.build(["nnwiki", "sewiki"], "2026-06")
    site.faults["/other/mediawiki_history/2026-07/nnwiki/"] = [500, 500]

    def wikis(result):
        return [r.run_config["ops"]["build_wikis"]["config"]["wikis"] for r in result.run_requests]

    first = tick(lake, new_snapshots)
    assert wikis(first) == [["sewiki"]]
    with pytest.raises(dg.Failure, match=r"nnwiki: .* answered 500"):
        tick(lake, new_snapshots, first.cursor)
    assert wikis(tick(lake, new_snapshots, first.cursor)) == [["nnwiki"]]


def test_descriptions_survive_markdown():
    text = "The actor (event_user_*), the `_latest` view and user_* in <page>."
    assert (
        as_markdown(text)
        == r"The actor (event_user\_\*), the `_latest` view and user\_\* in \<page>."
    )
