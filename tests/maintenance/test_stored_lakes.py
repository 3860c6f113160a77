"""A lake outlives the version that wrote it, and the folder that it was in."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from functools import partial
from pathlib import Path

import pytest

from resources.errors import UserError
from tests.support.dumps import event, tsv, write
from tests.support.lake import WIKIEDITS, open_test_lake, wikiedits
from wikiedits_assets.ingest.dumps import is_behind
from wikiedits_assets.tables.discovery import public_tables

STORED_LAKES = sorted(Path(__file__).parent.glob("lake-format-*.tar.xz"))
"""Each as `python -m tests.maintenance.write_lake` wrote it when its format was released."""


def unpacked(archive, home):
    with tarfile.open(archive) as packed:
        packed.extractall(home, filter="data")
    write(home / "wikiedits.toml", "event_retention_days = 36500")
    return json.loads((home / "rows.json").read_text())


def assert_rows(lake, expected, tables):
    """In the columns that they had then."""
    for table in tables:
        found = lake.dicts(f"SELECT {', '.join(expected[table][0])} FROM {table}")
        assert sorted(json.dumps(row, default=str) for row in found) == sorted(
            map(json.dumps, expected[table])
        ), table


@pytest.mark.parametrize("archive", STORED_LAKES, ids=lambda path: path.name)
def test_a_lake_of_each_released_format_opens_whole_and_stays_so(lake, tmp_path, archive):
    rows = unpacked(archive, home := tmp_path / "old")
    with open_test_lake(home, lake.runner.instance) as old:
        assert_rows(old, rows, rows)
        assert old.trending().entries[0].title == "News"

        old.maintain(expire_days=0)
        # Derived tables and history from XML are made again, by today's definitions.
        assert_rows(old, rows, [name for name in rows if "content" in name or "events" in name])
        counts = "SELECT wiki_db, sum(edit_count) FROM edit_hourly_latest GROUP BY 1 ORDER BY 1"
        assert old.rows(counts) == [("madewiki", 30), ("my_wiki", 4)]
        ids = sorted(row["revision_id"] for row in rows["wmf.mediawiki_history"])
        assert old.column("SELECT revision_id FROM mediawiki_history ORDER BY 1") == ids
        assert not [*home.glob("staged"), *home.glob("warehouse/staged/*")]
        assert not is_behind(old.house)

        keys = old.runner.instance.get_dynamic_partitions("history")
        assert keys == ["2020-01|my_wiki", "2026-07|madewiki"]
        old.rebuild("my_wiki", "2020-01")
        old.run("content", "madewiki")
        assert (old.rows(counts)[1], old.metadata("content_current")["updates"]) == (
            ("my_wiki", 4),
            0,
        )


@pytest.mark.parametrize("place", ["where it was written", "published elsewhere"])
def test_a_read_only_lake_can_be_queried(lake, tmp_path, place):
    if place == "published elsewhere":
        unpacked(STORED_LAKES[0], home := tmp_path / "published")
    else:
        home = lake.home
        lake.load(write(tmp_path / "2026-07.nnwiki.all-time.tsv", tsv(*map(event, range(34)))))
    subprocess.run(["chmod", "-R", "a-w", home], check=True)
    # Root may write anywhere, unless it gives that right up.
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else ["env"]
    query = "SELECT sum(edit_count) FROM wmf.edit_hourly_latest"
    script = f"import wikiedits_assets; print(wikiedits_assets.connect().sql({query!r}).fetchall())"
    run = partial(wikiedits, home, *as_a_user[1:], program=as_a_user[0])
    assert run(WIKIEDITS, "sql", query).split()[-1] == "34"
    assert run(sys.executable, "-c", script).strip() == "[(34,)]"
    for command in (["maintain"], ["follow", "nnwiki"]):
        assert "read-only" in run(WIKIEDITS, *command, fails=True)
    subprocess.run(["chmod", "-R", "u+w", home], check=True)


def test_maintenance_in_a_copy_leaves_the_original_alone(lake, tmp_path):
    lake.load(write(tmp_path / "2026-07.nnwiki.all-time.tsv", tsv(event(1))))
    contents = lake.contents()
    files = {path: path.read_bytes() for path in lake.home.glob("warehouse/**/*.*")}
    shutil.copytree(lake.home, tmp_path / "copy")
    with open_test_lake(tmp_path / "copy", lake.runner.instance) as copy:
        assert copy.contents() == contents
        copy.load(write(tmp_path / "2026-07.nnwiki.all-time.tsv", tsv(event(2))))
        copy.maintain(expire_days=0)
        assert copy.column("SELECT revision_id FROM mediawiki_history") == [2]
    assert {path: path.read_bytes() for path in lake.home.glob("warehouse/**/*.*")} == files


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("newer", "has format 3.*Upgrade"),
        ("no catalog", r"catalog\.db is gone"),
        ("copy", "a copy would"),
    ],
)
def test_a_lake_that_opening_would_harm_is_refused(lake, tmp_path, change, message):
    lake.house.open(public_tables()[0])
    home, checkpoint = lake.home, lake.home / "lake.json"
    if change == "newer":
        checkpoint.write_text(checkpoint.read_text().replace('"format":2', '"format":3'))
    elif change == "no catalog":
        (home / "catalog.db").unlink()
    else:
        home = shutil.copytree(home, tmp_path / "copy")
        write(home / "wikiedits.toml", f'warehouse = "{lake.home}/warehouse"')
    with open_test_lake(home) as again, pytest.raises(UserError, match=message):
        again.contents()
