from datetime import datetime

import pytest

from tests.support.dumps import HIDDEN_TEXT, page, revision, write, xml
from tests.support.lake import everything_in
from wikiedits_assets.lakehouse.audit import Finding
from wikiedits_assets.mediawiki.namespaces import namespaces_of_dump
from wikiedits_assets.mediawiki.xml import chunks
from wikiedits_assets.tables.discovery import declarations

ROWS = """SELECT target, added_revision_id, removed_revision_id FROM link_history
    WHERE page_id = 1 ORDER BY ALL"""


def history(page_id, *texts, **options):
    """Returns a page whose revisions are numbered 10, 11… for page 1, a minute apart."""
    revisions = [
        revision(n, text, parent=n - 1 if n % 10 else None, inner=None if text else HIDDEN_TEXT)
        for n, text in enumerate(texts, 10 * page_id)
    ]
    return page(page_id, *revisions, **options)


@pytest.fixture
def load(lake, tmp_path):
    days = iter(range(1, 29))

    def load(*pages, name="dump.xml", **options):
        dump = write(tmp_path / name, xml(*pages))
        lake.load(dump, as_of=datetime(2020, 2, next(days)), scope="complete", **options)

    return load


def test_links_over_time_and_where_they_arrive(lake, load):
    cited = "<ref>[https://www.Example.org/a A]</ref>"
    load(
        history(1, "[[toad]] [[newt]]", "[[toad|x]]", f"[[toad]] [[newt]] [[saga:x]] {cited}"),
        history(
            2, "A toad.", "#REDIRECT [[frog#Toads]]", title="Toad", extra='<redirect title="Frog"/>'
        ),
        history(3, "#VIDARE [[toad]]", "A frog.", title="Frog"),
        history(4, "x", title="Who? (A/b: 100% é)"),
        links=True,
    )
    assert lake.rows(ROWS) == [
        ("Newt", 10, 11),
        ("Newt", 12, None),
        ("Saga:X", 12, None),
        ("Toad", 10, None),
        ("https://www.Example.org/a", 12, None),
    ]
    columns = "target_namespace_id, target_page_id, domain, is_in_reference"
    assert lake.rows(f"SELECT {columns} FROM links WHERE page_id = 1 ORDER BY target") == [
        (0, None, None, None),
        (100, None, None, None),
        (0, 3, None, None),
        (None, None, "example.org", True),
    ]

    def then(minute):
        links = f"links_at('2020-01-01 00:{minute}')"
        return dict(lake.rows(f"SELECT target, target_page_id FROM {links} WHERE page_id = 1"))

    assert (then(9), then(11)) == ({}, {"Toad": None})
    assert [then(minute)["Toad"] for minute in (20, 21, 30, 31)] == [2, None, None, 3]
    redirects = "SELECT page_redirect_target FROM pages_at('2020-01-01 00:{}') WHERE page_id = {}"
    assert [lake.value(redirects.format(n, n // 10)) for n in (20, 21, 30, 31)] == [
        None,
        "Frog",
        "Toad",
        None,
    ]
    assert lake.rows("SELECT text, url FROM revisions WHERE page_id = 4") == [
        ("x", "https://wiki.example.org/wiki/Who%3F_(A/b:_100%25_%C3%A9)")
    ]


def test_a_refresh_reads_only_changed_pages_even_after_a_failed_one(lake, load, monkeypatch):
    others = [history(n, "No link.") for n in range(3, 9)]
    load(history(1, "[[/a]]", "[[/a]] "), history(2, "[[b]]"), *others, links=True)
    assert lake.metadata("link_history")["pages"] == 8

    moved = history(1, "[[/a]]", "[[/a]] ", title="User talk:Ann", namespace=3)
    with monkeypatch.context() as patch:
        declared = declarations()["link_history"]
        patch.setitem(vars(declared), "audit", lambda *_: [Finding(declared.checks[0], "No")])
        with pytest.raises(Exception, match="No"):
            load(moved, *others)
    assert lake.rows(ROWS) == [("/a", 10, None)]
    load(moved, *others)
    assert lake.metadata("link_history")["pages"] == 2
    assert lake.rows("SELECT page_id, target FROM link_history") == [(1, "User_talk:Ann/a")]

    load(moved, *others, links=False)
    for name in ("link_history", "link_pages"):
        assert not lake.house.open(declarations()[name].table).partitions()


def test_a_new_namespace_respells_the_links_of_unchanged_pages(lake, tmp_path):
    dump = xml(history(1, "[[portal:a]]"))
    lake.load(write(tmp_path / "1.xml", dump), links=True)
    assert lake.column("SELECT target FROM links") == ["Portal:a"]
    lake.load(write(tmp_path / "2.xml", dump.replace(b'"100">Saga', b'"102">Portal')))
    assert lake.rows("SELECT target_namespace_id, target FROM links") == [(102, "Portal:A")]


def test_an_older_dump_renames_no_namespace(lake, tmp_path):
    dump = xml(history(1, "[[saga:a]]"), history(2, "b", title="Saga:A", namespace=100))
    lake.load(write(tmp_path / "new.xml", dump), as_of=datetime(2020, 3, 1), links=True)
    older = dump.replace(b"Saga", b"Tale").replace(b"example.org/wiki/", b"example.org/")
    lake.load(write(tmp_path / "old.xml", older), as_of=datetime(2020, 2, 1))
    assert lake.rows("SELECT target, target_page_id FROM links") == [("Saga:A", 2)]
    assert lake.value("SELECT max(url) FROM pages") == "https://wiki.example.org/wiki/Saga:A"


@pytest.mark.deployment
def test_loading_a_dump_again_adds_what_the_lake_lacks_of_its_header(lake, tmp_path, monkeypatch):
    special = b'<namespaces><namespace key="-1">Especial</namespace>'
    dump = xml(history(1, "[[especial:a]] [[b]]")).replace(b"<namespaces>", special)
    with monkeypatch.context() as patch:
        patch.setattr(chunks, "namespaces_of_dump", lambda titles: namespaces_of_dump(titles)[1:])
        lake.load(path := write(tmp_path / "dump.xml", dump))
    assert lake.value("SELECT min(namespace_id) FROM namespaces") == 0
    lake.load(path, links=True)
    assert lake.column("SELECT target FROM links") == ["B"]


@pytest.mark.deployment
def test_a_wikipedia_under_another_name_knows_its_own_prefix(lake, tmp_path):
    dump = xml(history(1, "[[nn:a]]")).replace(b"wiki.example.org", b"nn.wikipedia.org")
    lake.load(write(tmp_path / "dump.xml", dump), wiki="mine", links=True)
    assert lake.rows("SELECT kind, target FROM links") == [("page", "A")]


def test_current_text_gives_links_with_no_dates(lake, load):
    code = revision(20, "x = a[[1]]", extra="<model>Scribunto</model>")
    pages = page(1, revision(11, "[[a]]", parent=10)), page(2, code)
    load(*pages, name="my_wiki-20200201-pages-meta-current.xml", links=True)
    assert lake.rows("SELECT target, added_revision_id, added_dt FROM links") == [("A", None, None)]
    assert lake.column("SELECT target FROM links_at(now())") == ["A"]


@pytest.mark.deployment
@pytest.mark.parametrize("by", ["event", "dump"])
def test_a_link_that_only_hidden_text_had_leaves_the_disk(lake, load, by):
    quiet = [history(n, "[[a]] [[b]]") for n in range(2, 12)]
    load(history(1, "[[a]]", "[[b]] [[secret]]", "[[a]] [[b]]"), *quiet, links=True)
    assert ("Secret", 11, 12) in lake.rows(ROWS)
    if by == "dump":
        load(history(1, "[[a]]", None, "[[a]] [[b]]"), *quiet)
    else:
        hiding = {"database": "my_wiki", "rev_id": 11, "visibility": {"text": False}}
        lake.replay([hiding | {"meta": {"dt": "2020-03-01T00:00:00Z"}}])
    lake.maintain(expire_days=0)
    assert lake.rows(ROWS) == [("A", 10, None), ("B", 12, None)]
    assert not any("Secret" in text for text in everything_in(lake.home))

    lake.runner.drop("my_wiki")
    assert not lake.rows("FROM link_history")
