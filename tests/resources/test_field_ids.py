from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.schema import index_by_name

from tests.support.dumps import event, page, revision, tsv, write, xml
from tests.support.field_ids import assert_field_ids, ids_in
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.iceberg.field_ids import first_schema, set_field_ids
from wikiedits_assets.lakehouse.parquet import write_rows
from wikiedits_assets.lakehouse.schema import BIGINT, STRING, STRINGS, TIMESTAMP, Column, Table
from wikiedits_assets.maintenance.tables import all_tables

SLOTS = pa.map_(STRING, pa.struct({"words": STRINGS, "at": TIMESTAMP, "sum": pa.decimal128(9, 2)}))
OLD = Table("wmf.things", "", (Column("slots", SLOTS, ""), Column("ø", BIGINT, "")), None)
NEW = replace(OLD, columns=(Column("tags", STRINGS, ""), *OLD.columns))
ROW = {"tags": ["x"], "slots": [("main", {"words": ["a"], "at": None, "sum": 1})], "ø": 7}


def test_every_data_file_of_a_load_has_its_tables_ids(lake, tmp_path):
    lake.load(write(tmp_path / "dump.xml", xml(page(1, revision(1)))))
    lake.load(write(tmp_path / "2026-07.nnwiki.2020.tsv", tsv(event())))
    tables = [table for table in all_tables() if lake.house.open(table).paths()]
    assert len(tables) > 8
    assert_field_ids(lake.house, *tables)
    for table in tables:
        assert ids_in(first_schema(table)) == index_by_name(lake.house.open(table).iceberg.schema())


def test_a_table_that_gained_a_column_has_its_own_ids_and_a_linked_file_stays_whole(lake):
    house, rows = lake.house, pa.Table.from_pylist([ROW], NEW.schema)
    house.open_for_writing(OLD)
    (kept,) = write_rows([rows], house.storage, f"{house.scratch}/kept", NEW)
    assert ids_in(house.storage.footer(kept).schema.to_arrow_schema()) == ids_in(first_schema(NEW))
    before = Path(kept).read_bytes()
    house.storage.link(kept, linked := f"{house.scratch}/linked.parquet")
    by_sql = lake.session.write(NEW, "FROM $new", house.scratch, new=lake.session.from_arrow(rows))
    by_arrow = write_rows([rows], house.storage, f"{house.scratch}/own", NEW)
    Draft(house.open(NEW), (), added=[linked, *by_sql, *by_arrow]).commit()

    assert_field_ids(house, NEW)
    assert Path(kept).read_bytes() == before
    stored = house.open(NEW)
    assert stored.iceberg.scan().to_arrow().to_pylist() == [ROW] * 3
    ours = lake.session.read_parquet(NEW.schema, stored.paths())
    assert lake.session.arrow("FROM $rows", rows=ours).to_pylist() == [ROW] * 3


def test_a_nested_column_that_the_table_lacks_takes_no_others_id(lake, tmp_path):
    rows = pa.Table.from_pylist([ROW], NEW.schema).add_column(0, "other", [[{"ø": 1}]])
    pq.write_table(rows, path := str(tmp_path / "wider.parquet"))
    set_field_ids(lake.house.storage, first_schema(NEW), path)
    numbered = pq.read_table(path)
    assert numbered.to_pylist() == rows.to_pylist()
    assert ids_in(numbered.drop_columns("other").schema) == ids_in(first_schema(NEW))
