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

COMPLETE_UNTIL = datetime(2020, 5, 15)  # February's cohort has had its 60 days, and March's not.
COUNTED = {
    "content_edits": "page_namespace_is_content",
    "deleted_edits": "revision_is_deleted_by_page_deletion",
    "reverted_edits": "revision_is_identity_reverted",
    "reverts_made": "revision_is_identity_revert",
}


def editor_month(sql, rows, **facts):
    query = with_editor_rules(sql_beside(table.__file__, "editor_month.sql"))
    usual = {"has_groups": True, "is_whole": True, "first_edit": START}
    return sql.materialize(
        query,
        history=sql.from_arrow(as_history(rows)),
        wiki="nnwiki",
        snapshot="2026-07",
        since=datetime.min,
        until=datetime.max,
        **usual | {"complete_until": COMPLETE_UNTIL} | facts,
    )


def cohorts(sql, months):
    rows = sql.rows("SELECT cohort, new_editors, retained FROM $of", of=retention(sql, months))
    return {cohort: (new, retained) for cohort, new, retained in rows}


def by_accounts(rows):
    return [row for row in rows if row["event_user_id"] and name_of(row)]


def registered(row):
    return row.get("event_user_creation_timestamp") or row.get("event_user_registration_timestamp")


def cohorts_by_hand(rows):
    found = {}
    for edits in grouped(by_accounts(rows), name_of).values():
        began = registered(edits[0]) or edits[0]["event_timestamp"]
        days = [(row["event_timestamp"] - began).days for row in edits]
        is_own = kind_of(edits[0]) == "person" and "event_user_is_created_by_system" not in edits[0]
        if is_own and began < datetime(2020, 3, 1) and min(days) < 30:
            new, retained = found.get(f"{began:%Y-%m}", (0, 0))
            found[f"{began:%Y-%m}"] = new + 1, retained + any(30 <= day < 60 for day in days)
    return found


@settings(max_examples=30)
@given(histories())
@example([])
def test_the_figures_equal_a_count_by_hand(sql, rows):
    expected = {
        key: {
            "user_text": name_of(edits[0]),
            "editor_kind": kind_of(edits[0]),
            "edits": len(edits),
            **{name: sum(row[flag] for row in edits) for name, flag in COUNTED.items()},
            "net_bytes": net_bytes(edits),
            "first_edit_dt": edits[0]["event_user_first_edit_timestamp"],
            "registration_dt": registered(edits[0]),
        }
        for key, edits in grouped(
            by_accounts(rows), lambda row: (month_of(row), row["event_user_id"])
        ).items()
    }
    months = editor_month(sql, rows)
    result = sql.arrow("FROM $months", months=months)
    assert result.column_names == table.EDITOR_MONTH.schema.names
    assert result.num_rows == len(expected)
    for row in result.to_pylist():
        assert expected[row["month"], row["user_id"]].items() <= row.items()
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
    ],
)
def test_which_cohorts_can_be_judged(sql, columns, facts, is_counted):
    months = editor_month(sql, returner(**columns), **facts)
    assert cohorts(sql, months) == ({"2020-01": (1, 1)} if is_counted else {})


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
