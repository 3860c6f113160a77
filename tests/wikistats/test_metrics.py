"""Each trap in Wikistats' definitions, as rows in and rows out."""

from collections import Counter
from datetime import datetime
from itertools import product

import pytest
from hypothesis import given, settings

from tests.editors.histories import grouped, histories, kind_of, month_of, name_of
from tests.support.history_rows import FEBRUARY, JANUARY, as_history, bare_session, edit
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.editors import with_editor_rules
from wikiedits_assets.tables.listed_editors import is_listed_bot
from wikiedits_assets.tables.wikistats_monthly import table
from wikiedits_assets.tables.wikistats_monthly.table import ACTIVITY_LEVELS, WIKISTATS_MONTHLY

TOTAL = ("2020-01", "all", "all")
TALK = {"page_namespace": 1, "page_namespace_is_content": False}
DELETED = {"revision_is_deleted_by_page_deletion": True, "page_is_deleted": True}
OF_FIVE_EDITS_AND_A_PAGE = {
    "edits": 5,
    "net_bytes": 50,
    "absolute_bytes": 50,
    "editors": 1,
    "edited_pages": 1,
    "new_pages": 1,
}


def creation(**columns):
    return edit(event_entity="page", **columns)


def busy_page(**columns):
    return [creation(**columns)] + [edit(**columns)] * 5


def some(row, names=OF_FIVE_EDITS_AND_A_PAGE):
    return {name: row[name] for name in names}


@pytest.fixture(scope="module")
def count(tmp_path_factory):
    def count(rows, has_groups=True, has_log_events=True, is_whole=True):
        result = sql.arrow(
            with_editor_rules(sql_beside(table.__file__, "wikistats_monthly.sql")),
            history=sql.from_arrow(as_history(rows)),
            wiki="nnwiki",
            snapshot="2026-07",
            has_groups=has_groups,
            log_until=None,
            first_unfinished_month="2020-02",
            is_listed_bot=is_listed_bot({}),
            has_log_events=has_log_events,
            is_whole=is_whole,
            since=datetime.min,
            until=datetime.max,
        )
        assert sorted(result.column_names) == sorted(WIKISTATS_MONTHLY.schema.names)
        return {(r["month"], r["editor_type"], r["page_type"]): r for r in result.to_pylist()}

    with bare_session(tmp_path_factory.mktemp("spill")) as sql:
        yield count


def test_only_dated_revisions_of_undeleted_pages_count(count):
    assert count([]) == {}
    others = [edit(event_timestamp=None), edit(event_type="move"), *busy_page(**DELETED)]
    assert count([*others, edit(revision_is_deleted_by_page_deletion=None)]) == {}


def test_reverted_and_hidden_edits_count(count):
    rows = busy_page(revision_is_identity_reverted=True, revision_deleted_parts=["text"])
    total = count(rows)[TOTAL]
    assert (some(total), total["active_editors"]) == (OF_FIVE_EDITS_AND_A_PAGE, 1)


def test_a_month_has_its_start_and_not_its_end(count):
    times = [datetime(2020, 1, 1), datetime(2020, 1, 31, 23, 59, 59), datetime(2020, 2, 1)]
    result = count(edit(event_timestamp=time) for time in times)
    assert [result[month, "all", "all"]["edits"] for month in ("2020-01", "2020-02")] == [2, 1]
    assert {(key[0], row["is_unfinished"]) for key, row in result.items()} == {
        ("2020-01", False),
        ("2020-02", True),
    }


@pytest.mark.parametrize(
    ("columns", "editor_type"),
    [
        ({"event_user_is_anonymous": True, "event_user_is_bot_by": ["group"]}, "anonymous"),
        ({"event_user_is_anonymous": False, "event_user_is_temporary": True}, "anonymous"),
        ({"event_user_text": None, "revision_deleted_parts": ["user"]}, "user"),
        ({"event_user_text": "Maintenance script"}, "name-bot"),
        ({"event_user_text": "Maintenance script", "event_user_is_bot_by": ["group"]}, "group-bot"),
        ({"event_user_is_bot_by": ["name", "group"]}, "group-bot"),
        (
            {"event_user_is_bot_by": ["name"], "event_user_is_bot_by_historical": ["group"]},
            "name-bot",
        ),
        ({"event_user_is_bot_by": [], "event_user_is_bot_by_historical": ["group"]}, "user"),
        ({"event_user_is_bot_by": None, "event_user_is_bot_by_historical": ["group"]}, "group-bot"),
        ({"event_user_is_bot_by": None, "event_user_is_bot_by_historical": ["name"]}, "name-bot"),
        ({}, "user"),
    ],
)
def test_editor_type_is_the_first_match_and_only_users_are_active(count, columns, editor_type):
    result = count(busy_page(**columns))
    assert {key[1] for key in result} == {editor_type, "all"}
    for row in result.values():
        assert some(row) == OF_FIVE_EDITS_AND_A_PAGE
        assert row["active_editors"] == (editor_type == "user")


@pytest.mark.parametrize(
    ("now", "then", "page_type"),
    [
        (True, False, "content"),
        (False, True, "non-content"),
        (None, True, "content"),
        (None, None, "non-content"),
    ],
)
def test_a_move_reclassifies_past_edits(count, now, then, page_type):
    rows = busy_page(page_namespace_is_content=now, page_namespace_is_content_historical=then)
    result = count(rows)
    assert {key[2] for key in result} == {page_type, "all"}
    row = result["2020-01", "all", page_type]
    assert (some(row), row["active_editors"]) == (OF_FIVE_EDITS_AND_A_PAGE, 1)


@pytest.mark.parametrize(("flag", "edited", "new"), [(False, 1, 1), (True, 0, 0), (None, 0, 1)])
def test_redirects_are_out_of_page_counts_only(count, flag, edited, new):
    total = count(busy_page(page_is_redirect=flag))[TOTAL]
    assert some(total) == OF_FIVE_EDITS_AND_A_PAGE | {"edited_pages": edited, "new_pages": new}
    assert total["active_editors"] == 1


def test_absolute_bytes_drop_each_edits_sign(count):
    result = count(
        [edit(revision_text_bytes_diff=size) for size in (100, -30, None)]
        + [edit(revision_text_bytes_diff=None, event_timestamp=FEBRUARY)]
    )
    sizes = [(row["net_bytes"], row["absolute_bytes"]) for row in result.values()]
    assert sizes == [(70, 130)] * 4 + [(None, None)] * 4


def test_editors_are_names_not_ids(count):
    renamed = [edit(event_user_id=n, event_user_text_historical=f"Was {n}") for n in (1, 2)]
    once_ada = [edit(event_user_text=None, event_user_text_historical="Ada")]
    addresses = [edit(event_user_text=f"192.0.2.{n}", event_user_is_anonymous=True) for n in (1, 2)]
    nameless = [edit(event_user_text=None, event_user_id=n) for n in (3, 4)]
    assert count(renamed + once_ada)[TOTAL]["editors"] == 1
    assert count(addresses + nameless)[TOTAL]["editors"] == 3


def test_pages_are_titles_not_ids(count):
    moved = [edit(page_id=n, page_title_historical=f"Was {n}") for n in (1, 2)]
    once_oslo = edit(
        page_title=None,
        page_namespace=None,
        page_title_historical="Oslo",
        page_namespace_historical=0,
    )
    assert count([*moved, once_oslo])[TOTAL]["edited_pages"] == 1
    assert count([edit(page_id=1), edit(page_id=1, **TALK)])[TOTAL]["edited_pages"] == 2


def test_activity_levels_at_their_edges(count):
    sizes = (1, 4, 5, 24, 25, 99, 100)
    rows = [edit(event_user_text=str(n), page_title=str(n)) for n in sizes for _ in range(n)]
    total = count(rows)[TOTAL]
    for metric in ("editors", "edited_pages"):
        assert [total[f"{metric}_{level}"] for level in ACTIVITY_LEVELS] == [2, 2, 2, 1]
    assert total["active_editors"] == 5


def test_activity_is_counted_within_each_type_and_month(count):
    result = count([edit()] * 3 + [edit(**TALK)] * 3 + [edit(event_timestamp=FEBRUARY)] * 4)
    active = {key for key, row in result.items() if row["active_editors"]}
    assert active == {TOTAL, ("2020-01", "user", "all")}
    assert active == {key for key, row in result.items() if row["editors_5_to_24"]}
    assert {row["editors"] for row in result.values()} == {1}

    result = count([edit()] * 3 + [edit(event_user_is_temporary=True)] * 3)
    busy = {key for key, row in result.items() if row["edited_pages_5_to_24"]}
    assert busy == {TOTAL, ("2020-01", "all", "content")}


def test_active_editors_are_not_metas(count):
    """Meta's metric takes content pages only, and deleted ones too."""
    assert count([edit(**TALK)] * 5)[TOTAL]["active_editors"] == 1
    assert count([edit()] * 4 + [edit(**DELETED)])[TOTAL]["active_editors"] == 0


def test_new_pages_are_dated_by_their_first_edit_and_never_netted(count):
    result = count(
        [
            creation(event_timestamp=FEBRUARY, page_first_edit_timestamp=JANUARY),
            creation(),
            edit(event_entity="page", event_type="delete"),
            edit(event_entity="page", event_type="restore", event_timestamp=FEBRUARY),
            edit(event_entity="page", event_type="create-page"),
        ]
    )
    assert {key[0] for key in result} == {"2020-01"}
    assert some(result[TOTAL]) == dict.fromkeys(OF_FIVE_EDITS_AND_A_PAGE, 0) | {"new_pages": 2}


def test_new_users_signed_up_themselves(count):
    accounts = [edit(event_entity="user", user_is_created_by_self=f) for f in (True, False, None)]
    renamed = edit(event_entity="user", event_type="rename", user_is_created_by_self=True)
    result = count([*accounts, renamed, edit()])
    assert {key: row["new_users"] for key, row in result.items() if row["new_users"]} == {TOTAL: 1}
    assert result["2020-01", "user", "all"]["new_users"] is None


def test_without_groups_or_log_events(count):
    rows = [edit(page_revision_count=n, revision_parent_id=n) for n in range(1, 6)]
    rows += [edit(event_user_text="Tidybot", event_user_is_bot_by=["name"], page_revision_count=6)]
    lacking = {"has_groups": False, "has_log_events": False}
    result = count(rows, **lacking)
    assert {key[1] for key in result} == {"user", "name-bot", "all"}
    assert some(result["2020-01", "user", "all"]) == OF_FIVE_EDITS_AND_A_PAGE
    assert (result[TOTAL]["active_editors"], result[TOTAL]["new_users"]) == (1, None)
    assert (result[TOTAL]["bots_by_name_only"], count(rows)[TOTAL]["bots_by_name_only"]) == (1, 0)
    # In a part, a page's oldest revision is not its first if it names a parent.
    assert count(rows, is_whole=False, **lacking)[TOTAL]["new_pages"] == 0


@settings(max_examples=25)
@given(histories())
def test_distinct_counts_equal_a_count_by_hand(count, rows):
    def editor_type(row):
        if row["event_user_is_anonymous"]:
            return "anonymous"
        (sign,) = row.get("event_user_is_bot_by_historical", ["name"])
        by_kind = dict.fromkeys(["bot", "system"], f"{sign}-bot")
        by_kind["temporary"] = "anonymous"
        return by_kind.get(kind_of(row), "user")

    def types(row):
        page_type = "content" if row["page_namespace_is_content"] else "non-content"
        return product([month_of(row)], [editor_type(row), "all"], [page_type, "all"])

    kept = [(key, row) for row in rows if row["page_id"] != 4 for key in types(row)]
    result, cells = count(rows), grouped(kept, lambda pair: pair[0])
    assert result.keys() == cells.keys()
    for key, pairs in cells.items():
        edits = [row for _, row in pairs]
        users = Counter(name_of(row) for row in edits if editor_type(row) == "user")
        expected = {"edits": len(edits), "active_editors": sum(n >= 5 for n in users.values())}
        for metric, names in (
            ("editors", Counter(map(name_of, edits))),
            ("edited_pages", Counter(row["page_title"] for row in edits)),
        ):
            expected[metric] = len(names)
            expected[f"{metric}_5_to_24"] = sum(5 <= n <= 24 for n in names.values())
        assert some(result[key], expected) == expected
