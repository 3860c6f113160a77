"""Spark against the default engine, and the two routes to content_current. Needs `make spark`."""

import os
from dataclasses import replace
from datetime import datetime
from functools import partial

from benchmarks.content import WIKI
from benchmarks.history import history_dump
from benchmarks.in_process import load_history_only, open_pipeline
from benchmarks.measure import empty_home, in_empty_lake, report, seconds
from benchmarks.xml_inputs import current_pages
from resources.settings import load_settings
from tests.support.building import load
from tests.support.cluster import TOOLS
from wikiedits_assets.defs.resources import resources_for
from wikiedits_assets.ingest.building.derived import build_from_upstream
from wikiedits_assets.inputs.discovery import LoadOptions
from wikiedits_assets.lakehouse.schema import STRING, STRINGS
from wikiedits_assets.tables.content_current.merge import draft_current
from wikiedits_assets.tables.content_current.table import CONTENT_CURRENT
from wikiedits_assets.tables.edit_hourly.dimensions import edit_hourly_query
from wikiedits_assets.tables.history.table import HISTORY


def use_spark(home):
    (home / "wikiedits.toml").write_text(
        f'engine = "spark"\nmemory_limit = "6GiB"\nspark_jars = "{TOOLS / "jars"}"\n'
        f'[spark_properties]\n"spark.sql.shuffle.partitions" = "{4 * os.cpu_count()}"'
    )
    return resources_for(load_settings(home))["engine"]


def plain_spark(spark, dump, folder):
    """Its CSV reader into Parquet, then the same query. It undoes no escapes and checks nothing."""
    from wikiedits_assets.lakehouse.spark.translate import for_spark, spark_type

    fields = list(HISTORY.schema)[:-1]
    schema = ", ".join(
        f"{f.name} {spark_type(STRING if f.type == STRINGS else f.type)}" for f in fields
    )
    cells = [
        f"coalesce(split({f.name}, ','), array()) AS {f.name}" if f.type == STRINGS else f.name
        for f in fields
    ]
    rows = spark.read.csv(str(dump), schema, sep="\t", quote="")
    rows.selectExpr(cells).write.parquet(f"{folder}/history")
    stored = spark.read.parquet(f"{folder}/history").selectExpr("*", "'x' AS snapshot")
    stored.createOrReplaceTempView("history")
    given = dict.fromkeys(["wiki", "project", "snapshot"], "x") | {
        "since": datetime.min,
        "until": datetime.max,
        "is_listed_bot": None,
    }
    query = for_spark(edit_hourly_query().replace("$history", "history"), given)
    spark.sql(query).write.parquet(f"{folder}/edit_hourly")


def against_plain_spark():
    dump = history_dump(3_000_000)
    default = in_empty_lake("load", dump).seconds
    with empty_home() as home:
        engine = use_spark(home)
        with open_pipeline(home) as pipeline, engine.session(pipeline.lake) as sql:
            sql.rows("SELECT 1")
            peer = seconds(plain_spark, sql.spark, dump, home)
            ours = seconds(load, replace(pipeline, engine=sql), [dump], LoadOptions())
    for what, time_taken, target in (
        ("the default engine", default, 4.5),
        ("ENGINE=spark", ours, 1),
    ):
        detail = f"{peer:.0f} s against {time_taken:.0f} s"
        report(f"Plain Spark ÷ `load` on {what}", peer / time_taken, at_least=target, detail=detail)


def scan_or_changelog(pages=100_000):
    """English Wikipedia changes about 0.2% of its pages in a day, and 0.01% in an hour."""

    def timed_from_the_same_state(sql, by_changelog):
        before, results = lake.open(CONTENT_CURRENT).iceberg, []
        pipeline = replace(on_duckdb, engine=sql, results=results)
        route = partial(draft_current, by_changelog=by_changelog)
        elapsed = seconds(
            build_from_upstream, pipeline, "content_current", (WIKI,), False, False, route
        )
        assert results[0].report["updates"] or results[0].report["inserts"]
        if not by_changelog:  # Only the changelog's result stays, as it goes last.
            snapshots = lake.open(CONTENT_CURRENT).iceberg.manage_snapshots()
            snapshots.set_current_snapshot(before.metadata.current_snapshot_id).commit()
        return elapsed

    with empty_home() as home:
        engine = use_spark(home)
        with open_pipeline(home) as on_duckdb, engine.session(lake := on_duckdb.lake) as spark:
            load_history_only(on_duckdb, current_pages(pages))
            timed_from_the_same_state(spark, by_changelog=True)  # The backfill also warms Java up.
            share = 0.0
            for month, size, more in ((2, "An hour's", 0.0001), (3, "A day's", 0.002)):
                dump = current_pages(pages, share := share + more)
                load_history_only(on_duckdb, dump, datetime(2026, month, 1))
                routes = ((on_duckdb.duckdb, False), (spark, False), (spark, True))
                on_duck, scan, changelog = (timed_from_the_same_state(*route) for route in routes)
                detail = f"changelog {changelog:.1f} s, scan {scan:.1f} s, DuckDB {on_duck:.1f} s"
                print(f"| {size} changes: changelog ÷ scan | {changelog / scan:.2f} | | {detail} |")
