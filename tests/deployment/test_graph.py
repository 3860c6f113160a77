from itertools import permutations

import dagster as dg
import grimp
import sqlalchemy

from tests.support.dumps import event, tsv, write
from wikiedits_assets.definitions import defs
from wikiedits_assets.defs import runs
from wikiedits_assets.defs.instance import open_instance
from wikiedits_assets.defs.partitions import add_keys, key_of
from wikiedits_assets.defs.runs import LAKE_TAG
from wikiedits_assets.inputs.discovery import LoadOptions
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.tables.discovery import declarations, public_tables


def test_keys_and_edges():
    graph = defs().resolve_asset_graph()
    edges = {
        key.path[0]: sorted(parent.path[0] for parent in graph.get(key).parent_keys)
        for key in graph.get_all_asset_keys()
    }
    assert edges == {
        "dump_files": [],
        "xml_revisions": [],
        "history": ["dump_files", "namespaces", "xml_revisions"],
        "edit_hourly": ["history"],
        "content_history": ["edit_events", "history", "xml_revisions"],
        "link_history": ["content_history"],
        "namespaces": [],
        "content_current": ["content_history"],
        "revision_changes": ["content_history"],
        "wikistats_monthly": ["edit_hourly", "history"],
        "editor_month": ["history"],
        "page_totals": ["history"],
        "editor_totals": ["history"],
        "edit_events": [],
        "edit_hourly_live": ["content_history", "edit_events", "edit_hourly", "history"],
        "trending_snapshot": ["edit_events", "edit_hourly"],
    }


def test_what_only_arrives_from_outside_cannot_be_materialized():
    graph = defs().resolve_asset_graph()
    assert {key.path[0] for key in graph.external_asset_keys} == {"namespaces", "xml_revisions"}


def test_sensors_and_schedules_start_on():
    repository = defs().get_repository_def()
    triggers = [*repository.sensor_defs, *repository.schedule_defs]
    assert {trigger.default_status.value for trigger in triggers} == {"RUNNING"}


def test_lineage_names_only_columns_that_exist():
    specs = {spec.key: spec.metadata for spec in defs().resolve_all_asset_specs()}
    tables = {metadata.get("dagster/table_name") for metadata in specs.values()}
    assert tables >= {table.name for table in public_tables()}
    sources = [
        source
        for metadata in specs.values()
        if (lineage := metadata.get("dagster/column_lineage"))
        for sources in lineage.deps_by_column.values()
        for source in sources
    ]
    assert sources
    for source in sources:
        columns = specs[source.asset_key]["dagster/column_schema"].columns
        assert source.column_name in [column.name for column in columns]


def test_checks_can_run_alone_on_what_is_published(lake, tmp_path):
    dump = write(tmp_path / "2026-07.nnwiki.all-time.tsv", tsv(event(), event(2)))
    lake.runner.load([dump], LoadOptions())
    assert lake.metadata("history")["dagster/partition_row_count"] == 2
    before = lake.state()
    checks = dg.define_asset_job("checks", dg.AssetSelection.checks_for_assets("edit_hourly"))
    job = dg.Definitions.merge(lake.definitions, dg.Definitions(jobs=[checks])).resolve_job_def(
        "checks"
    )
    partition_key = key_of(Partition("nnwiki", "2026-07"))
    result = job.execute_in_process(
        instance=lake.runner.instance, tags={"dagster/partition": partition_key}
    )
    assert [check.passed for check in result.get_asset_check_evaluations()] == [True] * 4
    assert lake.state() == before


def test_only_a_run_whose_process_died_is_failed(lake, monkeypatch):
    monkeypatch.setattr(runs, "_TIME_TO_START", -runs._TIME_TO_START)
    instance = lake.runner.instance
    alive = lake.house.scratch.name
    ours, theirs = {LAKE_TAG: str(lake.home)}, {LAKE_TAG: "/another/lake"}
    for run_id, tags in {alive: ours, "killed": ours, "theirs": theirs, "foreign": {}}.items():
        started = dg.DagsterRunStatus.STARTED
        instance.add_run(dg.DagsterRun("load_files", run_id, status=started, tags=tags))
    runs.fail_dead_runs(instance, lake.home)
    statuses = {run.run_id: run.status.value for run in instance.get_runs()}
    assert statuses == {"killed": "FAILURE"} | dict.fromkeys(
        [alive, "theirs", "foreign"], "STARTED"
    )


def test_a_table_imports_only_tables_upstream_of_it():
    graph = grimp.build_graph("wikiedits_assets", cache_dir=None)

    def upstream(name):
        parents = declarations()[name].upstream if name in declarations() else ()
        return {*parents, *(further for parent in parents for further in upstream(parent))}

    assets = [name for name, declared in declarations().items() if declared.group]
    for name, other in permutations(assets, 2):
        packages = {
            "importer": f"wikiedits_assets.tables.{name}",
            "imported": f"wikiedits_assets.tables.{other}",
        }
        assert other in upstream(name) or not graph.direct_import_exists(
            **packages, as_packages=True
        ), (name, other)


def test_checks_with_no_partition_run_on_every_stored_one(lake, tmp_path):
    lake.load(
        write(tmp_path / "2026-07.nnwiki.all-time.tsv", tsv(event(1), event(1))),
        write(tmp_path / "2026-07.sewiki.all-time.tsv", tsv(event(wiki_db="sewiki"))),
    )
    checks = dg.define_asset_job("checks", dg.AssetSelection.checks_for_assets("history"))
    job = dg.Definitions.merge(lake.definitions, dg.Definitions(jobs=[checks]))
    result = job.resolve_job_def("checks").execute_in_process(instance=lake.runner.instance)
    failed = [
        check.description for check in result.get_asset_check_evaluations() if not check.passed
    ]
    assert failed[-1] == "nnwiki 2026-07: Rows kept although they repeat a revision id: 1"
    lake.runner.results.clear()
    assert lake.check("history", "unique_revision_ids").partition == "2026-07|nnwiki"


def test_keys_are_added_though_another_run_adds_one_of_them_at_that_moment(tmp_path):
    def come_between(connection, cursor, statement, *_):
        if statement.startswith("INSERT INTO dynamic_partitions") and rivals:
            rivals.pop().add_dynamic_partitions("wiki", ["nnwiki"])

    with open_instance(tmp_path) as ours, open_instance(tmp_path) as rival:
        rivals, hook = [rival], (sqlalchemy.Engine, "before_cursor_execute", come_between)
        sqlalchemy.event.listen(*hook)
        try:
            add_keys(ours, "wiki", ["nnwiki", "sewiki"])
        finally:
            sqlalchemy.event.remove(*hook)
        assert (rivals, ours.get_dynamic_partitions("wiki")) == (
            [],
            ["nnwiki", "sewiki"],
        )
