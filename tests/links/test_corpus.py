"""corpus, blame --prose and the SQL functions, on one lake."""

import io
import json
from datetime import datetime

import duckdb
import pytest

from resources.errors import UserError
from tests.links.test_link_history import history
from tests.support.dumps import write, xml
from tests.support.lake import open_test_lake, wikiedits
from wikiedits_assets import connect
from wikiedits_assets.query.blame import blame
from wikiedits_assets.query.corpus import write_corpus
from wikiedits_assets.query.wiki_text import WikiText

FROG = "{{Infobox frog|legs=4}}A '''frog''' hops.\n== Food ==\n[[Fly|Flies]]."
PAGES = (
    history(1, FROG, f"{FROG}\n[[de:Frosch]]", title="Tree frog?"),
    history(2, "A toad.", "#REDIRECT [[Tree frog?]]", extra='<redirect title="Tree frog?"/>'),
    history(3, "#REDIRECT [[Tree frog?]]", "A newt."),
    history(4, None, "{{Stub}}"),
    history(5, "Hello.", title="User talk:Ann", namespace=3),
)


@pytest.fixture(scope="module")
def pond(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    with open_test_lake(folder / "lake") as lake:
        lake.load(write(folder / "dump.xml", xml(*PAGES)), scope="complete")
        yield lake


def corpus(lake, **options):
    written = write_corpus(
        lake.house, lake.session, "my_wiki", file := io.BytesIO(), False, **options
    )
    return [json.loads(line) for line in file.getvalue().splitlines()], written


def test_a_row_for_each_article_with_text(pond):
    (frog, newt), _ = corpus(pond)
    assert frog == {
        "id": "1",
        "url": "https://wiki.example.org/wiki/Tree_frog%3F",
        "title": "Tree frog?",
        "text": "A frog hops.\n\nFood\nFlies.",
        "revision_id": 11,
        "revision_dt": "2020-01-01T00:11:00",
    }
    assert newt["text"] == "A newt."
    assert [row["text"] for row in corpus(pond, namespaces=[3])[0]] == ["Hello."]


def test_redirects_are_those_of_the_time(pond):
    def ids(minute):
        rows, written = corpus(pond, at=datetime(2020, 1, 1, 0, minute))
        return [row["id"] for row in rows], written.without_text

    assert list(map(ids, (20, 30, 40))) == [(["1", "2"], 0), (["1"], 0), (["1", "3"], 1)]
    with pytest.raises(UserError, match="no page with text in namespace 0 at 2020-01-01 00:05"):
        ids(5)


@pytest.mark.deployment
@pytest.mark.parametrize(("suffix", "builder"), [("parquet", "parquet"), ("jsonl", "json")])
def test_datasets_reads_the_sections(pond, tmp_path, monkeypatch, suffix, builder):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    from datasets import Dataset

    wikiedits(
        pond.home, "corpus", "my_wiki", "--sections", "--output", path := tmp_path / f"a.{suffix}"
    )
    rows = getattr(Dataset, f"from_{builder}")(str(path), cache_dir=str(tmp_path / "cache"))
    assert [(row["id"], row["section"], row["headings"], row["text"]) for row in rows] == [
        ("1", 0, [], "A frog hops."),
        ("1", 1, ["Food"], "Flies."),
        ("3", 0, [], "A newt."),
    ]


def test_blame_for_prose_gives_a_language_link_no_words(pond):
    wiki = WikiText(pond.house, pond.session, "my_wiki")
    assert {run.revision_id for run in blame(wiki, 1).runs} == {10, 11}
    assert [(run.revision_id, run.words) for run in blame(wiki, 1, prose=True).runs] == [(10, 5)]


def test_sql_and_notebooks_read_wikitext(pond):
    query = """SELECT plain_text(text, wiki_id)[:6], templates(text, wiki_id)[1].parameters['legs']
        FROM revisions WHERE revision_id IN (10, 40) ORDER BY revision_id"""
    with connect(pond.home) as notebook:
        assert pond.rows(query) == notebook.sql(query).fetchall() == [("A frog", "4"), (None, None)]
    with pytest.raises(duckdb.Error, match="the lake has no wiki called 'mywiki'"):
        pond.rows("SELECT plain_text('a', 'mywiki')")
