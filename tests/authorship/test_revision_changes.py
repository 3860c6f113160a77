from datetime import datetime

import pytest

from resources.errors import UserError
from tests.authorship.pond import FROGS, SCRIPT, TOADS
from tests.explorer.test_notebook import examples
from tests.maintenance.test_maintain import everything_in
from tests.support.building import load
from tests.support.dumps import HIDDEN_TEXT, HIDDEN_USER, page, revision, write, xml
from tests.support.lake import real
from wikiedits_assets.inputs.discovery import LoadOptions
from wikiedits_assets.tables import by_page
from wikiedits_assets.tables.revision_changes import compute

COUNTS = "base_revision_id, word_count, words_added, words_removed, words_new, words_surviving"


def test_the_rows(pond):
    query = f"""SELECT revision_id, passages_added, passages_removed, {COUNTS}
        FROM wmf_content.revision_changes WHERE page_id = 1 ORDER BY revision_id"""
    both = f"{FROGS}\n\n{TOADS}"
    rows = pond.rows(query)
    assert rows[:5] == [
        (1, [FROGS], [], None, 7, 7, 0, 7, 7),
        (2, [TOADS], [], 1, 12, 5, 0, 5, 5),
        (3, ["Junk"], [both], 2, 1, 1, 12, 1, 0),
        (4, [both], ["Junk"], 3, 12, 12, 1, 0, 0),
        (5, *[None] * 8),
    ]
    moved = rows[5]
    assert moved[1] == moved[2] in ([FROGS], [TOADS])
    assert (moved[3], moved[7]) == (4, 0)
    assert rows[6] == (7, [SCRIPT], [], 6, 17, 5, 0, 5, 5)
    assert pond.value("SELECT base_revision_id FROM revision_changes WHERE revision_id = 8") == 9
    assert pond.column("SELECT DISTINCT wiki_id FROM revision_changes") == ["my_wiki"]


def test_the_cookbooks_queries(pond):
    queries = [query for query in examples("cookbook.md", "sql") if "revision_changes" in query]
    authors, removals = (pond.rows(query.replace("madewiki", "my_wiki")) for query in queries)
    assert authors == [("User 1", 11, 11), ("User 2", 5, 5), (None, 5, 5), ("192.0.2.1", 1, 0)]
    assert removals == [("Tree_frog", 3, "192.0.2.1", 11, [f"{FROGS}\n\n{TOADS}"])]


def loader(lake, tmp_path):
    days = iter(range(1, 28))

    def load_pages(*pages, **options):
        path = write(tmp_path / "dump.xml", xml(*pages))
        options = {"as_of": datetime(2020, 2, next(days)), "scope": "complete", **options}
        lake.load(path, **options)

    return load_pages


def test_the_choice_is_remembered_and_only_changed_pages_are_worked_out(lake, tmp_path):
    load_pages, query = (
        loader(lake, tmp_path),
        "SELECT revision_id, words_surviving FROM revision_changes",
    )
    first, second = revision(1, FROGS), revision(2, TOADS, parent=1)
    others = [page(n, revision(10 * n, "a"), revision(10 * n + 1, "a b")) for n in (2, 3, 4)]
    load_pages(page(1, first), *others)
    assert not lake.rows(query)
    load_pages(page(1, first), *others, changes=True)
    assert (lake.metadata("revision_changes")["pages"], dict(lake.rows(query))[1]) == (4, 7)

    load_pages(page(1, first, second), *others[:2])
    report = lake.metadata("revision_changes")
    assert [report[name] for name in ("pages", "inserts", "updates", "deletes")] == [2, 1, 1, 2]
    assert dict(lake.rows(query)) == {1: 0, 2: 5, 20: 1, 21: 1, 30: 1, 31: 1}
    assert lake.check("revision_changes", "words_add_up").passed

    load_pages(page(1, first, second), *others[:2], changes=False)
    assert not lake.rows(query)


@pytest.mark.parametrize("by", ["event", "dump"])
def test_what_is_hidden_later_leaves_the_rows_and_the_disk(lake, tmp_path, by):
    def pages(middle):
        quiet = [page(n, revision(10 * n, "a")) for n in range(2, 20)]
        return page(
            1, revision(1, FROGS), middle, revision(3, f"{FROGS} {TOADS}", parent=2)
        ), *quiet

    load_pages = loader(lake, tmp_path)
    load_pages(*pages(revision(2, f"{FROGS} Secret", parent=1, user=666)), changes=True)
    assert lake.value("SELECT passages_removed FROM revision_changes WHERE revision_id = 3") == [
        "Secret"
    ]
    if by == "dump":
        load_pages(*pages(revision(2, parent=1, user=HIDDEN_USER, inner=HIDDEN_TEXT)))
    else:
        hiding = {"database": "my_wiki", "rev_id": 2, "visibility": {"text": False, "user": False}}
        lake.replay([hiding | {"meta": {"dt": "2020-03-01T00:00:00Z"}}])
    lake.maintain(expire_days=0)
    query = f"SELECT user_text, passages_removed, {COUNTS} FROM revision_changes WHERE page_id = 1"
    assert lake.rows(f"{query} ORDER BY revision_id")[1:] == [
        (None,) * 8,
        ("User 1", [], 1, 12, 5, 0, 5, 5),
    ]
    assert not any("Secret" in text or "User 666" in text for text in everything_in(lake.home))

    lake.runner.drop("my_wiki")
    assert not lake.rows(query)


def test_counts_that_do_not_add_up_are_not_published(lake, tmp_path, monkeypatch):
    right = compute.change_of
    monkeypatch.setattr(compute, "change_of", lambda edit: right(edit)._replace(words_removed=0))
    with pytest.raises(UserError, match="words don't add up: 1"):
        loader(lake, tmp_path)(page(1, revision(1, FROGS), revision(2, TOADS)), changes=True)
    assert not lake.rows("FROM revision_changes")


def test_current_text_alone_gets_a_message_and_the_table_follows_the_history(
    lake, tmp_path, caplog
):
    first, second = revision(1, FROGS), revision(2, TOADS, parent=1)
    current = write(tmp_path / "my_wiki-20200201-pages-meta-current.xml", xml(page(1, second)))
    load(lake.pipeline, [current], LoadOptions(changes=True))
    assert "revision_changes waits for it" in caplog.text
    assert not lake.rows("FROM revision_changes")
    whole = write(tmp_path / "my_wiki-20200301-pages-meta-history.xml", xml(page(1, first, second)))
    load(lake.pipeline, [whole], LoadOptions())
    assert lake.column("SELECT words_new FROM revision_changes ORDER BY revision_id") == [7, 5]


def test_a_real_wiki_in_several_processes(lake, monkeypatch):
    monkeypatch.setattr(by_page, "MIN_TASK_BYTES", 1)
    dump = real("xml/aawiki-20260101-pages-meta-history.xml.7z")
    load(lake.pipeline, [dump], LoadOptions(changes=True))
    assert lake.value("SELECT count(word_count) FROM revision_changes") == 1307
    unlike = r"""SELECT count(*) FROM pages JOIN revision_changes USING (revision_id)
        WHERE regexp_full_match(text, '[\s -~]*')
            AND word_count != len(regexp_extract_all(text, '[a-zA-Z0-9]+'))"""
    assert lake.value(unlike) == 0
