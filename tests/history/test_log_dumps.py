"""Loading pages-logging dumps."""

import pytest

from resources.errors import UserError
from tests.support.building import load
from tests.support.dumps import HIDDEN_USER, page, revision, write, xml
from tests.support.lake import real
from tests.support.logs import item, move
from wikiedits_assets.inputs.discovery import LoadOptions


def test_a_real_log_alone_gives_its_events_and_its_namespaces(lake, caplog):
    assert lake.load(real("xml/gnwikibooks-20221201-pages-logging.xml")) == [
        ("gnwikibooks", "2022-12")
    ]
    kinds = "SELECT event_entity || ' ' || event_type, count(*) FROM mediawiki_history GROUP BY 1"
    assert dict(lake.rows(kinds)) == {
        "page create": 1,
        "page create-page": 1,
        "page delete": 1765,
        "page move": 7,
        "user create": 355,
        "user rename": 21,
    }
    assert "2,479 items, with 2,149 page" in caplog.text
    # All of its blocks are of addresses.
    assert "189 block/block, 140 massmessage/failure, 1 protect/protect" in caplog.text
    assert lake.rows("FROM namespaces WHERE namespace_id IN (0, 14, 828) ORDER BY 2") == [
        ("gnwikibooks", 0, "", "", None, True),
        ("gnwikibooks", 14, "Ñemohenda", "Category", None, None),
        ("gnwikibooks", 828, "Módulo", None, None, None),
    ]
    monthly = "SELECT count(edits), count(editors), sum(new_users) > 0 FROM wikistats_monthly"
    assert lake.rows(monthly) == [(0, 0, True)]
    lake.rebuild("gnwikibooks", "2022-12")
    lake.runner.drop("gnwikibooks")
    assert not any(lake.contents().values())


def test_a_log_joins_stored_revisions_and_an_older_one_shows_nothing_hidden(lake, tmp_path):
    def load_one(*elements):
        load(lake.pipeline, [write(tmp_path / "dump.xml", xml(*elements))], LoadOptions())

    load_one(page(1, revision(1), revision(2), title="B"))
    for options in (
        {"comment": "rude"},
        {"comment": None, "user": HIDDEN_USER},
        {"comment": "rude"},
    ):
        load_one(item(1, "create", "A"), move(2, "A", "B", **options))
    assert lake.rows(
        "SELECT event_type, page_title_historical, event_comment, event_user_id "
        "FROM mediawiki_history WHERE event_entity != 'user' "
        "ORDER BY event_timestamp, event_entity, event_type"
    ) == [
        ("create", "A", None, 1),
        ("create-page", "A", None, 1),
        ("create", "A", None, 1),
        ("move", "B", None, None),
        ("create", "B", None, 1),
    ]


@pytest.mark.parametrize("is_together", [True, False], ids=["together", "pages first"])
def test_a_move_to_an_alias_is_placed_by_the_pages_own_titles(lake, tmp_path, caplog, is_together):
    pages = xml(
        page(1, revision(1), revision(2), title="User:Ann/Frog", namespace=2),
        page(2, revision(3), title="User talk:Ann/Frog", namespace=3),
        page(3, revision(4), title="File:New.png", namespace=6),
        page(4, revision(5), title="Pond:Frog"),
        page(5, revision(9), title="Category:Frog", namespace=14),
    )
    log = xml(
        move(2, "Frog", "Benutzerin:Ann/Frog"),
        move(3, "Talk:Frog", "Benutzerin Diskussion:Ann/Frog"),
        move(5, "Toad", "Pond:Frog"),
        move(6, "File:Old.png", "Bild:New.png"),
        move(7, "Newt", "Lost:Newt"),
    )
    paths = [write(tmp_path / "pages.xml", pages), write(tmp_path / "log.xml", log)]
    for some in [paths] if is_together else [paths[:1], paths[1:]]:
        load(lake.pipeline, some, LoadOptions(scope="complete"))
    then = "SELECT page_id, page_namespace_historical, page_title_historical FROM mediawiki_history"
    assert lake.rows(f"{then} WHERE event_type = 'move' ORDER BY event_log_id") == [
        (1, 2, "Ann/Frog"),
        (2, 3, "Ann/Frog"),
        (4, 0, "Pond:Frog"),
        (3, 6, "New.png"),
        (None, 0, "Lost:Newt"),
    ]
    assert lake.rows(f"{then} WHERE revision_id = 1") == [(1, 0, "Frog")]
    assert "no page has the target of 1 move" in caplog.text


def test_each_page_and_account_counts_once_in_the_monthly_tables(lake, tmp_path):
    pages = xml(page(1, revision(2), title="A"), page(2, revision(9, user=2), title="B"))
    log = xml(
        *(item(1, "newusers/create", "User:User 1"), item(2, "create", "A")),
        *(item(3, "create", "Spam"), item(4, "delete", "Spam")),
        item(5, "block", "User:User 2", "1 minute"),
    )
    lake.load(write(tmp_path / "pages.xml", pages), write(tmp_path / "log.xml", log))
    assert lake.rows(
        "SELECT edits, new_pages, new_users FROM wikistats_monthly "
        "WHERE editor_type = 'all' AND page_type = 'all'"
    ) == [(2, 2, 1)]
    assert lake.rows("SELECT user_id, edits FROM editor_month ORDER BY 1") == [(1, 1), (2, 1)]


def test_a_log_is_refused_with_the_pages_that_it_came_with(lake, tmp_path):
    def load_all(**dumps):
        paths = [write(tmp_path / f"{name}.xml", content) for name, content in dumps.items()]
        load(lake.pipeline, paths, LoadOptions())

    load_all(first=xml(page(1, revision(1)), page(2, revision(2))))
    files = sorted(lake.home.glob("warehouse/*/*/*data/**/*.*"))
    with pytest.raises(UserError, match="lacks 1 stored page"):
        load_all(second=xml(page(1, revision(1), revision(3))), log=xml(move(2, "A", "B")))
    assert sorted(lake.home.glob("warehouse/*/*/*data/**/*.*")) == files != []
