"""A data file that is missing or cut is let go only when all of its rows can be made again."""

from datetime import datetime
from pathlib import Path

import pytest

from resources.errors import UserError
from tests.support.dumps import event, page, revision, tsv, write, xml
from wikiedits_assets.tables.content_current.table import CONTENT_CURRENT
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.history.table import HISTORY

DAMAGE = {"away": Path.unlink, "cut": lambda path: path.write_bytes(path.read_bytes()[:-40])}
TEXTS = "SELECT text FROM pages ORDER BY page_id"


@pytest.fixture
def parts(lake, tmp_path):
    def load(number):
        dump = write(
            tmp_path / f"{number}.xml", xml(page(number, revision(number, f"text {number}")))
        )
        lake.load(dump, scope="partial", as_of=datetime(2020, 2, number))

    load(1)
    load.first_file = Path(lake.house.open(CONTENT_HISTORY).paths()[0].location)
    load(2)
    return load


@pytest.mark.parametrize("how", DAMAGE)
def test_it_stops_the_run_until_it_is_back_or_its_dump_is_loaded_again(lake, parts, how):
    saved, before = parts.first_file.read_bytes(), lake.state()
    DAMAGE[how](parts.first_file)
    with pytest.raises(UserError, match=parts.first_file.name):
        lake.run("content", "my_wiki")
    assert lake.state() == before
    parts.first_file.write_bytes(saved)
    lake.run("content", "my_wiki")
    assert lake.column(TEXTS) == ["text 1", "text 2"]

    DAMAGE[how](parts.first_file)
    with pytest.raises(UserError, match=f"{parts.first_file.name}.*only 0 can be made again"):
        parts(2)
    parts(1)
    assert lake.column(TEXTS) == ["text 1", "text 2"]
    assert lake.value("SELECT count(*) FROM mediawiki_content_history_v1") == 2


def test_a_whole_dump_replaces_every_lost_file(lake, parts, tmp_path):
    for path in lake.home.glob("warehouse/wmf_content/**/*.parquet"):
        path.unlink()
    whole = write(tmp_path / "whole.xml", xml(page(1, revision(1, "text 1"))))
    lake.load(whole, scope="complete", as_of=datetime(2020, 3, 1))
    assert lake.column(TEXTS) == ["text 1"]


def test_loading_again_repairs_a_lake_that_lost_all_its_files(lake):
    lake.load(dump := write(lake.home.parent / "dump.xml", xml(page(1, revision(1, "text 1")))))
    before = lake.rows("FROM mediawiki_history"), lake.rows("FROM namespaces")
    for path in lake.home.glob("warehouse/**/*.parquet"):
        path.unlink()
    lake.load(dump)
    assert lake.column(TEXTS) == ["text 1"]
    assert (lake.rows("FROM mediawiki_history"), lake.rows("FROM namespaces")) == before


def test_content_current_is_made_again_from_content_history(lake, parts):
    for how, path in zip(DAMAGE.values(), lake.house.open(CONTENT_CURRENT).paths(), strict=True):
        how(Path(path.location))
    lake.run("content", "my_wiki")
    assert lake.column(TEXTS) == ["text 1", "text 2"]


def test_a_cut_file_of_history_is_named_and_loading_again_repairs_it(lake, tmp_path):
    lake.load(dump := write(tmp_path / "2026-07.nnwiki.all-time.tsv", tsv(event(1))))
    DAMAGE["cut"](path := Path(lake.house.open(HISTORY).paths()[0].location))
    with pytest.raises(UserError, match=f"{path.name} is missing or cut off"):
        lake.materialize(["edit_hourly"], "2026-07|nnwiki")
    lake.load(dump)
    assert lake.column("SELECT revision_id FROM mediawiki_history") == [1]
