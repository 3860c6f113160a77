"""The log's formats, old and new."""

from datetime import datetime

import pytest

from resources.errors import UserError
from tests.support.dumps import HIDDEN_USER, write, xml
from tests.support.logs import item
from wikiedits_assets.mediawiki.logs.dump import read_log_dump
from wikiedits_assets.mediawiki.titles import Titles

TITLES = Titles({"Brukar": 2, "Brukar_prat": 3}, frozenset())
NEVER = datetime.max
RENAMED = '[[Brukar:Old|Old]] renamed to "[[Brukar:New name|New name]]"'
TEMPORARY_ADMIN = {
    "4::oldgroups": [],
    "5::newgroups": ["sysop", "bot"],
    "newmetadata": [{"expiry": "20200301000000"}, {"expiry": None}],
}


def read(tmp_path, content):
    tables = read_log_dump(write(tmp_path / "log.xml", content), TITLES)
    return [row for table in tables for row in table.to_pylist()]


@pytest.mark.parametrize(
    ("kind", "title", "params", "comment", "expected"),
    [
        ("move", "A", "Brukar prat:B c\n1", "", {"new_namespace": 3, "new_name": "B_c"}),
        ("move", "A", "Image:B", "", {"new_namespace": 6, "new_name": "B"}),
        ("move", "A", {"4::target": "Sagå: 2"}, "", {"new_namespace": 0, "new_name": "Sagå:_2"}),
        ("move", "A", "", "", {"event_type": None}),
        ("newusers", "Spesial:Userlogin", "", "", {"name": "User 1", "created_by": "self"}),
        ("newusers/create2", "Brukar:B", "29", "", {"subject_id": 29, "created_by": "peer"}),
        ("newusers/byemail", "Brukar:B", "", "", {"subject_id": None, "created_by": "peer"}),
        ("newusers/autocreate", "Brukar:B", {"4::userid": 7}, "", {"subject_id": 7}),
        ("renameuser", "Brukar:Old", "New name", "", {"name": "Old", "new_name": "New name"}),
        ("renameuser", "Brukar:New name", "", RENAMED, {"name": "Old", "new_name": "New name"}),
        ("rights", "Brukar:B", "\nbot, sysop", "", {"groups_after": ["bot", "sysop"]}),
        ("rights", "Brukar:B", "bot\n", "", {"groups_before": ["bot"], "groups_after": []}),
        ("rights", "Brukar:B", "", "+sysop +bot", {"groups_after": ["sysop", "bot"]}),
        (
            "rights",
            "Brukar:B",
            TEMPORARY_ADMIN,
            "",
            {"group_expiries": [datetime(2020, 3, 1), NEVER]},
        ),
        ("rights", "Brukar:B@enwiki", "\nbot", "", {"event_type": None}),
        ("block", "Brukar:B", "1 month 2 days", "", {"block_expiry": datetime(2020, 2, 3, 0, 1)}),
        (
            "block",
            "Brukar:B",
            "2 Feb 2020 10:00 GMT",
            "",
            {"block_expiry": datetime(2020, 2, 2, 10)},
        ),
        (
            "block",
            "Brukar:B",
            "infinite\nx,y",
            "",
            {"block_flags": ["x", "y"], "block_expiry": NEVER},
        ),
        ("block", "Brukar:B", "99999 years", "", {"block_flags": [], "block_expiry": NEVER}),
        ("block/unblock", "Brukar:B", "", "", {"event_type": "alterblocks", "block_flags": None}),
        ("block/unblock", "Brukar:#12", "", "", {"event_type": None}),
        ("block", "Brukar:192.0.2.1", "1 day", "why", {"event_type": None, "comment": None}),
        ("block", "Brukar:2001:DB8:0:0:0:0:0:0/32", "1 day", "", {"event_type": None}),
        ("delete", "A", 'a:1:{s:9:"cut', "", {"event_type": "delete"}),
        ("protect", "A", "", "why", {"log_kind": "protect/protect", "name": None, "comment": None}),
        ("delete", None, "", "why", {"event_type": None, "comment": None}),
    ],
)
def test_an_item_is_read(tmp_path, kind, title, params, comment, expected):
    (row,) = read(tmp_path, xml(item(1, kind, title, params, comment)))
    assert {name: row[name] for name in expected} == expected


def test_a_character_in_two_halves_is_joined(tmp_path):
    content = xml(item(1, "delete", "A", comment="FROG")).replace(b"FROG", b"&#55357;&#56376;")
    assert [row["comment"] for row in read(tmp_path, content)] == ["\N{FROG FACE}"]


def test_a_log_is_cut_between_its_items(tmp_path):
    content = xml(*(item(n, "delete", "A", comment="x" * 2**16) for n in range(1, 301)))
    tables = list(read_log_dump(write(tmp_path / "log.xml", content), TITLES))
    assert len(tables) > 1
    assert [n for table in tables for n in table["log_id"].to_pylist()] == [*range(1, 301)]


def test_a_hidden_user_and_comment_are_null(tmp_path):
    (row,) = read(tmp_path, xml(item(1, "delete", "A", comment=None, user=HIDDEN_USER)))
    assert [row[name] for name in ("name", "actor_text", "comment")] == ["A", None, None]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (xml(item(1, "delete", "A"))[:-20], "cut off or broken"),
        (xml(item(1, "delete", "A")) + xml(item(2, "delete", "B")), "line 5: .*Extra content"),
        (xml(item(1, "delete", "A", at="soon")), "line 3: a log item has no usable id or time"),
    ],
)
def test_a_broken_log_is_refused(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, content)
