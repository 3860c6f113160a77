"""editor_month and retention, as rows in and rows out."""

from datetime import datetime, timedelta

import pytest
from hypothesis import example, given, settings

from tests.editors.histories import (
    START,
    grouped,
    histories,
    kind_of,
    month_of,
    name_of,
    net_bytes,
)
from tests.support.history_rows import as_history, edit
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.editors import with_editor_rules
from wikiedits_assets.tables.editor_month import table
from wikiedits_assets.tables.editor_month.retention import retention
from wikiedits_assets.tables.listed_editors import is_listed_bot

COMPLETE_UNTIL = datetime(2020, 5, 15)  # February's cohort has had its 60 days, and March's not.
COUNTED = {
    "content_edits": "page_namespace_is_content",
    "deleted_edits": "revision_is_deleted_by_page_deletion",
    "reverted_edits": "revision_is_identity_reverted",
    "reverts_made": "revision_is_identity_revert",
}

IMPORTED = {
    "event_user_id": None,
    "event_user_is_anonymous": True,
    "event_user_first_edit_timestamp": None,
}


def editor_month(sql, rows, **facts):
    def run(name):
        query = with_editor_rules(sql_beside(table.__file__, f"{name}.sql"))
        return sql.materialize(query, **arguments)

    arguments = {
        "history": sql.from_arrow(as_history(rows)),
        "wiki": "nnwiki",
        "snapshot": "2026-07",
        "since": datetime.min,
        "until": datetime.max,
        "has_groups": True,
        "is_whole": True,
        "is_wikimedia": True,
        "is_listed_bot": is_listed_bot({}),
        "first_edit": START,
        "complete_until": COMPLETE_UNTIL,
        "first_unfinished_month": "2020-05",
        **facts,
    }
    arguments["imported_names"] = run("imported_names")
    return run("editor_month")


def cohorts(sql, months):
    rows = sql.rows("SELECT cohort, new_editors, retained FROM $of", of=retention(sql, months))
    return {cohort: (new, retained) for cohort, new, retained in rows}


def by_named(rows):
    return [row for row in rows if name_of(row) not in (None, "192.0.2.1")]


def registered(row):
    return row.get("event_user_creation_timestamp") or row.get("event_user_registration_timestamp")


def cohorts_by_hand(rows):
    found = {}
    for edits in grouped(by_named(rows), name_of).values():
        began = registered(edits[0]) or edits[0]["event_timestamp"]
        days = [(row["event_timestamp"] - began).days for row in edits]
        is_person = kind_of(edits[0]) in ("person", "imported")
        is_own = is_person and "event_user_is_created_by_system" not in edits[0]
        if is_own and began < datetime(2020, 3, 1) and min(days) < 30:
            new, retained = found.get(f"{began:%Y-%m}", (0, 0))
            found[f"{began:%Y-%m}"] = new + 1, retained + any(30 <= day < 60 for day in days)
    return found


@settings(max_examples=30)
@given(histories())
@example([])
def test_the_figures_equal_a_count_by_hand(sql, rows):
    first_edits = {name_of(row): row["event_timestamp"] for row in reversed(rows)}
    expected = {
        key: {
            "user_id": edits[0]["event_user_id"],
            "is_unfinished": key[0] == "2020-05",
            "editor_kind": kind_of(edits[0]),
            "edits": len(edits),
            **{name: sum(row[flag] for row in edits) for name, flag in COUNTED.items()},
            "net_bytes": net_bytes(edits),
            "first_edit_dt": first_edits[key[1]],
            "registration_dt": registered(edits[0]),
        }
        for key, edits in grouped(by_named(rows), lambda row: (month_of(row), name_of(row))).items()
    }
    months = editor_month(sql, rows)
    result = sql.arrow("FROM $months", months=months)
    assert result.column_names == table.EDITOR_MONTH.schema.names
    assert result.num_rows == len(expected)
    for row in result.to_pylist():
        assert expected[row["month"], row["user_text"]].items() <= row.items()
    assert cohorts(sql, months) == cohorts_by_hand(rows)


def returner(**columns):
    columns = {"event_user_id": 1, "event_user_first_edit_timestamp": START} | columns
    return [edit(event_timestamp=START + timedelta(days), **columns) for days in (0, 45)]


@pytest.mark.parametrize(
    ("columns", "facts", "is_counted"),
    [
        ({}, {}, True),
        ({}, {"complete_until": datetime(2020, 4, 1)}, True),
        ({}, {"complete_until": datetime(2020, 3, 31, 23, 59, 59)}, False),
        ({}, {"complete_until": None}, False),
        ({}, {"is_whole": False, "first_edit": datetime(2020, 1, 2)}, True),
        ({}, {"is_whole": False, "first_edit": datetime(2020, 2, 1)}, False),
        # Some of a wiki's pages, with the accounts' ages from its API.
        (
            {"event_user_first_edit_timestamp": None, "event_user_creation_timestamp": START},
            {},
            False,
        ),
        ({"event_user_is_bot_by": ["group"]}, {}, False),
        ({"event_user_is_created_by_system": True}, {}, False),
        ({"event_user_is_created_by_system": True}, {"is_wikimedia": False}, True),
        (IMPORTED, {}, True),
        (IMPORTED, {"is_whole": False}, False),
    ],
)
def test_which_cohorts_can_be_judged(sql, columns, facts, is_counted):
    months = editor_month(sql, returner(**columns), **facts)
    assert cohorts(sql, months) == ({"2020-01": (1, 1)} if is_counted else {})


def test_a_slice_knows_an_imported_names_first_edit(sql):
    months = editor_month(sql, returner(**IMPORTED), since=datetime(2020, 2, 1))
    query = "SELECT month, first_edit_dt, second_month_edits FROM $months"
    assert sql.rows(query, months=months) == [("2020-02", START, 1)]


def test_without_groups_a_name_decides_and_a_column_says_so(sql):
    names = {"Ada": [], "Tidybot": ["name"], "MediaWiki message delivery": [], "Wikia fan": []}
    rows = [
        edit(event_user_id=n, event_user_text=name, event_user_is_bot_by=signs)
        for n, (name, signs) in enumerate(names.items(), 1)
    ]
    months = editor_month(sql, rows, has_groups=False)
    assert sql.rows("SELECT editor_kind, bots_by_name_only FROM $months", months=months) == [
        (kind, True) for kind in ("person", "bot", "system", "person")
    ]
