import json
from datetime import datetime

import pytest

from resources.errors import UserError
from tests.authorship.pond import FROGS, SCRIPT, TOADS, TODAY
from tests.support.lake import wikiedits
from wikiedits_assets import connect
from wikiedits_assets.query.blame import blame
from wikiedits_assets.query.wiki_text import WikiText


def blamed(lake, title, at=None, wiki="my_wiki"):
    text = WikiText(lake.house, lake.session, wiki)
    return blame(text, text.page_titled(title), at)


def test_the_command_gives_runs_that_make_the_page(pond):
    output = wikiedits(pond.home, "blame", "my_wiki", "tree frog", "--format", "jsonl")
    runs = list(map(json.loads, output.splitlines()))
    assert "".join(run["text"] for run in runs) == TODAY
    assert [list(run.values()) for run in runs] == [
        [f"{TOADS}\n\n", 2, "User 2", "2020-02-01 00:00:00"],
        [f"{FROGS} ", 1, "User 1", "2020-01-01 00:00:00"],
        [SCRIPT, 7, None, "2020-07-01 00:00:00"],
    ]


def test_the_command_sums_up_the_authors_at_a_time(pond):
    output = wikiedits(pond.home, "blame", "my_wiki", "Tree_frog", "--at", "2020-04-15")
    lines = [line.split() for line in output.splitlines()]
    assert "Revision 4, of 2020-04-01 00:00 UTC, has 12 words by 2 authors." in output
    assert lines[-2:] == [
        ["User", "1", "7", "58.3%", "1", "2020-01-01"],
        ["User", "2", "5", "41.7%", "1", "2020-02-01"],
    ]


def test_revisions_without_text_are_noted(pond):
    assert "The text of 1 revision is hidden or absent." in blamed(pond, "Tree frog").notes
    assert not blamed(pond, "talk:<b>Land</b>").notes


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Tree frogs"], "nearest titles are 'Tree frog'"),
        (["Tree frog", datetime(2019, 1, 1)], "did not exist then"),
        (["Tree frog", datetime(2020, 5, 2)], "revision 5 is hidden"),
        (["Orphan"], "lacks this page's earlier texts"),
        (["Frog", None, "now_wiki"], "no text of old revisions"),
        (["Frog", None, "no_wiki"], "no wiki called"),
    ],
)
def test_what_cannot_be_known_is_said(pond, arguments, message):
    with pytest.raises(UserError, match=message):
        blamed(pond, *arguments)


def test_pages_at_gives_each_page_as_it_stood(pond):
    def at(time):
        query = f"SELECT page_id, text FROM wmf_content.pages_at({time}) WHERE wiki_id = 'my_wiki'"
        return dict(pond.rows(query))

    assert at("'2019-12-31'") == {}
    assert at("'2020-03-01T01:00:00+02:00'") == {1: f"{FROGS}\n\n{TOADS}", 3: "Its start is lost."}
    assert at("TIMESTAMP '2020-03-01'")[1] == "Junk"
    assert at("DATE '2020-05-05'")[1] is None
    today = pond.dicts("FROM pages ORDER BY wiki_id, page_id")
    assert pond.dicts("FROM pages_at(now()) ORDER BY wiki_id, page_id") == today


def test_a_notebook_has_pages_at(pond):
    with connect(pond.home) as connection:
        query = "SELECT text FROM wmf_content.pages_at(?) WHERE page_title = 'Tree_frog'"
        assert connection.execute(query, [datetime(2020, 1, 2)]).fetchall() == [(FROGS,)]
