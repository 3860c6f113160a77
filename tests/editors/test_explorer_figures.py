"""The explorer's lists, shares and counts of editors, against a count by hand."""

from collections import Counter
from dataclasses import replace
from datetime import datetime

import pytest
from hypothesis import given, settings

from tests.editors.histories import grouped, histories, kind_of, month_of, name_of, net_bytes
from tests.editors.test_editor_month import editor_month
from tests.support.history_rows import as_history
from wikiedits_assets.explorer.queries.query import query_for
from wikiedits_assets.explorer.views.parsing import view_at
from wikiedits_assets.tables.edit_hourly.details import details_of

RANGE = "from=2020-01-31&to=2020-03-01"
TITLES = {"system": "System account", "bot": "Bot", "person": "Registered person", None: None}
TITLES |= dict.fromkeys(["temporary", "anonymous"], "Person without an account")
TITLES |= {"imported": "Imported name"}


def in_range(row):
    return datetime(2020, 1, 31) <= row["event_timestamp"] < datetime(2020, 3, 2)


def is_mobile(row):
    return bool(row["revision_tags"])


@settings(max_examples=20)
@given(histories())
def test_the_figures_equal_a_count_by_hand(sql, rows):
    sql.connection.execute("CREATE SCHEMA IF NOT EXISTS wmf")
    details = details_of(sql, sql.from_arrow(as_history(rows)), {"nnwiki": "nn.wikipedia"}, {})
    details = sql.materialize("FROM $details", details=details)
    for name in ("edit_details", "edit_hourly"):  # Counts of one edit each are counts too.
        sql.create_view(f"wmf.{name}_latest", details)
    sql.create_view("wmf.editor_month_latest", editor_month(sql, rows))

    def ask(url, *columns):
        view = replace(view_at(f"/explore{url}"), grain="month")
        found = query_for(view, ["nnwiki"]).rows(sql, 1000)
        return Counter(tuple(row[name] for name in columns) for row in found)

    chosen = [row for row in rows if in_range(row) and kind_of(row) != "bot"]
    filters = f"{RANGE}&editor_kind=Bot&exclude=editor_kind"
    assert ask(f"?chart=pages&measure=net_bytes&{filters}", "page_id", "edits", "net_bytes") == {
        (page, len(edits), net_bytes(edits)): 1
        for page, edits in grouped(chosen, lambda row: row["page_id"]).items()
    }
    assert ask(f"?chart=editors&{filters}", "user_text", "editor_kind", "edits") == {
        (name, TITLES[kind_of(edits[0])], len(edits)): 1
        for name, edits in grouped(chosen, name_of).items()
    }
    assert ask("/page?page_id=2&chart=editors", "user_text", "edits") == Counter(
        Counter(name_of(row) for row in rows if row["page_id"] == 2).items()
    )
    assert ask("/editor?name=Ada", "month", "edits") == Counter(
        Counter(month_of(row) for row in rows if name_of(row) == "Ada").items()
    )

    def share(edits):
        return pytest.approx(100 * sum(map(is_mobile, edits)) / len(edits), abs=0.0051)

    shares = dict(ask("?measure=share&is_mobile=yes", "month", "share").keys())
    tagged = grouped([row for row in rows if row["revision_tags"] is not None], month_of)
    assert shares == dict.fromkeys(map(month_of, rows)) | {m: share(e) for m, e in tagged.items()}
    url = "?measure=share&split=is_mobile&is_mobile=yes&facet=editor_kind"
    panels = grouped(rows, lambda row: (month_of(row), TITLES[kind_of(row)]))
    assert {key[:2]: key[2] for key in ask(url, "month", "editor_kind", "share")} == {
        key: share(edits) for key, edits in panels.items() if any(map(is_mobile, edits))
    }

    people = [row for row in rows if kind_of(row) in ("person", "imported")]
    began = {name: month_of(edits[0]) for name, edits in grouped(people, name_of).items()}
    expected = Counter()
    for month, edits in grouped(people, month_of).items():
        names = set(map(name_of, edits))
        new = sum(began[name] == month for name in names)
        kept = Counter(name_of(row) for row in edits if row["page_id"] != 4)
        expected[month, new, len(names) - new, sum(n >= 5 for n in kept.values())] = 1
    counts = ("new_editors", "returning_editors", "active_editors")
    assert ask("/editors", "month", *counts) == expected

    def revert_of(row):
        return row["revision_first_identity_reverting_revision_id"]

    undone = [row for row in rows if in_range(row) and row["revision_is_identity_reverted"]]
    pairs = grouped(undone, lambda row: (name_of(rows[revert_of(row) - 1]), name_of(row)))
    columns = ("reverter", "reverted", "reverts", "reverted_edits")
    assert ask(f"/editors?chart=reverts&{RANGE}", *columns) == {
        (*pair, len(set(map(revert_of, edits))), len(edits)): 1
        for pair, edits in pairs.items()
        if None not in pair and len(set(pair)) == 2
    }
