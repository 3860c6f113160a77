"""Spark's own maintenance of our tables changes nothing that later commands give."""

import shutil
from datetime import timedelta
from functools import partial
from pathlib import Path
from random import Random

import pytest

from tests.support.dumps import HIDDEN_USER, event, page, revision, tsv, write, xml
from tests.support.logs import item
from wikiedits_assets.demo.synthetic_events import SyntheticStream, editor
from wikiedits_assets.maintenance.tables import all_tables
from wikiedits_assets.times import utc_now

YESTERDAY = utc_now().replace(microsecond=0) - timedelta(days=1)
PAGES = [page(n, revision(n, f"text [[Page {n + 1}]]")) for n in range(1, 6)]


def rewrite_all(lake):
    """Returns the files of statistics."""
    tables = [table for table in all_tables() if lake.house.open(table).paths()]
    with lake.spark() as sql:
        call = "CALL wikiedits.system.{}(table => 'wikiedits.{}'{})".format
        for table in tables:
            options = ", options => map('rewrite-all', 'true')"
            (result,) = sql.spark.sql(call("rewrite_data_files", table.name, options)).collect()
            assert result.rewritten_data_files_count, table.name
        sql.spark.sql(call("compute_table_stats", "wmf.namespaces", ""))
        sql.spark.sql(call("compute_partition_stats", "wmf.namespaces", ""))
    metadata = lake.house.catalog.load_table("wmf.namespaces").metadata
    return [file.statistics_path for file in (*metadata.statistics, *metadata.partition_statistics)]


def events(minute):
    return [
        SyntheticStream(wiki, dice=Random(f"{wiki}{minute}"), _revision_ids=iter([minute])).change(
            YESTERDAY + timedelta(minutes=minute), 1, "Frog", editor(minute)
        )
        for wiki in ("onewiki", "twowiki")
    ]


@pytest.mark.deployment
def test_commands_give_the_same_rows_after_rewrite_data_files(on_spark, tmp_path):
    def year(number, **cells):
        rows = tsv(event(number, f"{number}-01-01 00:00:00", **cells))
        return write(tmp_path / f"2026-07.nnwiki.{number}.tsv", rows)

    def dump(day, *elements, kind="meta-history"):
        return write(tmp_path / f"my_wiki-202002{day:02}-pages-{kind}.xml", xml(*elements))

    on_duckdb = partial(on_spark, engine="'duckdb'")
    with on_duckdb(tmp_path / "control") as lake:
        logs = (dump(n, item(n, "newusers/create", f"User:U{n}"), kind="logging") for n in (1, 2))
        lake.load(year(2023), gone := year(2024), dump(1, *PAGES[:2]), next(logs))
        lake.load(dump(2, *PAGES[:3]), next(logs))
        lake.replay(events(1))
        gone.unlink()
    shutil.copytree(tmp_path / "control", tmp_path / "rewritten")
    with on_spark(tmp_path / "rewritten") as lake:
        statistics = rewrite_all(lake)

    hiding = page(1, revision(1, "text [[Page 2]]", user=HIDDEN_USER))
    commands = [
        lambda lake: lake.load(year(2025)),
        lambda lake: lake.replay(events(2)[:1]),
        lambda lake: lake.runner.drop("my_wiki", source=4),
        lambda lake: lake.runner.drop("my_wiki", source=3),
        lambda lake: lake.load(dump(3, hiding, PAGES[4]), scope="partial"),
        lambda lake: lake.maintain(expire_days=0),
    ]
    with on_duckdb(tmp_path / "control") as control, on_duckdb(tmp_path / "rewritten") as rewritten:
        for number, command in enumerate(commands):
            command(control), command(rewritten)
            assert rewritten.contents() == control.contents(), number
        assert [Path(path).exists() for path in statistics] == [True, True]
