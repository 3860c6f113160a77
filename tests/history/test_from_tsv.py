import pytest

from resources.errors import UserError
from tests.support.dumps import event, page, revision, tsv, write, xml
from wikiedits_assets.tables.history.checkpoint import history_checkpoints
from wikiedits_assets.tables.history.tsv import reading as from_tsv


@pytest.fixture
def dump(tmp_path):
    def dump(span, *events, snapshot="2026-07", width=78):
        return write(tmp_path / f"{snapshot}.nnwiki.{span}.tsv", tsv(*events, width=width))

    return dump


def revision_ids(lake, view="mediawiki_history_latest"):
    return lake.column(f"SELECT revision_id FROM {view} ORDER BY 1")


def checkpoint(lake):
    return list(history_checkpoints(lake.house).values())[-1]


def test_spans_add_up_the_same_span_replaces_itself_and_overlaps_are_refused(lake, dump):
    born = {"page_first_edit_timestamp": "2025-01-01 00:00:00.0"}
    lake.load(later := dump("2026", event(2, "2026-01-01 00:00:00", **born)))
    assert not checkpoint(lake).is_whole
    later.unlink()  # Adding a span never needs the earlier files.
    lake.load(dump("2025", event(1, "2025-01-01 00:00:00", **born), width=70))
    assert (revision_ids(lake), checkpoint(lake).is_whole) == ([1, 2], True)
    lake.load(dump("2025", event(3, "2025-01-01 00:00:00")))
    assert revision_ids(lake) == [2, 3]
    everything = dump("all-time", event(4))
    for overlapping in (dump("2025-03", event(4, "2025-03-01 00:00:00")), everything):
        with pytest.raises(UserError, match="overlaps"):
            lake.load(overlapping)
    lake.load(everything, scope="complete")
    assert revision_ids(lake) == [4]
    assert lake.value("SELECT sum(edit_count) FROM edit_hourly_latest") == 1


def test_a_renamed_and_resaved_copy_replaces_its_original(lake, dump, tmp_path):
    original = dump("all-time", event(1), event(2, "2026-07-30 00:00:00"))
    lake.load(original)
    before = lake.rows("FROM mediawiki_history")
    lake.load(write(tmp_path / "copy.txt", original.read_bytes().replace(b"\n", b"\r\n")))
    assert (lake.rows("FROM mediawiki_history"), checkpoint(lake).is_whole) == (before, True)


def test_latest_is_the_newest_whole_snapshot_or_else_the_newest(lake, dump):
    lake.load(
        dump("2020", event(1), snapshot="2026-05"), dump("2020", event(3), snapshot="2026-07")
    )
    assert revision_ids(lake) == [3]
    lake.load(dump("all-time", event(2), snapshot="2026-06"))
    assert revision_ids(lake) == [2]
    assert lake.column("SELECT DISTINCT snapshot FROM edit_hourly_latest") == ["2026-06"]
    assert revision_ids(lake, "mediawiki_history") == [1, 2, 3]


def test_each_repeat_of_a_revision_id_is_counted_and_no_neighbour_is(lake, dump):
    ids = [*range(70), -1, -33, 2**63 - 1, 2**32 + 31]
    events = [event(n, "2020-01-01 00:00:00") for n in [*ids, 31, 31, 64, -1, ""]]
    lake.load(dump("all-time", *events))
    assert lake.check("history", "unique_revision_ids").description.endswith(": 4")


def test_odd_rows_are_kept_and_warned_of_and_set_no_freshness(lake, dump):
    times = ["2020-01-01 00:00:00", "2019-01-01 00:00:00", "2099-01-01 00:00:00", ""]
    events = [event(number, time) for number, time in enumerate(times)]
    events += [
        event(1, "2026-08-01 03:00:00", page_is_deleted="true", page_namespace_historical="")
    ]
    events += [{"wiki_db": "nnwiki", "event_entity": "user", "event_type": "create"}]
    lake.load(dump("all-time", *events, width=70))
    assert lake.rows("SELECT count(*), count(event_log_id) FROM mediawiki_history") == [(6, 0)]
    assert lake.value("SELECT sum(edit_count) FROM edit_hourly") == 4
    assert str(checkpoint(lake).last_edit) == "2026-08-01 03:00:00"
    assert lake.check("history", "plausible_dates").description.endswith(": 2")
    assert lake.check("history", "unique_revision_ids").description.endswith(": 1")
    chart = lake.metadata("edit_hourly")["monthly edits"]
    assert "| 2026-08 (unfinished) | 1 |" in chart
    assert "| 2020-01 | 1 |" in chart
    assert "2099" not in chart


def test_a_bad_file_changes_no_table_and_does_not_block_the_next_load(lake, dump):
    lake.load(dump("2020", event(1)))
    before = lake.state()
    with pytest.raises(UserError, match="line 2: page_id"):
        lake.load(dump("2021", event(2)), dump("2022", event(3), event(4, page_id="x")))
    assert lake.state() == before
    lake.rebuild("nnwiki", "2026-07")
    assert revision_ids(lake) == [1]


def test_a_lost_row_blocks_the_commit(lake, dump, monkeypatch):
    as_history = from_tsv._as_history
    monkeypatch.setattr(from_tsv, "_as_history", lambda *given: as_history(*given).slice(1))
    with pytest.raises(UserError, match="The input has 2 rows, but the table would have 1"):
        lake.load(dump("2020", event(1), event(2)))
    assert not lake.check("history", "all_rows_accounted_for").passed
    assert revision_ids(lake) == []


def test_a_rebuild_says_why_it_leaves_a_partition_whose_input_changed_or_went(lake, dump, caplog):
    lake.load(path := dump("2020", event(1)))
    before = lake.state()
    dump("2020", event(2))
    lake.materialize(["history"], "2026-07|nnwiki")
    assert "has changed since it was loaded, so its rows stay" in caplog.text
    path.unlink()
    lake.materialize(["history"], "2026-07|nnwiki")
    assert "is gone, so its rows stay" in caplog.text
    assert lake.state() == before


def test_xml_never_displaces_tsv_history(lake, dump, tmp_path, caplog):
    content = xml(page(1, revision(7)), database="nnwiki", host="nn.wikipedia.org")
    lake.load(write(tmp_path / "nnwiki-20260801-pages-meta-history.xml", content))
    lake.load(dump("all-time", event(1)))
    lake.load(write(tmp_path / "nnwiki-20260901-pages-meta-history.xml", content))
    assert revision_ids(lake) == [1]
    assert lake.column("SELECT snapshot FROM mediawiki_history ORDER BY 1") == [
        "2026-07",
        "2026-08",
    ]
    assert "XML never displaces" in caplog.text
