"""page_totals and editor_totals, from rows written out by hand."""

from datetime import datetime

import pytest

from tests.support.dumps import edit, event, tsv, write

ANN = {"event_user_id": 1, "event_user_text": "Ann", "event_user_is_anonymous": "false"}
ADDRESS = {"event_user_text_historical": "192.0.2.1", "event_user_is_anonymous": "true"}
IMPORTED = {"event_user_text_historical": "en>Bob", "event_user_is_anonymous": "true"}
POND = {"page_title": "Pond", "page_namespace": 4, "page_namespace_is_content_historical": "true"}
GONE = {"page_id": 2, "revision_is_deleted_by_page_deletion": "true"}
HISTORY = tsv(
    edit(
        1, **POND, **ANN, event_user_text_historical="Annie", revision_is_identity_reverted="true"
    ),
    edit(2, **POND, **ANN, event_user_groups_historical="bot"),
    edit(3, **POND, **ADDRESS, revision_is_identity_reverted="false"),
    edit(4, **GONE, **IMPORTED, page_title_historical="Old"),
    edit(5, **GONE, revision_deleted_parts="user", page_title_historical="New"),
    edit(6, **ADDRESS, page_id="", page_title_historical="No_id"),
    edit(7, **ADDRESS, page_id="", page_title_historical="No_id_either"),
    event("", event_entity="page", page_id=3, page_title="Never_edited", **ANN),
)


@pytest.fixture
def lake(lake, tmp_path):
    lake.load(write(tmp_path / "2020-01.nnwiki.all-time.tsv", HISTORY))
    return lake


def test_each_edit_counts_for_one_page_and_one_editor(lake):
    assert lake.rows(
        "SELECT page_id, namespace_id, page_title, is_deleted, edits, content_edits, "
        "reverted_edits, judged_edits, net_bytes FROM page_totals_latest "
        "ORDER BY page_id, page_title"
    ) == [
        (1, 4, "Pond", None, 3, 3, 1, 2, 30),
        (2, 0, "New", True, 2, 0, 0, 0, 20),
        (None, 0, "No_id", None, 1, 0, 0, 0, 10),
        (None, 0, "No_id_either", None, 1, 0, 0, 0, 10),
    ]
    assert lake.rows("SELECT first_edit_dt, last_edit_dt FROM page_totals WHERE page_id = 2") == [
        (datetime(2020, 1, 1, 0, 4), datetime(2020, 1, 1, 0, 5))
    ]
    assert lake.rows(
        "SELECT user_text, user_id, editor_kind, edits, person_edits FROM editor_totals_latest"
    ) == [
        ("192.0.2.1", None, "anonymous", 3, 0),
        ("Ann", 1, "bot", 2, 1),
        ("en>Bob", None, "imported", 1, 0),
        (None, None, None, 1, 0),
    ]
