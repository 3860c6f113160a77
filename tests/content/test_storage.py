"""How the content tables lie on disk, and that other engines read the same rows."""

import random
import shutil
from datetime import datetime

import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.dumps import HIDDEN_TEXT, page, revision, write, xml
from tests.support.lake import everything_in, open_test_lake
from wikiedits_assets.lakehouse.duckdb.row_copy import RowCopy
from wikiedits_assets.tables.content_current.table import CONTENT_CURRENT
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY

TABLES = (CONTENT_HISTORY, CONTENT_CURRENT)


def load(lake, day, pages):
    dump = write(lake.home.parent / "dump.xml", xml(*pages.values()))
    lake.load(dump, scope="complete", as_of=datetime(2020, 2, day))


@pytest.fixture
def pages(lake):
    pages = {n: page(n, revision(n, f"text-{n}-")) for n in range(1, 21)}
    load(lake, 1, pages)
    return pages


def test_a_few_changes_are_marked_and_every_engine_reads_the_same_rows(
    lake, pages, tmp_path, monkeypatch
):
    monkeypatch.setenv("POLARS_ICEBERG_PLANNER", "pyiceberg")
    before = [lake.house.open(table).paths() for table in TABLES]
    pages[1] = page(1, revision(1, inner=HIDDEN_TEXT), revision(30, "new"))
    load(lake, 2, pages)
    del pages[2]
    load(lake, 3, pages)
    for table, (path,) in zip(TABLES, before, strict=True):
        assert [len(kept.deletes) for kept in lake.house.open(table).paths() if kept == path] == [1]
    with open_test_lake(shutil.copytree(lake.home, tmp_path / "copy")) as copy:
        for table, reader in [(table, reader) for table in TABLES for reader in (lake, copy)]:
            iceberg = reader.house.open(table).iceberg
            ours = reader.column(f"SELECT revision_id FROM {table.name} ORDER BY 1")
            assert ours == [*[1] * (table == CONTENT_HISTORY), *range(3, 21), 30]
            assert sorted(iceberg.scan().to_arrow()["revision_id"].to_pylist()) == ours
            assert sorted(polars.scan_iceberg(iceberg).collect()["revision_id"]) == ours
            assert reader.house.open(table).row_count() == len(ours)

    lake.maintain(expire_days=0)
    left = "".join(everything_in(lake.home))
    assert ["text-1-" in left, "text-2-" in left, "text-3-" in left] == [False, False, True]


def test_a_file_is_rewritten_once_much_of_it_is_marked(lake, pages):
    load(lake, 2, {n: xml_page for n, xml_page in pages.items() if n > 7})
    assert [path.deletes for table in TABLES for path in lake.house.open(table).paths()] == [(), ()]


def test_text_is_stored_once_in_page_and_time_order(lake, tmp_path):
    edits = [page(2 - n % 2, revision(n, f"only-{n}-")) for n in (3, 4, 1, 2)]
    lake.load(write(tmp_path / "dump.xml", xml(*edits)))
    assert sum("only-1-" in text for text in everything_in(lake.home)) == 1
    assert lake.column("SELECT revision_id FROM mediawiki_content_history_v1") == [1, 3, 2, 4]


def test_loading_an_unchanged_file_again_commits_nothing(lake, pages):
    before = sorted(lake.home.glob("warehouse/**/*.*"))
    load(lake, 1, pages)
    assert sorted(lake.home.glob("warehouse/**/*.*")) == before


@pytest.mark.parametrize("is_scattered", [False, True])
def test_rows_are_copied_in_order_wherever_they_lie(lake, tmp_path, is_scattered):
    keys = list(range(600))
    if is_scattered:
        random.Random(1).shuffle(keys)
    rows = pa.table({"key": keys, "text": [f"text {key}" for key in keys]})
    paths = [str(tmp_path / f"{n}.parquet") for n in range(2)]
    for number, path in enumerate(paths):
        pq.write_table(rows[300 * number :][:300], path, row_group_size=50)
    stored = lake.session.read_parquet(rows.schema, paths, addressed=True)
    query = "SELECT key, _file, _pos, 1000 AS _bytes FROM $stored WHERE key % 7 > 0"
    picks = lake.session.relation(query, stored=stored)
    batches = list(RowCopy(lake.house, lake.session, rows.schema, paths, picks, ["key"], 40_000))
    assert max(map(len, batches)) == 40
    texts = pa.concat_tables(batches)["text"].to_pylist()
    assert texts == [f"text {key}" for key in range(600) if key % 7]
    assert bool(list(lake.house.scratch.glob("*/*.arrow"))) == is_scattered
