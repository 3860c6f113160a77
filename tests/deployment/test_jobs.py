"""The Launchpad's jobs and the sensors, without a daemon."""

from concurrent.futures import ThreadPoolExecutor

import dagster as dg
import pytest
import yaml
from filelock import FileLock
from wikiedits_assets.defs.keeping_up import follow_upstream, show_the_lake
from wikiedits_assets.defs.specs import as_markdown

from resources.dump_site import DumpSite
from resources.settings import load_settings
from tests.support.building import load
from tests.support.dumps import event, page, revision, tsv, write, xml
from tests.support.lake import eventually
from wikiedits_assets.defs.sensors.new_snapshots import new_snapshots
from wikiedits_assets.inputs.discovery import LoadOptions


def launch(lake, job, step, **config):
    """As the Launchpad does. Returns the cause of its failure, if any."""
    result = lake.definitions.resolve_job_def(job).execute_in_process(
        {"ops": {step: {"config": config}}}, lake.runner.instance, raise_on_error=False
    )
    failures = [event.step_failure_data for event in result.get_step_failure_events()]
    return failures[0].user_failure_data.description if failures else None


def tick(lake, sensor, cursor=None):
    resources = {"lake": lake.house, "dump_site": DumpSite(lake.house.settings)}
    with dg.build_sensor_context(lake.runner.instance, cursor, resources=resources) as context:
        return sensor(context)


def test_a_launchpad_job_is_one_run_whose_errors_name_its_fields(lake, tmp_path):
    assert "paths is empty" in launch(lake, "load_files", "load_paths", paths=[])
    dump = write(tmp_path / "a.xml", xml(page(1, revision(1)), page(2, revision(2))))
    assert launch(lake, "load_files", "load_paths", paths=[str(dump)]) is None
    write(dump, xml(page(1, revision(1), revision(3))))
    cause = launch(lake, "load_files", "load_paths", paths=[str(dump)])
    assert ("scope: complete" in cause, "--" in cause) == (True, False)
    assert [run.job_name for run in lake.runner.instance.get_runs()] == ["load_files"] * 3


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
            loading = thread.submit(lake.load, dump)
            eventually(lambda: "Waiting for one of 2 large runs" in caplog.text, 60)
            assert "Building" not in caplog.text
        loading.result()


def test_dagster_is_brought_into_line_with_the_lake(lake, tmp_path):
    instance = lake.runner.instance
    instance.add_dynamic_partitions("history", ["2026-07|nnwiki", "2020-01|gone"])
    dumps = [write(tmp_path / f"2026-0{m}.nnwiki.all-time.tsv", tsv(event())) for m in (6, 7)]
    load(lake.pipeline, dumps, LoadOptions())
    tick(lake, show_the_lake)
    keys = ["2026-06|nnwiki", "2026-07|nnwiki"]
    assert instance.get_dynamic_partitions("wikiedits_snapshots") == keys
    assert instance.get_materialized_partitions(dg.AssetKey("edit_hourly")) == set(keys)
    lake.maintain(keep_snapshots=1)
    assert instance.get_dynamic_partitions("wikiedits_snapshots") == keys[1:]


def test_a_table_that_is_behind_its_source_is_refreshed(lake, tmp_path):
    lake.merge_history_only(write(tmp_path / "dump.xml", xml(page(1, revision(1)))))
    assert tick(lake, follow_upstream).run_requests
    lake.run("refresh")
    assert not tick(lake, follow_upstream).run_requests
    assert lake.column("SELECT text FROM pages") == ["text"]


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
