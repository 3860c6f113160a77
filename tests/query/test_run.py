"""What `wikiedits sql` refuses, warns of, and can see."""

import duckdb
import pyarrow as pa
import pytest

import wikiedits_assets
from resources.errors import UserError


@pytest.mark.parametrize(
    "statement",
    [
        "create table wmf.mine as select 1",
        "CREATE OR REPLACE VIEW mine AS FROM pages; FROM mine",
        '/* Kept? */ create table "my"."a b" as pivot pages on wiki_db',
        "delete from wmf_content.pages",
        "with new as (from pages) insert into pages from new",
        "drop view wmf.namespaces",
        "drop schema wmf cascade",
        "comment on table pages is 'Mine'",
    ],
)
def test_a_change_that_would_not_be_kept_is_refused(two_wikis, statement):
    with pytest.raises(UserError, match=f"would not be kept.*{two_wikis.home}/tables/"):
        two_wikis.rows(statement)


def test_temporary_tables_macros_and_attached_files_can_be_written(lake, tmp_path):
    script = f"""CREATE MACRO twice(n) AS 2 * n;
        CREATE TEMP TABLE step AS SELECT twice(1) AS n; INSERT INTO step VALUES (3);
        ATTACH '{tmp_path}/kept.duckdb'; CREATE TABLE kept.one AS FROM step;
        USE kept; CREATE TABLE two AS FROM one; USE memory; DETACH kept; FROM step"""
    assert lake.column(script) == [2, 3]
    with duckdb.connect(tmp_path / "kept.duckdb") as kept:
        assert kept.sql("FROM two").fetchall() == [(2,), (3,)]


@pytest.mark.parametrize(
    ("condition", "notice"),
    [
        ("wiki_db = 'my_wiki' -- or wiki_db = 'x'", None),
        ("wiki_db = 'my_' || 'wiki' AND text = 'x'", None),
        ("pages.WIKI_ID='mywiki'", "no wiki called 'mywiki'. It has my_wiki, nnwiki."),
        ("wiki_db IN ('my_wiki', 'dewiki')", "no wiki called 'dewiki'"),
        ("'madewiki' = wiki_db", "run wikiedits demo, and set WIKIEDITS_HOME="),
        (
            "page_id IN (SELECT page_id FROM links)",
            "any wiki. Repeat load or build with --links",
        ),
        ("EXISTS (SELECT 1 AS links)", None),
        ("wiki_db = 'my_wiki' AND EXISTS (FROM revision_changes)", "no rows of my_wiki"),
    ],
)
def test_a_wiki_that_the_lake_lacks_gets_a_notice(two_wikis, caplog, condition, notice):
    two_wikis.rows(f"FROM pages WHERE {condition}")
    assert [notice in message for message in caplog.messages] == [True] * bool(notice)


def test_each_wiki_that_it_lacks_gets_one(two_wikis, caplog):
    two_wikis.rows("FROM pages WHERE wiki_db IN ('dewiki', 'my_wiki', 'frwiki')")
    assert [message.split("'")[1] for message in caplog.messages] == ["dewiki", "frwiki"]


@pytest.mark.parametrize("columns", ["page_id", "page_namespace_id, page_name"])
def test_edits_join_their_pages(two_wikis, columns):
    query = f"""SELECT pages.page_title, count(*), max(edits.revision_comment), max(edits.user_id)
        FROM edit_details_latest AS edits JOIN pages USING (wiki_db, {columns})
        GROUP BY 1 ORDER BY 1"""
    assert two_wikis.rows(query) == [
        ("Pond:_a_life", 1, "Dug", 1),
        ("Talk:Pond:_a_life", 2, None, 1),
    ]


def test_other_programs_tables_are_read_as_iceberg_defines_them(lake):
    rows, catalog = pa.table({"n": [1, 2, 3], "old": ["a", "b", "c"]}), lake.house.catalog
    reserved = ("temp", "t"), ("information_schema", "i")  # DuckDB has its own of these names.
    named = ("team", "edit_hourly"), ("team.a b", "it's"), ("wmf", "x"), ("my", "y")
    for space, name in *reserved, *named:
        catalog.create_namespace_if_not_exists(space)
        (table := catalog.create_table(f"{space}.{name}", rows.schema)).append(rows)
    table.delete("n = 2")
    with table.update_schema() as update:
        update.rename_column("old", "new")

    assert lake.rows("SELECT sum(n) FROM team.edit_hourly", all_snapshots=False) == [(6,)]
    assert lake.value('SELECT count(*) FROM "team.a b"."it\'s" JOIN x USING (n)') == 3
    with pytest.raises(UserError, match=r"The lake has .*team\.edit_hourly"):
        lake.rows("FROM team.typo")
    assert ("my", "y") in [row[1:3] for row in lake.rows("SHOW ALL TABLES")]
    with wikiedits_assets.connect(lake.home) as connection:
        assert connection.sql("SELECT new FROM my.y ORDER BY 1").fetchall() == [("a",), ("c",)]
        assert connection.sql("FROM pages").fetchall() == []
        assert len(connection.sql("FROM memory.temp.t")) == 3
