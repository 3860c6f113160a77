"""Imported names, listed bots and people, and newcomers, in every table of a lake."""

from datetime import UTC, datetime
from xml.sax.saxutils import escape

import pytest

from resources.errors import UserError
from tests.live.test_live_counts import add
from tests.support.dumps import event, page, revision, tsv, write, xml
from tests.support.lake import wikiedits
from tests.support.logs import item
from tests.support.sensors import catch_up, launch
from wikiedits_assets.ingest.building.derived import build_live_counts
from wikiedits_assets.ingest.editors import change_list
from wikiedits_assets.ingest.plan import stale_partitions
from wikiedits_assets.mediawiki.events.event import Event

KINDS_WITH_NO_ID = {
    "imported>RobLa": "imported",
    "Larry Sanger": "imported",
    "imported>Tidybot": "bot",
    "imported>MediaWiki default": "system",
    "imported>192.0.2.1": "anonymous",
    "192.0.2.xxx": "anonymous",
    "dhcp-22.example.org": "anonymous",
    "2001:DB8:0:0:0:0:0:1": "anonymous",
}


def contributor(name, user_id=0):
    return f"<contributor><username>{escape(name)}</username><id>{user_id}</id></contributor>"


def kinds(lake, relation):
    return dict(lake.rows(f"SELECT DISTINCT user_text, editor_kind FROM {relation}"))


def by_type(lake):
    query = "SELECT editor_type, edits FROM wikistats_monthly WHERE page_type = 'all'"
    return dict(lake.rows(f"{query} AND editor_type != 'all'"))


@pytest.mark.parametrize("route", ["xml", "tsv"])
def test_names_with_no_id_count_alike_by_either_route(lake, tmp_path, route):
    names = list(enumerate(KINDS_WITH_NO_ID, 1))
    if route == "xml":
        revisions = (revision(n, user=contributor(name)) for n, name in names)
        lake.load(write(tmp_path / "dump.xml", xml(page(1, *revisions))))
    else:
        cells = {"event_user_id": "", "event_user_text": "", "event_user_is_anonymous": "true"}
        cells["revision_is_deleted_by_page_deletion"] = "false"
        events = (event(n, event_user_text_historical=name, **cells) for n, name in names)
        lake.load(write(tmp_path / "2020-01.nnwiki.all-time.tsv", tsv(*events)))
    assert kinds(lake, "edit_details") == KINDS_WITH_NO_ID
    assert kinds(lake, "editor_month") == dict(list(KINDS_WITH_NO_ID.items())[:4])
    assert by_type(lake) == {"anonymous": 8}
    assert lake.rows(
        "SELECT user_is_anonymous, user_is_permanent, user_is_imported, sum(edit_count) "
        "FROM edit_hourly GROUP BY ALL ORDER BY ALL"
    ) == [(True, False, False, 4), (True, False, True, 4)]


@pytest.mark.parametrize(
    ("host", "cohort"), [("wiki.example.org", "2020-01"), ("nn.wikipedia.org", None)]
)
def test_single_sign_on_makes_newcomers_outside_wikimedia(lake, tmp_path, host, cohort):
    site = {"database": "nnwiki", "host": host}
    pages = write(tmp_path / "a.xml", xml(page(1, revision(2)), **site))
    log = write(tmp_path / "b.xml", xml(item(1, "newusers/autocreate", "User:User 1"), **site))
    lake.load(pages, log, scope="complete")
    assert lake.column("SELECT cohort FROM editor_month") == [cohort]


def test_the_hours_that_a_snapshot_has_of_the_next_month_are_unfinished(lake, tmp_path):
    cells = {"event_user_id": "1", "event_user_text": "Ada"}
    cells["revision_is_deleted_by_page_deletion"] = "false"
    events = event(1, "2026-07-31 23:00:00", **cells), event(2, "2026-08-01 03:00:00", **cells)
    lake.load(write(tmp_path / "2026-07.nnwiki.all-time.tsv", tsv(*events)))
    for table in ("editor_month", "wikistats_monthly"):
        flags = lake.rows(f"SELECT DISTINCT month, is_unfinished FROM {table} ORDER BY month")
        assert flags == [("2026-07", False), ("2026-08", True)]


GUESSED = {"BOTijo": "person", "Talbot": "bot", "Wikia": "system", "D'Arcy -- $wiki": "bot"}
LISTED = {"BOTijo": "bot", "Talbot": "person", "Wikia": "person", "D'Arcy -- $wiki": "person"}


@pytest.fixture
def guessed(lake, tmp_path):
    """Two wikis with the same editors, the last of whom is in the group bot."""
    revisions = [revision(n + 1, user=contributor(name, n)) for n, name in enumerate(GUESSED, 1)]
    groups = {"4::oldgroups": {}, "5::newgroups": {0: "bot"}}
    log = item(1, "rights", "User:D'Arcy -- $wiki", groups, user=9)
    for wiki in ("my_wiki", "other"):
        site = {"database": wiki, "host": f"{wiki}.example.org"}
        pages = write(tmp_path / f"{wiki}.xml", xml(page(1, *revisions), **site))
        lake.load(pages, write(tmp_path / f"{wiki}-log.xml", xml(log, **site)), scope="complete")
    return lake


def test_a_list_overrules_names_and_groups_in_its_own_wiki(guessed):
    lake, people = guessed, ["Talbot", "Wikia", "D'Arcy_--_$wiki"]
    config = {"wiki": "my_wiki", "bots": ["BOTijo"], "people": people}
    assert launch(lake, "list_editors", "change_listed", **config) is None
    assert {(s.asset, s.partition[0], s.reason) for s in stale_partitions(lake.house)} == {
        (asset, "my_wiki", "its options have changed")
        for asset in ("edit_hourly", "editor_month", "editor_totals", "wikistats_monthly")
    }
    catch_up(lake)
    for table in ("edit_details", "editor_month"):
        assert kinds(lake, f"{table} WHERE wiki_db = 'my_wiki'") == LISTED
        assert kinds(lake, f"{table} WHERE wiki_db = 'other'") == GUESSED
    assert lake.rows(
        "SELECT editor_type, edits FROM wikistats_monthly "
        "WHERE wiki_db = 'my_wiki' AND page_type = 'all' ORDER BY 1"
    ) == [("all", 4), ("name-bot", 1), ("user", 3)]
    bots = "user_is_bot OR user_is_bot_by_name OR user_is_system"
    query = f"SELECT wiki_db, sum(edit_count) FROM edit_hourly WHERE {bots} GROUP BY 1"
    assert dict(lake.rows(query)) == {"my_wiki": 1, "other": 3}

    lake.runner.list_editors("my_wiki", forget=list(LISTED))
    assert kinds(lake, "editor_month WHERE wiki_db = 'my_wiki'") == GUESSED
    assert not stale_partitions(lake.house)


def test_a_list_changes_the_live_counts(lake):
    time = datetime(2026, 8, 1, tzinfo=UTC)
    edit = Event("1", time, "edit", "madewiki", revision_id=1)
    edit.revision_dt, edit.user_text, edit.user_is_anonymous = time, "BOTijo", False
    add(lake, [edit])
    build_live_counts(lake.pipeline)
    flags = "SELECT user_is_bot_by_name, user_is_permanent, user_is_imported FROM edit_hourly_now"
    assert lake.rows(flags) == [(False, True, False)]
    change_list(lake.pipeline, "madewiki", ["BOTijo"], [], [])
    assert [(s.asset, s.is_live) for s in stale_partitions(lake.house)] == [
        ("edit_hourly_live", False)
    ]
    lake.runner.list_editors("madewiki")
    assert lake.rows(flags) == [(True, True, False)]
    assert kinds(lake, "edit_details_now") == {"BOTijo": "bot"}


def test_mistakes_in_a_list_are_refused_or_pointed_out(guessed, caplog):
    for message, arguments in {
        "no wiki called 'my_wik'": ("my_wik", ["A"], [], []),
        "'A' is given twice": ("my_wiki", ["A"], ["A"], []),
        "does not list 'A'": ("my_wiki", [], [], ["A"]),
        "cannot be an editor's name": ("my_wiki", ["A|B"], [], []),
        "' ' cannot be": ("my_wiki", [], [" "], []),
    }.items():
        with pytest.raises(UserError, match=message):
            change_list(guessed.pipeline, *arguments)
    assert not stale_partitions(guessed.house)
    change_list(guessed.pipeline, "my_wiki", ["User:botijo"], ["Talbot"], [])
    assert "Did you mean 'BOTijo'?" in caplog.text
    assert "Talbot" not in caplog.text


def test_the_command_shows_and_changes_the_list(guessed):
    assert "lists no editors" in wikiedits(guessed.home, "editors", "other")
    shown = wikiedits(guessed.home, "editors", "other", "--bot", "BOTijo", "--person", "Talbot")
    assert shown.split()[-4:] == ["BOTijo", "bot", "Talbot", "person"]
    assert not stale_partitions(guessed.house)


def test_an_account_made_after_its_imported_edits_began_with_those(lake, tmp_path):
    edits = write(tmp_path / "a.xml", xml(page(1, revision(1, at="2010-01-01T00:00:00Z"))))
    made = item(1, "newusers/autocreate", "User:User 1", at="2020-01-05T00:00:00Z")
    lake.load(edits, write(tmp_path / "log.xml", xml(made)), snapshot="2020-01", scope="complete")
    assert lake.column("SELECT cohort FROM editor_month") == ["2010-01"]


def test_a_name_with_an_underscore_can_be_listed(lake, tmp_path, caplog):
    lake.load(write(tmp_path / "a.xml", xml(page(1, revision(1, user=contributor("Old_tool"))))))
    lake.runner.list_editors("my_wiki", ["Old_tool"], [], [])
    assert (kinds(lake, "editor_month"), "is not in" in caplog.text) == ({"Old_tool": "bot"}, False)
