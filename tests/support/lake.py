"""A lake to test with: the real assets in this process, or the real command in another."""

import bz2
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace

import dagster as dg
import pyarrow.parquet as pq
import pytest

from resources.settings import load_settings
from tests.support import building
from tests.support.event_stream import jsonl
from wikiedits_assets.defs.assets.user_tables import asset_key
from wikiedits_assets.defs.graph import definitions
from wikiedits_assets.defs.jobs.maintenance import Maintenance
from wikiedits_assets.defs.partitions import key_of, sync_partitions
from wikiedits_assets.defs.resources import resources_for
from wikiedits_assets.defs.runner import Runner
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.discovery import LoadOptions
from wikiedits_assets.lakehouse.duckdb.session import Session, connect
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.scratch import scratch_folder
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.migrations import migrate
from wikiedits_assets.query.run import open_lake, run_query
from wikiedits_assets.query.trending import tracked_for
from wikiedits_assets.tables.discovery import public_tables
from wikiedits_assets.tables.edit_events.following import events_checkpoint

NOWHERE = "http://127.0.0.1:9"
PROJECT = Path(__file__).parents[2]
WIKIEDITS = Path(sys.executable).with_name("wikiedits")


def shared(name):
    if not (path := PROJECT.parent / "shared" / name).exists():
        pytest.skip(f"../shared/{name} is absent")
    return path


def real(name):
    return shared(f"real/{name}")


@dataclass
class RunnerUnderTest(Runner):
    results: list = field(default_factory=list)
    """Of what was built without Dagster since its last run."""

    def execute(self, *arguments, **options):
        self.results.clear()
        return super().execute(*arguments, **options)


@dataclass
class LakeUnderTest:
    runner: RunnerUnderTest
    house: Lakehouse
    session: Session

    @property
    def home(self):
        return self.house.home

    def load(self, *paths, **options):
        """As the command does it, but without Dagster. `runner.load` is with it."""
        if self.house.settings.engine == "spark":
            return self.runner.load(paths, LoadOptions(**options))
        migrate(self.house)
        with scratch_folder(self.home) as scratch, connect(self.house.settings, scratch) as duckdb:
            house, sql = Lakehouse(self.house.settings, scratch), Session(duckdb)
            pipeline = Pipeline(house, sql, sql, self.runner.results)
            return building.load(
                pipeline, [path.absolute() for path in paths], LoadOptions(**options)
            )

    def rebuild(self, wiki, snapshot):
        """As the UI does it: with no configuration."""
        self.run("snapshots", key_of(Partition(wiki, snapshot)))

    @property
    def definitions(self):
        return definitions(self.house.settings)

    @property
    def pipeline(self):
        """The product's own path, without Dagster around it."""
        return Pipeline(self.house, self.session, self.session)

    def merge_history_only(self, path, as_of=None, sql=None):
        pipeline = Pipeline(self.house, sql or self.session, self.session)
        building.load_history_only(pipeline, [path], LoadOptions(as_of=as_of, scope="complete"))

    def spark(self):
        return resources_for(self.house.settings)["engine"].session(self.house)

    def materialize(self, assets, key=None):
        job = self.definitions.resolve_implicit_global_asset_job_def()
        selection = list(map(asset_key, assets))
        return self._execute(job, {}, key, asset_selection=selection)

    def run(self, job, key=None, **config):
        """`config` is by step."""
        return self._execute(self.runner.job(job), config, key)

    def _execute(self, job, config, key, **options):
        if key:  # As the sensor would have.
            sync_partitions(self.runner.instance, self.house)
        return self.runner.execute(job, config, partition_key=key, **options)

    def replay(self, messages):
        self.runner.replay([jsonl(self.home.parent / "events.jsonl", messages)])

    def maintain(self, **options):
        steps = self.runner.maintain(Maintenance(**options))
        return {step.what: step for step in steps}

    def contents(self):
        """Every table's rows."""
        return {
            table.name: sorted(map(repr, self.rows(f"FROM {table.name}")))
            for table in public_tables()
        }

    def trending(self, wiki="madewiki", hours=1, at=None):
        events = events_checkpoint(self.house)
        return tracked_for(self.house, self.session, events, wiki, at).list_for(hours)

    def rows(self, query, all_snapshots=True):
        return run_query(self.house, self.session, query, all_snapshots).fetchall()

    def dicts(self, query):
        return run_query(self.house, self.session, query, True).to_arrow_table().to_pylist()

    def column(self, query):
        return [value for (value,) in self.rows(query)]

    def value(self, query):
        (value,) = self.column(query)
        return value

    def state(self):
        """Changes with every commit to any table."""
        return [self.house.open(table).iceberg.metadata_location for table in public_tables()]

    def check(self, asset, name):
        for result in reversed(self.runner.results):
            for finding in result.findings if result.asset == asset else ():
                if finding.check.name == name:
                    return SimpleNamespace(passed=not finding.problem, description=finding.problem)
        key = dg.AssetCheckKey(dg.AssetKey(asset), name)
        storage = self.runner.instance.event_log_storage
        return storage.get_asset_check_execution_history(key, limit=1)[0].evaluation

    def metadata(self, asset):
        for result in reversed(self.runner.results):
            if result.asset == asset:
                return result.report
        event = self.runner.instance.get_latest_materialization_event(dg.AssetKey(asset))
        return {name: entry.value for name, entry in event.asset_materialization.metadata.items()}


@contextmanager
def open_test_lake(home, instance=None):
    with (
        open_lake(load_settings(home)) as (house, session),
    ):
        yield LakeUnderTest(
            RunnerUnderTest(house.settings, instance, house.scratch), house, session
        )


def start(home, *arguments, program=WIKIEDITS, **options):
    return subprocess.Popen(
        [program, *map(str, arguments)],
        env=os.environ | {"WIKIEDITS_HOME": str(home)},
        text=True,
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options},
    )


def wikiedits(home, *arguments, fails=False, **options):
    """Standard output or, for a command that should fail, standard error."""
    process = start(home, *arguments, **options)
    output, errors = process.communicate(timeout=300)
    assert "Traceback" not in errors, errors
    assert (process.returncode != 0) == fails, errors
    return errors if fails else output


def eventually(condition, seconds=240, pause=0.2):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never came true."
        time.sleep(pause)
    return result


def everything_in(home):
    """The text of every file, unpacked."""
    for path in filter(lambda path: path.is_file(), home.rglob("*")):
        if path.suffix == ".parquet":
            yield str(pq.ParquetFile(path).read().to_pylist())
        else:
            content = path.read_bytes()
            yield (bz2.decompress(content) if path.suffix == ".bz2" else content).decode("latin-1")
