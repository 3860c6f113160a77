"""`wikiedits_assets.connect()`, and every example in the docs that reads the lake."""

import re
import sys

import duckdb
import pytest

import wikiedits_assets
from resources.errors import UserError
from tests.support.dumps import write
from tests.support.lake import PROJECT, real, wikiedits

EDITS = "SELECT sum(edit_count) FROM wmf.edit_hourly WHERE wiki_db = 'madewiki'"


def examples(page, language):
    text = (PROJECT / "docs" / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def test_snapshots_are_never_mixed_by_accident(full_lake):
    june, july = (full_lake.value(f"{EDITS} AND snapshot = '2026-0{n}'") for n in (6, 7))
    with wikiedits_assets.connect(full_lake.home) as lake:
        assert lake.sql(EDITS.replace("hourly", "hourly_latest")).fetchall() == [(july,)]
        for table in ("edit_hourly", "mediawiki_history", "edit_details", "editor_retention"):
            with pytest.raises(duckdb.CatalogException, match=f"{table} does not exist"):
                lake.sql(f"FROM wmf.{table}")
    with wikiedits_assets.connect(full_lake.home, snapshot="2026-06") as lake:
        assert lake.sql(EDITS).fetchall() == [(june,)]
        assert lake.sql(EDITS.replace("hourly", "details")).fetchall() == [(june,)]
    with wikiedits_assets.connect(full_lake.home, all_snapshots=True) as lake:
        assert lake.sql(EDITS).fetchall() == [(june + july,)]


def test_mistakes(full_lake, tmp_path):
    with pytest.raises(UserError, match=r"no snapshot 2020-01\. It has .*2026-06, 2026-07"):
        wikiedits_assets.connect(full_lake.home, snapshot="2020-01")
    with pytest.raises(UserError, match="not both"):
        wikiedits_assets.connect(full_lake.home, snapshot="2026-06", all_snapshots=True)
    with pytest.raises(UserError, match="There is no lake in"):
        wikiedits_assets.connect(tmp_path / "typo")


@pytest.mark.parametrize(("page", "count"), [("cookbook.md", 11), ("editors.md", 3)])
def test_the_docs_queries_have_answers(full_lake, page, count):
    """The recipes for text over time have tests of their own, on a wiki with old texts."""
    queries = examples(page, "sql")[:count]
    assert len(queries) == count
    with wikiedits_assets.connect(full_lake.home) as lake:
        for query in queries:
            assert lake.sql(query).fetchall(), query


def test_the_cookbooks_python_runs_beside_a_users_own_resources(full_lake, tmp_path):
    write(tmp_path / "resources.py", "OWNER = 'user'")
    afterwards = """
import resources
again = wikiedits_assets.connect(snapshot="2026-07").sql(by_year).fetchall()
print(__import__("resources") is resources, resources.OWNER, sum(dict(again).values()))
print(by_pandas["edits"].sum(), by_polars["edits"].sum(), sum(rows["edit_count"].to_pylist()))
"""
    notebook = "".join([*examples("cookbook.md", "python"), afterwards])
    output = wikiedits(full_lake.home, "-c", notebook, program=sys.executable, cwd=tmp_path)
    assert output.splitlines()[-2:] == ["True user 1501", "1501 1501 1501"]


def test_the_queries_for_page_text_have_answers(full_lake):
    *answered, lacking_text = map(full_lake.rows, examples("content.md", "sql"))
    assert (list(map(bool, answered)), lacking_text) == ([True] * 3, [])


def test_the_docs_account_for_a_plain_sum(full_lake):
    *_, account = examples("wikistats.md", "sql")
    rows = full_lake.dicts(account)
    assert sum(row["on_deleted_pages"] for row in rows) > 0
    assert all(row["plain_sum"] - row["on_deleted_pages"] == row["wikistats"] for row in rows)


def test_the_walk_through_finds_what_it_says(lake):
    lake.load(real("xml/aawiki-20260101-pages-meta-history.xml.7z"), links=True)
    queries, answers = (examples("walk-through.md", language) for language in ("sql", "text"))
    assert len(queries) == 2
    for query, shown in zip(queries, answers, strict=True):
        assert shown.split()[3:] == [str(cell) for row in lake.rows(query) for cell in row]
