import re
import subprocess
import sys
from importlib.metadata import version

import dagster as dg
import pytest
from typer.testing import CliRunner

from tests.support.dumps import event, page, revision, tsv, write, xml
from tests.support.lake import open_test_lake, real, start, wikiedits
from wikiedits_assets.cli.app import app

TOTALS = "select project, sum(edit_count) from wmf.edit_hourly_latest group by 1"


def test_a_real_wiki_from_load_to_sql(tmp_path, monkeypatch):
    monkeypatch.setenv("TZ", "Pacific/Auckland")
    write(tmp_path / "resources.py", "raise SystemExit('shadowed')")
    home, dump = tmp_path / "lake", real("xml/aawiki-20260101-pages-meta-history.xml.7z")
    wikiedits(home, "load", dump, cwd=tmp_path)
    assert wikiedits(home, "sql", TOTALS, cwd=tmp_path).split()[-2:] == ["aa.wikipedia", "1307"]
    query = "SELECT min(ts) AS first, current_setting('TimeZone') AS zone FROM edit_hourly_latest"
    wikiedits(home, "sql", query, "--output", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "first,zone\n2005-07-07 15:00:00.0,UTC\n"
    wikiedits(home, "sql", "SELECT error('late')", "--output", tmp_path / "out.csv", fails=True)
    assert "UTC" in (tmp_path / "out.csv").read_text()
    status = " ".join(wikiedits(home, "status").split())
    assert "aawiki 2026-01 history 2005-07-07 to 2025-07-05 1,307" in status
    with dg.DagsterInstance.from_config(str(home / "dagster")) as instance:
        runs = {(run.job_name, run.status.value) for run in instance.get_runs()}
    assert runs == {(job, "SUCCESS") for job in ("load_files", "snapshots", "content")}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["load", "absent.xml"], "absent.xml does not exist"),
        (["load", "cut.tsv", "--as-of", "noon"], "'noon' is not a time"),
        (["load", "cut.tsv", "--as-of", "2062-01-01"], "2062-01-01 is in the future"),
        (["load", "https://wiki.example/dump.xml"], "For a wiki's address, use build"),
        (["load", "2026-07.nnwiki.2020.tsv"], "2020.tsv, line 2: it has 3 columns"),
        (["build", "nnwiki"], "Could not reach http://127.0.0.1:9/"),
        (["sql", "SELEKT 1"], "syntax error"),
        (["sql", "absent.sql"], "No such file or directory: absent.sql"),
        (["sql", "FROM wmf.edit_daily"], "wmf.edit_hourly_latest"),
        (["sql", "FROM wmf.edit_hourly"], "wmf.edit_hourly_latest"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_is_one_message(tmp_path, arguments, message):
    write(tmp_path / "2026-07.nnwiki.2020.tsv", tsv(event()) + b"nnwiki\t\trevis")
    errors = wikiedits(tmp_path / "lake", *arguments, fails=True, cwd=tmp_path)
    assert message in errors


@pytest.mark.parametrize("name", ["what?", "my%20lake"])
def test_a_lake_whose_path_dagster_would_misread_is_refused(tmp_path, name):
    assert "no ? or %" in wikiedits(tmp_path / name, "maintain", fails=True)
    assert not list(tmp_path.iterdir())


def test_a_skipped_table_is_explained_in_our_words_alone(tmp_path):
    dump = write(tmp_path / "dump.xml", xml(page(1, revision(2, parent=1))))
    taken_for, _, explanation = start(tmp_path / "lake", "load", dump).communicate()[1].splitlines()
    assert taken_for.startswith("dump.xml: current revisions (its revisions name parents")
    assert "has only each page's current revision" in explanation


def test_what_a_terminal_cannot_show_is_escaped(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert wikiedits(tmp_path / "lake", "sql", "SELECT 'Blå'").split()[-1] == r"Bl\xe5"


def test_a_query_comes_from_a_file_or_standard_input(tmp_path, monkeypatch):
    monkeypatch.setenv("WIKIEDITS_HOME", str(tmp_path / "lake"))
    query = "\ufeff-- A comment.\nSELECT 'Blå' AS a;\n"
    file = str(write(tmp_path / "my query.sql", query))
    for arguments in ([file], ["--file", file], ["-"], []):
        result = CliRunner().invoke(app, ["sql", *arguments, "--format", "tsv"], input=query)
        assert result.stdout == "a\nBlå\n"
    assert CliRunner().invoke(app, ["--version"]).stdout == f"wikiedits {version('wikiedits')}\n"


def test_help_imports_nothing_heavy():
    code = "import sys, wikiedits_assets.cli.app; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"dagster", "duckdb", "pyarrow", "pydantic"} & set(modules)


def test_help_groups_every_command_by_purpose_and_cuts_no_line():
    shown = subprocess.check_output([sys.executable, "-m", "wikiedits_assets.cli", "--help"])
    sections = re.findall(r"^(\w[\w ]+):\n((?:  \w.*\n)+)", shown.decode(), re.MULTILINE)
    assert {purpose: re.findall(r"(?m)^  (\w+) .*\w\.$", rows) for purpose, rows in sections} == {
        "Fill the lake": ["demo", "build", "load", "replay", "follow"],
        "Ask it": ["sql", "status", "report", "trending", "blame", "diff", "export", "corpus"],
        "Run it": ["up", "serve", "editors", "maintain", "drop"],
    }


def test_two_loads_into_one_partition_both_land(tmp_path):
    dumps = [
        write(tmp_path / f"2026-07.nnwiki.{year}.tsv", tsv(event(year, f"{year}-01-01 00:00:00")))
        for year in (2025, 2026)
    ]
    loads = [start(tmp_path / "lake", "load", dump) for dump in dumps]
    errors = [load.communicate()[1] for load in loads]
    assert [load.returncode for load in loads] == [0, 0], errors
    with open_test_lake(tmp_path / "lake") as lake:
        assert lake.rows(TOTALS) == [("nn.wikipedia", 2)]
