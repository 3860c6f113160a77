"""Real servers on loopback: PostgreSQL, SeaweedFS for S3 and a REST catalog, and Spark."""

import importlib.util
import json
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest
from pyarrow import fs

from tests.support.field_ids import assert_field_ids
from tests.support.lake import PROJECT, eventually
from tests.support.servers import free_port
from wikiedits_assets.maintenance.tables import all_tables

TOOLS = PROJECT / ".tools"
# The first option shrinks the code cache to 48 MB, and Java dies once a few tests have filled it.
QUICK_JAVA = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=240m -XX:+UseSerialGC"
SECRET = "s3cr3t-of-this-test"


def spark_settings():
    if not (
        importlib.util.find_spec("pyspark") and shutil.which("java") and any(TOOLS.glob("jars/*"))
    ):
        pytest.skip("Spark is not set up: install Java and Maven, then run `make spark`")
    # Small data: the time goes into planning and compiling.
    properties = {
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.codegen.factoryMode": "NO_CODEGEN",
        "spark.driver.extraJavaOptions": QUICK_JAVA,
        "spark.executor.extraJavaOptions": QUICK_JAVA,
        "spark.driver.host": "127.0.0.1",
    }
    return {
        "ENGINE": "spark",
        "SPARK_JARS": TOOLS / "jars",
        "SPARK_PROPERTIES": json.dumps(properties),
    }


def use(monkeypatch, settings):
    for name, value in settings.items():
        monkeypatch.setenv(f"WIKIEDITS_{name}", str(value))


@contextmanager
def server(command, port, **options):
    def is_listening():
        assert process.poll() is None, command
        with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
            return True

    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, command)), process_group=0, **quiet | options) as process:
        try:
            eventually(is_listening)
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, 9)


@contextmanager
def postgres():
    """Its URL."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not (programs and importlib.util.find_spec("psycopg2")):
        pytest.skip("PostgreSQL is not set up: install it (Debian: postgresql), then `make spark`")
    as_user = {"user": "postgres"} if os.geteuid() == 0 else {}  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(SECRET)
        if as_user:
            shutil.chown(folder, "postgres")
        options = [
            "--no-sync",
            "--auth=scram-sha-256",
            "--username=lake",
            "--pwfile=password",
            "data",
        ]
        subprocess.run([programs, *options], cwd=folder, check=True, capture_output=True, **as_user)
        command = [programs.with_name("postgres"), "-D", "data", "-F", "-h", "127.0.0.1", "-k", ""]
        with server([*command, "-p", port := free_port()], port, cwd=folder, **as_user):
            ready = [programs.with_name("pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(port)]
            eventually(lambda: subprocess.run(ready).returncode == 0)
            yield f"postgresql://lake:{SECRET}@127.0.0.1:{port}/postgres"


@contextmanager
def seaweedfs(folder, with_rest_catalog=False):
    """The settings for its bucket and, if asked, its Iceberg REST catalog."""
    if not (weed := shutil.which("weed", path=f"{TOOLS}/seaweedfs/bin:{os.environ['PATH']}")):
        pytest.skip("SeaweedFS is not installed (conda-forge: seaweedfs)")
    folder.mkdir()
    keys = {"accessKey": "lake", "secretKey": SECRET}
    identity = {
        "name": "lake",
        "credentials": [keys],
        "actions": ["Admin", "Read", "Write", "List"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    parts = ("master", "volume", "filer", "s3")
    ports = {f"{part}.port{kind}": free_port() for part in parts for kind in ("", ".grpc")}
    ports["s3.port.iceberg"] = free_port()
    command = [weed, "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", f"-dir={folder}"]
    command += ["-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=100"]
    command += [f"-s3.config={folder}/s3.json", "-master.peers=none"]
    command += [f"-{name}={port}" for name, port in ports.items()]
    endpoint = f"127.0.0.1:{ports['s3.port']}"
    with server(command, ports["s3.port"], cwd=folder):
        fs.S3FileSystem(
            access_key="lake",
            secret_key=SECRET,
            region="us-east-1",
            endpoint_override=endpoint,
            scheme="http",
            allow_bucket_creation=True,
        ).create_dir("lake")
        settings = {"WAREHOUSE": "s3://lake/warehouse", "S3_ENDPOINT": f"http://{endpoint}"}
        settings |= {"S3_ACCESS_KEY_ID": "lake", "S3_SECRET_ACCESS_KEY": SECRET}
        if with_rest_catalog:
            master, filer = (
                f"127.0.0.1:{ports[f'{p}.port']}.{ports[f'{p}.port.grpc']}"
                for p in ("master", "filer")
            )
            order = b"s3tables.bucket -create -name tables -account 000000000000\n"
            shell = [weed, "shell", "-master", master, "-filer", filer]
            subprocess.run(shell, input=order, check=True, capture_output=True)
            settings["CATALOG_URI"] = f"http://127.0.0.1:{ports['s3.port.iceberg']}"
            settings["CATALOG_PROPERTIES"] = json.dumps({"prefix": "tables"})
        yield settings


@contextmanager
def spark_cluster(folder):
    """A standalone master and one worker, which starts an executor process for each core."""
    home = Path(importlib.util.find_spec("pyspark").origin).parent
    environment = os.environ | {
        "SPARK_HOME": str(home),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_DAEMON_JAVA_OPTS": f"{QUICK_JAVA} -Dspark.master.rest.enabled=false",
    }
    master = f"spark://127.0.0.1:{(master_port := free_port())}"
    with ExitStack() as servers:
        for role, port, options in (
            ("master.Master", master_port, []),
            (
                "worker.Worker",
                free_port(),
                ["--cores", 2, "--memory", "4g", "--work-dir", folder, master],
            ),
        ):
            command = [
                home / "bin/spark-class",
                f"org.apache.spark.deploy.{role}",
                "--host",
                "127.0.0.1",
            ]
            command += ["--port", port, "--webui-port", free_port(), *options]
            process = servers.enter_context(server(command, port, env=environment))
        yield master, process


def assert_same_tables(one, other, *tables):
    for table in tables:
        ours, theirs = (sorted(map(repr, lake.rows(f"FROM {table}"))) for lake in (one, other))
        assert ours == theirs != [], table
    for lake in (one, other):
        assert_field_ids(lake.house, *(t for t in all_tables() if lake.house.open(t).paths()))


LARGE_TABLES = (
    "mediawiki_history",
    "edit_hourly",
    "wikistats_monthly",
    "editor_month",
    "page_totals",
    "editor_totals",
    "mediawiki_content_history_v1",
    "mediawiki_content_current_v1",
)
