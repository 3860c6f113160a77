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
        "page delete": 1765,
        "page move": 7,
        "user alterblocks": 189,
        "user create": 355,
        "user rename": 21,
    }
    assert "2,479 items, of which 2,338 are" in caplog.text
    assert "140 massmessage/failure, 1 protect/protect" in caplog.text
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
        "FROM mediawiki_history ORDER BY event_timestamp, event_entity"
    ) == [
        ("create", "A", None, 1),
        ("create", "A", None, 1),
        ("move", "B", None, None),
        ("create", "B", None, 1),
    ]


def test_a_log_is_refused_with_the_pages_that_it_came_with(lake, tmp_path):
    def load_all(**dumps):
        paths = [write(tmp_path / f"{name}.xml", content) for name, content in dumps.items()]
        load(lake.pipeline, paths, LoadOptions())

    load_all(first=xml(page(1, revision(1)), page(2, revision(2))))
    files = sorted(lake.home.glob("warehouse/**/*.*"))
    with pytest.raises(UserError, match="lacks 1 stored page"):
        load_all(second=xml(page(1, revision(1), revision(3))), log=xml(move(2, "A", "B")))
    assert sorted(lake.home.glob("warehouse/**/*.*")) == files
