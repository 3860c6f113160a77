import csv
import io
import json

import pandas as pd
import pyarrow.parquet as pq
import pytest

from resources.errors import UserError
from wikiedits_assets.query.output import MAX_TABLE_ROWS, save, show

TEXTS = ["=1+1", "+x", "-x", "@x", "\tx", "\r=x", " =x", 'a,"b"\n', "plain"]


def result(lake):
    return lake.session.connection.sql(
        'SELECT unnest($texts) AS "=t", -5 AS n', params={"texts": TEXTS}
    )


def test_csv_disarms_formulas_but_not_numbers(lake, tmp_path):
    assert save(result(lake), "csv", tmp_path / "out") == 8
    with (tmp_path / "out").open(newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["'=t", "n"]
    assert rows == [[f"'{text}", "-5"] for text in TEXTS[:-2]] + [
        [text, "-5"] for text in TEXTS[-2:]
    ]


def test_apostrophes_are_counted_in_the_one_run_of_a_query(lake, tmp_path):
    query = "SELECT if(random() < 0.5, '-revi', chr(39) || '-x') AS a, '=' AS b FROM range(9000)"
    changed = save(lake.session.connection.sql(query), "csv", tmp_path / "out")
    assert changed == 9000 + (tmp_path / "out").read_text().count("'-revi")


def test_tsv_jsonl_and_parquet_are_exact(lake, tmp_path):
    expected = [{"=t": text, "n": -5} for text in TEXTS]
    save(result(lake), "jsonl", tmp_path / "a")
    save(result(lake), "parquet", tmp_path / "b")
    assert save(result(lake), "tsv", tmp_path / "c") == 0
    assert pd.read_csv(tmp_path / "c", sep="\t").to_dict("records") == expected
    assert list(map(json.loads, (tmp_path / "a").read_text().splitlines())) == expected
    assert pq.read_table(tmp_path / "b").to_pylist() == expected


def test_parquet_keeps_every_digit_of_a_sum(lake, tmp_path):
    def saved(query):
        save(lake.session.connection.sql(query), "parquet", tmp_path / "a")
        return pq.read_table(tmp_path / "a")

    n = 2**53 + 1
    rows = saved(f"SELECT sum({n}) AS n, [{{'a HUGEINT,': sum({n})}}] AS inner")
    assert rows.to_pylist() == [{"n": n, "inner": [{"a HUGEINT,": n}]}]
    assert rows["n"].type == "int64"
    assert saved(f"SELECT {2**70 + 1} AS n").to_pylist() == [{"n": 2**70 + 1}]
    with pytest.raises(UserError, match="over 38 digits"):
        saved(f"SELECT {2**127 - 1}")


def test_jsonl_has_null_for_numbers_that_json_lacks(lake, tmp_path):
    rows = lake.session.connection.sql("SELECT unnest(['nan', 'inf', '0.5'])::DOUBLE AS n")
    save(rows, "jsonl", tmp_path / "a")
    assert (tmp_path / "a").read_text().split() == ['{"n":null}', '{"n":null}', '{"n":0.5}']


def test_a_table_shows_markup_and_escape_codes_as_text_and_says_when_it_is_cut(lake):
    out, sql = io.StringIO(), lake.session.connection.sql
    assert not show(sql("SELECT '[red]' || chr(27) || '[2J :smile:' AS a, NULL AS a"), out)
    assert r"[red]\x1b[2J :smile:   NULL" in out.getvalue()
    assert show(sql(f"FROM range({MAX_TABLE_ROWS + 1})"), out)
