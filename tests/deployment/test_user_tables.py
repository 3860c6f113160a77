"""The files tables/NAME.sql in the lake's folder."""

from datetime import datetime

import dagster as dg
import pytest

from resources.errors import UserError
from tests.support.dumps import HIDDEN_TEXT, event, page, revision, tsv, write, xml
from tests.support.lake import everything_in
from tests.support.sensors import catch_up, run, scheduled
from wikiedits_assets.defs.sensors.schedules import hourly_tables
from wikiedits_assets.demo.synthetic_events import SyntheticStream, editor
from wikiedits_assets.ingest.building.user_tables import build_user_table
from wikiedits_assets.ingest.plan import stale_unpartitioned
from wikiedits_assets.query.user_queries import user_queries
from wikiedits_assets.tables.user_tables import stored_user_tables

TOTALS = "SELECT wiki_db, sum(edit_count) AS edits FROM wmf.edit_hourly_latest GROUP BY ALL;"


def define(lake, **queries):
    for name, text in queries.items():
        write(lake.home / f"tables/{name}.sql", text)


def build(lake):
    return lake.runner.build_stale(lambda house: list(stale_unpartitioned(house)))


def load_wiki(lake, wiki, edits=1):
    rows = tsv(*(event(number, wiki_db=wiki) for number in range(edits)))
    lake.load(write(lake.home.parent / f"2026-07.{wiki}.all-time.tsv", rows))


def test_a_table_follows_its_text_its_sources_and_its_file(lake):
    load_wiki(lake, "nnwiki", 2)
    define(lake, totals=TOTALS, all_edits="SELECT sum(edits) FROM my.totals")
    node = lake.definitions.resolve_asset_graph().get(dg.AssetKey(["my", "totals"]))
    assert (node.parent_keys, len(node.child_keys)) == ({dg.AssetKey("edit_hourly")}, 1)
    assert catch_up(lake)[0] == ["unpartitioned_tables"] * 2
    assert lake.rows("FROM my.totals, my.all_edits") == [("nnwiki", 2, 2)]

    load_wiki(lake, "sewiki")
    define(lake, all_edits="SELECT max(edits) AS most, count(*) AS wikis FROM my.totals")
    lake.maintain()
    assert lake.dicts("FROM my.all_edits") == [{"most": 2, "wikis": 2}]
    lake.runner.drop("nnwiki")
    assert lake.rows("FROM my.totals, my.all_edits") == [("sewiki", 1, 1, 1)]

    (lake.home / "tables/all_edits.sql").unlink()
    assert catch_up(lake)[0] == ["prepare_lake"]
    assert list(stored_user_tables(lake.house)) == ["totals"]
    assert not (lake.home / "warehouse/my/all_edits").exists()

    for path in lake.home.glob("warehouse/my/totals/data/*"):
        path.unlink()
    lake.maintain()
    assert lake.rows("FROM my.totals") == [("sewiki", 1)]
    (lake.home / "tables/totals.sql").unlink()
    lake.runner.drop("sewiki")
    assert stored_user_tables(lake.house) == {}


@pytest.mark.parametrize("is_broken", [False, True])
def test_what_a_wiki_hides_leaves_the_table_and_its_files(lake, tmp_path, caplog, is_broken):
    def load(day, hidden):
        pages = page(1, revision(1, "A secret", inner=hidden), revision(2, "Fine"))
        lake.load(write(tmp_path / "dump.xml", xml(pages)), as_of=datetime(2020, 2, day))

    load(1, None)
    define(lake, texts="SELECT revision_content_slots FROM mediawiki_content_history_v1")
    build(lake)
    assert "A secret" in str(lake.rows("FROM my.texts"))
    load(2, HIDDEN_TEXT)
    if is_broken:
        define(lake, texts="SELECT nonsense FROM pages")
    lake.maintain(expire_days=0)
    assert ("was emptied" in caplog.text) == bool(lake.runner.broken_tables) == is_broken
    assert lake.value("SELECT count(*) FROM my.texts") == (0 if is_broken else 2)
    assert not any("A secret" in text for text in everything_in(lake.home))


def test_a_broken_query_fails_alone_and_keeps_its_rows_until_a_drop(lake, caplog):
    load_wiki(lake, "nnwiki")
    define(lake, totals=TOTALS, copy="FROM my.totals")
    build(lake)
    define(lake, totals="SELEKT 1", other="SELECT 1")
    load_wiki(lake, "sewiki")
    jobs, said = catch_up(lake)
    assert sorted(jobs) == ["unpartitioned_tables", "unpartitioned_tables failed"]
    assert ("my.totals" in said, lake.rows("FROM my.copy")) == (True, [("nnwiki", 1)])
    lake.runner.drop("nnwiki")
    assert "tables/totals.sql" in caplog.text
    assert lake.rows("FROM my.totals") == lake.rows("FROM my.copy") == []


def test_a_table_on_live_events_waits_for_the_hour(lake, monkeypatch):
    def add_an_event(number):
        lake.replay([stream.change(datetime(2026, 8, 1, number), 1, "Frog", editor(1))])

    stream = SyntheticStream()
    monkeypatch.setenv("WIKIEDITS_FOLLOW", "madewiki")
    define(lake, events="SELECT count(*) FROM edit_events")
    add_an_event(1)
    catch_up(lake)
    add_an_event(2)
    assert (catch_up(lake)[0], lake.value("FROM my.events")) == ([], 1)
    (request,) = scheduled(lake, hourly_tables)
    assert (run(lake, request), lake.value("FROM my.events")) == (None, 2)


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("SELECT 1; SELECT 2", "one SELECT query"),
        ("DROP TABLE edit_events", "one SELECT query"),
        ("-- Nothing yet.", "one SELECT query"),
        ("SELECT sum(edit_count) FROM edit_hourly", "add the line -- all-snapshots"),
        ("FROM my.wrong", "It reads itself"),
        ("FROM wikiedits.redactions", "does not exist"),
        ("SELECT 1,\n  wikidb FROM edit_events", 'Candidate bindings: "wiki_db"'),
        ("SELECT 1,\n  2 + )", "LINE 2"),
        ("SELECT union_value(a := 1)", "or unions"),
        ("SELECT INTERVAL 1 DAY", "no type for intervals"),
    ],
)
def test_a_mistake_names_its_file_and_its_cause(lake, query, cause):
    define(lake, wrong=query)
    with pytest.raises(UserError, match=f"(?s)tables/wrong.sql: .*{cause}"):
        build_user_table(lake.pipeline, "my.wrong")


def test_a_file_as_people_save_it_and_columns_of_every_kind(lake):
    query = """-- Blå.
        SELECT 'å;' AS "A b", 1::TINYINT, 1.5, 2.5::DOUBLE, 3::FLOAT, sum(7) AS exact,
            NULL AS nothing, [1] AS list, {'a': 1} AS struct, MAP {'a': 1} AS map,
            DATE '2020-01-02' AS day, TIMESTAMPTZ '2020-01-02 03:00:00+02' AS at,
            TIME '03:04:05' AS time, 'x'::BLOB AS bytes, hash(1) AS big,
            'a'::ENUM ('a') AS label; -- The end.
    """
    write(lake.home / "tables/My Table-2.SQL", query.replace("\n", "\r\n").encode("utf-16"))
    write(lake.home / "tables/.#draft.sql", "An editor's lock file.")
    assert list(user_queries(lake.home)) == ["my.my_table_2"]
    for _ in range(2):
        build_user_table(lake.pipeline, "my.my_table_2")
    (row,) = lake.dicts("FROM my.my_table_2")
    assert (row["A b"], row["exact"], row["at"], len(row)) == ("å;", 7, datetime(2020, 1, 2, 1), 16)
    assert type(row["exact"]) is int
    assert (
        len(lake.house.open(stored_user_tables(lake.house)["my_table_2"]).iceberg.snapshots()) == 2
    )
