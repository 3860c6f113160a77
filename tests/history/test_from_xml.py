import csv
from datetime import datetime

import pytest

from tests.support.dumps import HIDDEN_TEXT, HIDDEN_USER, IP, page, revision, write, xml
from tests.support.lake import real
from tests.support.logs import item
from wikiedits_assets.demo.dump_writers import history_lines, xml_pieces
from wikiedits_assets.demo.synthetic_wiki import SyntheticWiki
from wikiedits_assets.tables.history.checkpoint import history_checkpoints


@pytest.fixture
def load(lake, tmp_path):
    def load(*pages, name="dump.xml", **options):
        lake.load(write(tmp_path / name, xml(*pages)), **options)

    return load


def history(lake, columns):
    return lake.rows(f"SELECT {columns} FROM mediawiki_history ORDER BY revision_id")


def test_parents_and_byte_differences(lake, load):
    load(
        page(
            1, revision(1, "aaaa"), revision(2, "a", at="2020-02-01T00:00:00Z"), revision(3, "aa")
        ),
        page(
            2,
            revision(5, "aaa", parent=4),
            revision(6, inner=HIDDEN_TEXT),
            revision(7, "a", parent=5),
        ),
    )
    assert history(lake, "revision_id, revision_parent_id, revision_text_bytes_diff") == [
        (1, 0, 4),
        (2, 3, -1),
        (3, 1, -2),
        (5, 4, None),
        (6, 5, None),
        (7, 5, -2),
    ]


@pytest.mark.parametrize(("first_parent", "parents"), [(0, [0, 1, 2]), (None, [0, 0, 2])])
def test_a_source_that_states_a_parent_of_0_leaves_out_only_unknown_ones(
    lake, tmp_path, first_parent, parents
):
    """The API states it. A dump does not, so there a page may have been created twice."""
    pages = xml(page(1, revision(1, parent=first_parent), revision(2), revision(3, parent=2)))
    log = xml(item(1, "newusers/create", "User:User 1"))
    lake.load(write(tmp_path / "a.xml", pages), write(tmp_path / "b.xml", log), scope="complete")
    query = "SELECT revision_parent_id FROM mediawiki_history WHERE event_entity = 'revision'"
    assert lake.column(f"{query} ORDER BY revision_id") == parents


# Each letter is a text, and ? a hidden one. R marks a revert, x a reverted edit, and * both.
REVERTS = {
    "ABA": ".xR",
    "AA": "..",
    "ABCA": ".xxR",
    "ABAA": ".xR.",
    "ABAB": ".x*R",
    "ABCBA": ".xx*R",
    "AABA": ".xxR",
    "ABAACA": ".xRxxR",
    "?A?": "...",
    "??": "..",
    "A?A": ".xR",
    "B": ".",
}


def test_reverts(lake, load):
    load(
        *(
            page(
                number,
                *(
                    revision(10 * number + n, text, inner=HIDDEN_TEXT if text == "?" else None)
                    for n, text in enumerate(texts)
                ),
                title=texts,
            )
            for number, texts in enumerate(REVERTS, start=1)
        )
    )
    marks = lake.rows(
        """SELECT page_title, string_agg(
            '.xR*'[1 + revision_is_identity_reverted::INT + 2 * revision_is_identity_revert::INT],
            '' ORDER BY revision_id
        ) FROM mediawiki_history GROUP BY 1"""
    )
    assert dict(marks) == REVERTS
    assert lake.rows(
        "SELECT revision_first_identity_reverting_revision_id, revision_seconds_to_identity_revert "
        "FROM mediawiki_history WHERE revision_id IN (61, 62) ORDER BY revision_id"
    ) == [(64, 180), (63, 60)]


def test_edit_counts_and_unknown_values(lake, load):
    imported = "<contributor><username>en&gt;A</username><id>0</id></contributor>"
    users = [1, IP, imported, HIDDEN_USER]
    load(
        page(1, *(revision(n, user=user) for n, user in enumerate(users, 1))), page(2, revision(5))
    )
    first = datetime(2020, 1, 1, 0, 1)
    assert history(lake, "event_user_revision_count, event_user_first_edit_timestamp") == [
        (1, first),
        (None, None),
        (None, None),
        (None, None),
        (2, first),
    ]
    assert history(lake, "event_user_is_anonymous, revision_deleted_parts")[1:4] == [
        (True, []),
        (True, []),
        (None, ["user"]),
    ]
    flags = "event_user_id, event_user_is_cross_wiki, event_user_is_permanent"
    assert history(lake, flags)[:3] == [(1, False, True), (None, False, False), (None, True, False)]
    assert lake.rows(
        "SELECT DISTINCT project, user_is_bot, user_is_administrator, user_groups, platform, "
        "interface, revision_tags, is_deleted, namespace_is_content FROM edit_hourly"
    ) == [("my_wiki", None, None, None, None, None, None, False, True)]


def test_titles_have_underscores_and_no_prefix(lake, load):
    load(
        page(1, revision(1), title="User talk:A b: c", namespace=3),
        page(2, revision(2), title="Saga: 2"),
    )
    assert history(lake, "page_title, page_namespace_is_content") == [
        ("A_b:_c", False),
        ("Saga:_2", True),
    ]


def test_parts_add_up_without_false_newcomers_and_a_whole_dump_replaces_them(lake, load):
    options = {"snapshot": "2020-02", "scope": "partial"}
    load(page(1, revision(1), revision(2)), name="a.xml", **options)
    load(page(1, revision(2), revision(3)), page(2, revision(4)), name="b.xml", **options)
    assert history(lake, "revision_id, event_user_revision_count") == [
        (n, None) for n in (1, 2, 3, 4)
    ]
    assert lake.column("SELECT DISTINCT user_tenure_bucket FROM edit_hourly") == ["Undefined"]
    assert [checkpoint.is_whole for checkpoint in history_checkpoints(lake.house).values()] == [
        False
    ]
    lake.rebuild("my_wiki", "2020-02")
    assert len(history(lake, "revision_id")) == 4
    load(page(1, revision(1), revision(5)), snapshot="2020-02", scope="complete")
    assert history(lake, "revision_id, event_user_revision_count") == [(1, 1), (5, 2)]


@pytest.mark.parametrize(
    ("name", "parent", "edits"),
    [
        ("my_wiki-20200201-pages-meta-current.xml", None, 0),
        ("dump.xml", 7, 0),
        ("dump.xml", None, 2),
    ],
)
def test_a_current_only_dump_feeds_only_the_content_tables(lake, load, caplog, name, parent, edits):
    load(page(1, revision(1)), page(2, revision(8, parent=parent)), name=name)
    assert len(history(lake, "1")) == edits
    assert lake.value("SELECT count(*) FROM pages") == 2
    assert ("only each page's current revision" in caplog.text) == (edits == 0)


def test_the_made_wikis_xml_gives_what_its_simulation_knows(lake, tmp_path):
    wiki = SyntheticWiki(edits=3000)
    lake.load(write(tmp_path / "a.xml", "".join(xml_pieces(wiki))), wiki="from_xml")
    lake.load(write(tmp_path / "a.tsv", "".join(history_lines(wiki))), wiki="from_tsv")
    query = """
        SELECT revision_id, revision_parent_id, event_timestamp, event_user_text, page_title,
            revision_text_bytes_diff, revision_is_identity_reverted, revision_is_identity_revert,
            page_revision_count, page_is_redirect, 'name' IN event_user_is_bot_by
        FROM mediawiki_history WHERE wiki_db = '{}' AND NOT page_is_deleted ORDER BY 1"""
    assert lake.rows(query.format("from_xml")) == lake.rows(query.format("from_tsv")) != []


def test_the_fandom_dump_matches_wikichron(lake):
    lake.load(real("xml/eslagunanegra_pages_full.xml.7z"), wiki="lagunanegra")
    with real("xml/eslagunanegra_pages_full.wikichron-expected.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter=";", quotechar="|"))
    names = ("revision_id", "page_id", "page_ns", "timestamp", "contributor_id", "bytes")
    ours = history(
        lake,
        (
            "revision_id, page_id, page_namespace, strftime(event_timestamp, '%xT%XZ'), "
            "coalesce(event_user_id::VARCHAR, event_user_text), revision_text_bytes"
        ),
    )
    assert len(ours) == 3529
    assert {tuple(map(str, row)) for row in ours} == {tuple(row[n] for n in names) for row in rows}


@pytest.mark.parametrize(
    ("name", "edits", "pages"),
    [
        ("wikitrust-wiki_00023.xml", 247, 1),
        ("wmf-stub-history-sample.xml.gz", 118, None),
        ("minetest-dev-wiki-20230713.xml", None, 116),
    ],
)
def test_other_real_dumps_load(lake, name, edits, pages):
    lake.load(real(f"xml/{name}"), wiki="sample")
    assert lake.value("SELECT sum(edit_count) FROM edit_hourly") == edits
    assert pages in (None, lake.value("SELECT count(text) FROM pages"))
