"""Spark standalone, a PostgreSQL catalog and S3, through the command line."""

import json
import os
import re
import shutil
import signal

import psutil
import pytest
from sqlalchemy import NullPool, create_engine

from resources.errors import UserError
from tests.support.cluster import (
    LARGE_TABLES,
    SECRET,
    assert_same_tables,
    postgres,
    seaweedfs,
    spark_cluster,
    spark_settings,
    use,
)
from tests.support.deployment import descendants
from tests.support.dumps import page, revision, write, xml
from tests.support.lake import PROJECT, eventually, open_test_lake, real, start, wikiedits
from wikiedits_assets.defs.instance import dagster_home
from wikiedits_assets.demo.dump_writers import history_lines, xml_pieces
from wikiedits_assets.demo.synthetic_wiki import SyntheticWiki
from wikiedits_assets.mediawiki.packing.unpack import text_blocks
from wikiedits_assets.tables.history.table import HISTORY

REAL_DUMPS = (
    "aawiki-20260101-pages-meta-history.xml.7z",
    "eslagunanegra_pages_full.xml.7z",
    "simplewiki-sample.xml",
    "commonswiki-sample.xml",
    "wikitrust-wiki_00023.xml",
    "wmf-stub-history-sample.xml.gz",
    "minetest-dev-wiki-20230713.xml",
)


def made_dumps(folder, edits):
    wiki = SyntheticWiki(edits=edits, first_month="2025-01")
    lines = list(history_lines(wiki))
    for year in ("2025", "2026"):
        of_year = (line for line in lines if line.split("\t")[4].startswith(year))
        write(folder / f"2026-07.madewiki.{year}.tsv", "".join(of_year))
    return folder


def every_page():
    """Real and made, with ids of their own, so that one load takes all: each costs Spark 40 s."""
    dumps = [b"".join(text_blocks(real(f"xml/{name}"))).decode() for name in REAL_DUMPS]
    for number, text in enumerate([*dumps, "".join(xml_pieces(SyntheticWiki(edits=2000)))]):
        pages = re.search("<page>.*</page>", text, re.DOTALL)[0]
        yield re.sub(r"(?<=id>)[1-9]\d*(?=</)", lambda old, n=number: f"{n}{old[0]:0>10}", pages)


def share_dagster(home, url, monkeypatch):
    """As docs/scaling.md says to."""
    page = (PROJECT / "docs/scaling.md").read_text(encoding="utf-8")
    scheme = re.search(r"DAGSTER_POSTGRES_URL=([\w+]+)://", page)[1]
    monkeypatch.setenv("DAGSTER_POSTGRES_URL", url.replace("postgresql", scheme, 1))
    with (dagster_home(home) / "dagster.yaml").open("a") as config:
        config.write(re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1])


def executors(worker):
    return [p for p in descendants(worker) if "CoarseGrainedExecutorBackend" in str(command_of(p))]


def command_of(process):
    try:
        return process.cmdline()
    except psutil.Error:
        return []


@pytest.mark.deployment
def test_a_cluster_builds_the_lake_that_a_laptop_does(lake, tmp_path, monkeypatch):
    home, settings = tmp_path / "cluster", spark_settings()
    dumps = made_dumps(tmp_path / "dumps", 2000)
    write(dumps / "real-20260801-history.xml", xml(*every_page()))
    shutil.copy(real("history/enwiki-70-columns.tsv"), dumps)
    lake.load(dumps)
    with (
        postgres() as catalog,
        seaweedfs(tmp_path / "s3") as s3,
        spark_cluster(tmp_path / "work") as (master, worker),
    ):
        use(monkeypatch, s3 | {"CATALOG_URI": catalog})
        share_dagster(home, catalog, monkeypatch)
        wikiedits(home, "load", dumps / "2026-07.madewiki.2026.tsv")
        properties = json.loads(settings["SPARK_PROPERTIES"]) | {"spark.executor.cores": "1"}
        use(
            monkeypatch,
            settings | {"SPARK_MASTER": master, "SPARK_PROPERTIES": json.dumps(properties)},
        )
        with open_test_lake(home) as shared:
            before = shared.state()
            with start(home, "load", dumps, stdout=None, stderr=None) as doomed:
                eventually(lambda: len(executors(worker)) == 2, pause=1)
                for process in (*descendants(doomed), doomed):
                    process.kill()
            assert shared.state() == before
            eventually(lambda: not executors(worker))

            load = start(home, "load", dumps)
            eventually(lambda: shared.state() != before, pause=2)
            lost, _ = executors(worker)
            commands = str([command_of(p) for p in descendants(worker) + descendants(load)])
            lost.kill()
            output, errors = load.communicate(timeout=600)
            assert load.returncode == 0, errors
            assert_same_tables(lake, shared, *LARGE_TABLES)
            assert all("s3://lake/" in path.location for path in shared.house.open(HISTORY).paths())
        with create_engine(os.environ["DAGSTER_POSTGRES_URL"], poolclass=NullPool).connect() as db:
            query = "SELECT run_body FROM runs UNION ALL SELECT event FROM event_logs"
            runs = str(db.exec_driver_sql(query).scalars().all())
        assert "content_current" in runs
        logs = [
            path
            for folder in (home, tmp_path / "work")
            for path in folder.rglob("*")
            if path.is_file()
        ]
        assert SECRET not in output + errors + commands + runs
        assert not [path for path in logs if SECRET.encode() in path.read_bytes()]

        for wrong, message in (
            ({"S3_SECRET_ACCESS_KEY": "wrong"}, "Cannot use the warehouse s3://lake/warehouse"),
            (
                {"CATALOG_URI": catalog.replace(SECRET, "wrong-one")},
                r"lake:\*\*\*@.*password authentication failed",
            ),
            (
                {"CATALOG_URI": f"postgresql://lake:{SECRET}@127.0.0.1:9/x"},
                r"lake:\*\*\*@.*Connection refused",
            ),
            ({"CATALOG_URI": "http://127.0.0.1:9"}, "Cannot open the catalog.*Connection refused"),
        ):
            with pytest.MonkeyPatch.context() as patch:
                use(patch, wrong)
                with pytest.raises(UserError, match=message), open_test_lake(home) as broken:
                    broken.state()


@pytest.mark.parametrize(
    ("variable", "message"),
    [
        ("JAVA_HOME", "there is no Java"),
        ("WIKIEDITS_SPARK_JARS", "mvn dependency:copy -Dartifact="),
    ],
)
def test_what_spark_lacks_is_named(on_spark, tmp_path, monkeypatch, variable, message):
    monkeypatch.setenv(variable, str(tmp_path))
    with on_spark(tmp_path / "lake") as lake, pytest.raises(UserError, match=message):
        lake.load(made_dumps(tmp_path / "dumps", 10))


@pytest.mark.deployment
def test_a_run_whose_java_dies_says_so(tmp_path, monkeypatch):
    use(monkeypatch, spark_settings())
    dump = write(tmp_path / "dump.xml", xml(page(1, revision(1, "A frog."))))
    with start(tmp_path / "lake", "load", dump) as run:
        next(line for line in run.stderr if line.startswith("Building"))
        (java,) = (child for child in descendants(run) if child.name() == "java")
        java.kill()
        (said,) = (line for line in run.stderr if "an unfinished load" not in line)
    assert said.startswith("Error: Spark's Java process has died.")
    assert run.returncode == 1


@pytest.mark.deployment
def test_ctrl_c_stops_a_run_on_spark(tmp_path, monkeypatch):
    use(monkeypatch, spark_settings())
    dump = write(tmp_path / "dump.xml", xml(page(1, revision(1, "A frog."))))
    with start(tmp_path / "lake", "load", dump, process_group=0) as run:
        next(line for line in run.stderr if line.startswith("Building"))
        os.killpg(run.pid, signal.SIGINT)
        said = [line for line in run.stderr if "an unfinished load" not in line]
        assert said == ["Interrupted. Each table is as it was, or whole.\n"]
    assert run.returncode == 130


@pytest.mark.deployment
def test_a_rest_catalog(lake, tmp_path, monkeypatch):
    with seaweedfs(tmp_path / "s3", with_rest_catalog=True) as settings:
        use(monkeypatch, settings)
        with open_test_lake(tmp_path / "rest", lake.runner.instance) as remote:
            for number in (2, 3):
                edit = revision(number, f"text {number}", parent=1)
                remote.load(write(tmp_path / "dump.xml", xml(page(1, edit))))
            assert sum(step.freed_bytes for step in remote.maintain(expire_days=0).values())
            assert remote.column("SELECT text FROM pages") == ["text 3"]
