"""What is stale, and who builds it."""

from dataclasses import replace
from functools import partial

import dagster as dg
import pytest

from resources.errors import UserError
from tests.support.dumps import event, page, revision, tsv, write, xml
from tests.support.sensors import catch_up, launch, tick
from wikiedits_assets.defs.resources import lake_tags
from wikiedits_assets.defs.runs import REASON_TAG, WIKI_TAG
from wikiedits_assets.defs.sensors.stale_partitions import follow_upstream
from wikiedits_assets.ingest.drop import drop
from wikiedits_assets.ingest.live.retries import note_restart
from wikiedits_assets.ingest.plan import MAX_TRIES, stale_partitions
from wikiedits_assets.inputs.discovery import LoadOptions
from wikiedits_assets.inputs.sources.source import READER_VERSIONS
from wikiedits_assets.inputs.wiki_options import ApiRequest, changing_options
from wikiedits_assets.tables.content_history.checkpoint import ContentCheckpoint, change_checkpoint
from wikiedits_assets.tables.discovery import declarations, public_tables
from wikiedits_assets.tables.edit_hourly import dimensions
from wikiedits_assets.tables.versions import code_version, sql_tokens

RESTING = "Every table is up to date."


@pytest.fixture
def dumps(tmp_path):
    text = xml(page(1, revision(1)), database="nnwiki", host="nn.wikipedia.org")
    return [
        write(tmp_path / "2026-07.nnwiki.all-time.tsv", tsv(event(5))),
        write(tmp_path / "nnwiki-20260701-pages-meta-history.xml", text),
    ]


@pytest.fixture
def staged(lake, dumps):
    assert launch(lake, "load_files", "load_paths", paths=list(map(str, dumps))) is None
    return lake


@pytest.fixture
def change(monkeypatch):
    """Changes a table's declaration, as a new release would."""

    def change(name, **fields):
        monkeypatch.setitem(declarations(), name, replace(declarations()[name], **fields))
        code_version.cache_clear()

    yield change
    code_version.cache_clear()


def test_each_table_is_materialized_by_its_own_step_alone(lake, dumps):
    lake.runner.load(dumps, LoadOptions(changes=True, links=True))
    steps = {
        (entry.asset_materialization.asset_key.path[0], entry.step_key)
        for run in lake.runner.instance.get_runs()
        for entry in lake.runner.instance.all_logs(run.run_id)
        if entry.asset_materialization
    }
    names = ["dump_files", *(n for n, table in declarations().items() if table.partition_set)]
    assert steps == {(name, name) for name in names}
    assert stale_partitions(lake.house) == []


def test_staging_changes_no_built_table_and_the_sensor_says_why_it_builds(staged):
    assert [t.name for t in public_tables() if staged.house.open(t).exists] == ["wmf.namespaces"]
    assert catch_up(staged) == (["snapshots", "content"], RESTING)
    assert staged.runner.instance.get_runs()[1].tags[REASON_TAG] == "history: TSV files are staged"
    assert staged.value("SELECT sum(edit_count) FROM edit_hourly") == 1
    assert staged.column("SELECT text FROM pages") == ["text"]
    assert not list(staged.home.glob("warehouse/wikiedits/staged_history/**/*.parquet"))


def test_a_terminated_load_stays_stopped_until_it_is_asked_for(staged, dumps):
    tags = lake_tags(staged.house.settings) | {WIKI_TAG: "nnwiki sewiki"}
    stopped = dg.DagsterRun("load_files", status=dg.DagsterRunStatus.CANCELED, tags=tags)
    staged.runner.instance.add_run(stopped)
    jobs, said = catch_up(staged)
    assert (jobs, "was stopped: nnwiki" in said) == ([], True)
    launch(staged, "load_files", "load_paths", paths=[str(dumps[1])])
    assert catch_up(staged) == (["snapshots", "content"], RESTING)


def test_a_failed_table_holds_up_only_what_reads_it_until_a_restart(staged, change, monkeypatch):
    def fail(*_):
        raise UserError("No.")

    draft = declarations()["edit_hourly"].draft
    change("edit_hourly", draft=fail)
    assert catch_up(staged)[0] == ["snapshots failed", "content"]
    assert [one.asset for one in stale_partitions(staged.house)] == [
        "edit_hourly",
        "wikistats_monthly",
    ]
    change("edit_hourly", draft=draft)
    note_restart(staged.home)
    assert catch_up(staged) == (["snapshots"], RESTING)


def test_the_sensor_leaves_a_wiki_to_the_command_that_is_building_it(lake, dumps, monkeypatch):
    build_stale, asked = lake.runner.build_stale, []

    def with_a_tick(plan):
        asked.extend(tick(lake, follow_upstream).run_requests or ())
        return build_stale(plan)

    monkeypatch.setattr(lake.runner, "build_stale", with_a_tick)
    lake.runner.load(dumps, LoadOptions())
    assert (asked, lake.column("SELECT text FROM pages")) == ([], ["text"])


def test_a_table_whose_inputs_change_every_hour_is_built_every_hour(lake, dumps):
    lake.load(dumps[1], changes=True)
    for hour in range(MAX_TRIES + 1):
        change_checkpoint(
            lake.house,
            "nnwiki",
            partial(ContentCheckpoint.model_copy, update={"events_applied": hour + 1}),
        )
        assert catch_up(lake) == (["content", "changes"], RESTING)


def test_a_drop_that_overtakes_a_build_leaves_no_rows(lake, dumps, change):
    def overtaken(*arguments):
        made = draft(*arguments)
        drop(lake.pipeline, "nnwiki", None, None, is_dry_run=False)
        return made

    draft = declarations()["revision_changes"].draft
    change("revision_changes", draft=overtaken, audit=lambda *_: ())
    with pytest.raises(UserError, match="nnwiki was dropped while revision_changes"):
        lake.load(dumps[1], changes=True)
    assert not any(lake.contents().values())


def test_the_crawl_that_a_killed_command_asked_for_is_not_made(lake, dumps):
    with changing_options(lake.house, "nnwiki") as options:
        options.api_request = ApiRequest(command="killed", replaces=True)
    lake.runner.load(dumps, LoadOptions())
    assert (lake.column("SELECT text FROM pages"), catch_up(lake)) == (["text"], ([], RESTING))


def test_changed_sql_makes_its_table_stale_and_a_comment_does_not(lake, dumps, change, monkeypatch):
    def edit_sql(edit):
        monkeypatch.setattr(dimensions, "sql_beside", lambda *place: edit(read(*place)))
        change("edit_hourly")

    read = dimensions.sql_beside
    lake.load(*dumps)
    edit_sql(lambda text: f"-- A note.\n{text}".replace("SELECT", "select  "))
    assert stale_partitions(lake.house) == []
    edit_sql(lambda text: text.replace("'Anonymous'", "'Bot'").replace("$project", "'changed'"))
    assert [(one.asset, one.reason) for one in stale_partitions(lake.house)] == [
        ("edit_hourly", "its code has changed")
    ]
    lake.maintain()
    assert lake.column("SELECT project FROM edit_hourly") == ["changed"]


@pytest.mark.parametrize("name", ["history", "content_history", "revision_changes"])
def test_a_raised_version_builds_the_table_again(lake, dumps, change, name):
    lake.load(dumps[1], changes=True)
    change(name, version=99)
    assert stale_partitions(lake.house)[0].asset == name
    lake.runner.build_stale(stale_partitions)
    assert stale_partitions(lake.house) == []
    assert name != "revision_changes" or lake.metadata(name)["pages"] == 1


def test_a_new_reader_says_so_and_waits_to_be_asked(lake, dumps, monkeypatch, caplog):
    lake.load(*dumps)
    for kind in ("tsv", "xml"):
        monkeypatch.setitem(READER_VERSIONS, kind, 99)
    before = lake.state()
    lake.maintain()
    assert all(dump.name in caplog.text.partition("would read")[2] for dump in dumps)
    assert lake.state() == before
    lake.load(*dumps)
    caplog.clear()
    lake.maintain()
    assert ("would read" in caplog.text, lake.state() == before) == (False, False)


def test_layout_and_comments_are_no_part_of_a_query():
    assert sql_tokens("SELECT 'A -- b' /* c */, X -- d") == ["SELECT", "'A -- b'", ",", "X"]
