"""A lake outlives the version that wrote it, and the folder that it was in."""

import shutil
import tarfile
from pathlib import Path

import pytest

from resources.errors import UserError
from tests.support.dumps import event, tsv, write
from tests.support.lake import open_test_lake
from wikiedits_assets.tables.discovery import public_tables

# What `python -m tests.maintenance.write_lake` gave when each format was released.
ROWS = {
    "lake-format-1.tar.xz": {
        "wmf.mediawiki_history": 30,
        "wmf.edit_hourly": 30,
        "wmf.wikistats_monthly": 110,
        "wmf_content.mediawiki_content_history_v1": 30,
        "wmf_content.mediawiki_content_current_v1": 5,
        "wmf.edit_events": 8,
        "wmf.trending_snapshot": 2,
        "wmf.edit_hourly_live": 4,
    }
}


@pytest.mark.parametrize("name", ROWS)
def test_a_lake_of_each_released_format_opens_whole(lake, tmp_path, name):
    with tarfile.open(Path(__file__).with_name(name)) as archive:
        archive.extractall(tmp_path / "old", filter="data")
    with open_test_lake(tmp_path / "old", lake.runner.instance) as old:
        assert {table: len(rows) for table, rows in old.contents().items() if rows} == ROWS[name]
        assert old.value("SELECT sum(edit_count) FROM edit_hourly_latest") == 30
        assert old.trending().entries[0].title == "News"
        old.runner.instance.add_dynamic_partitions("wiki", ["madewiki"])
        old.run("content", "madewiki")
        assert old.metadata("content_current")["updates"] == 0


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
