from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.history_rows import FEBRUARY, JANUARY, as_history, bare_session, edit
from wikiedits_assets.query.diff import explain
from wikiedits_assets.tables.coverage import Capabilities, Coverage

MARCH = datetime(2020, 3, 1)


def revision(revision_id, at=JANUARY, deleted=False, reverted=False):
    return edit(
        revision_id=revision_id,
        event_timestamp=at,
        revision_is_deleted_by_page_deletion=deleted,
        revision_is_identity_reverted=reverted,
    )


def dump(source="tsv", is_whole=True):
    span = {"first_edit": JANUARY, "last_edit": JANUARY, "complete_until": MARCH}
    flags = dict.fromkeys(Capabilities.model_fields, source == "tsv")
    return Coverage(source=source, **flags | {"is_whole": is_whole}, **span)


@pytest.fixture(scope="module")
def diff(tmp_path_factory):
    def diff(old, new, old_dump=None, new_dump=None):
        histories = sql.from_arrow(as_history(old)), sql.from_arrow(as_history(new))
        changes = explain(sql, *histories, old_dump or dump(), new_dump or dump())
        return sql.rows("FROM $changes", changes=changes)

    with bare_session(tmp_path_factory.mktemp("spill")) as sql:
        yield diff


def test_each_cause(diff):
    same = [revision(1), revision(9, at=None)]
    old = [revision(2), revision(3, deleted=True), revision(4, reverted=True), revision(5)]
    new = [revision(2, deleted=True, reverted=True), revision(3), revision(4)]
    new += [revision(6, FEBRUARY, reverted=True), revision(7, MARCH)]
    assert diff(same, same) == diff([], []) == []
    assert diff(same + old, same + new) == [
        ("2020-01", "edits since reverted", 0, 0, 1),
        ("2020-01", "pages deleted", 0, -1, 0),
        ("2020-01", "pages restored", 0, 1, 0),
        ("2020-01", "reverts withdrawn", 0, 0, -1),
        ("2020-01", "revisions removed", -1, -1, 0),
        ("2020-02", "revisions imported", 1, 1, 1),
        ("2020-03", "new edits", 1, 1, 0),
    ]


def test_xml_shows_a_deletion_by_leaving_the_page_out(diff):
    old, new = [revision(2), revision(3)], [revision(1), revision(3), revision(4)]
    assert diff(old, new, dump("xml"), dump("xml")) == [
        ("2020-01", "pages deleted", -1, -1, 0),
        ("2020-01", "pages restored", 1, 1, 0),
        ("2020-01", "revisions imported", 1, 1, 0),
    ]


def test_what_a_dump_never_held_is_not_blamed_on_the_wiki(diff):
    whole, part = [revision(1), revision(2, FEBRUARY)], [revision(2, FEBRUARY)]
    outside = ("2020-01", "outside the other dump")
    assert diff(part, whole, old_dump=dump(is_whole=False)) == [(*outside, 1, 1, 0)]
    assert diff(whole, part, new_dump=dump(is_whole=False)) == [(*outside, -1, -1, 0)]
    assert diff([], [revision(1, deleted=True)], old_dump=dump("xml")) == [(*outside, 1, 0, 0)]


FLAG, TIME = st.sampled_from([True, False, None]), st.sampled_from([JANUARY, FEBRUARY, MARCH])
HISTORY = st.lists(st.builds(revision, st.sampled_from([1, 2, 3, None]), TIME, FLAG, FLAG))
DUMP = st.builds(dump, st.sampled_from(["tsv", "xml"]), st.booleans())


def totals(rows, month):
    rows = [row for row in rows if row["event_timestamp"] == month]
    kept = sum(row["revision_is_deleted_by_page_deletion"] is False for row in rows)
    return len(rows), kept, sum(bool(row["revision_is_identity_reverted"]) for row in rows)


@settings(max_examples=25)
@given(old=HISTORY, new=HISTORY, old_dump=DUMP, new_dump=DUMP)
def test_the_causes_add_up_even_with_repeated_or_missing_ids(diff, old, new, old_dump, new_dump):
    changes = diff(old, new, old_dump, new_dump)
    for month in (JANUARY, FEBRUARY, MARCH):
        steps = [deltas for name, _, *deltas in changes if name == f"{month:%Y-%m}"]
        assert tuple(map(sum, zip(totals(old, month), *steps, strict=True))) == totals(new, month)
