"""Top lists from the stored totals, and profiles from history's bloom filters."""

import pytest

from tests.support.dumps import edit, tsv, write
from wikiedits_assets.explorer.answers import Explorer
from wikiedits_assets.explorer.queries import edit_queries
from wikiedits_assets.explorer.views.parsing import view_at
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.query.run import open_lake
from wikiedits_assets.tables.editor_totals.table import EDITOR_TOTALS
from wikiedits_assets.tables.history.table import HISTORY


@pytest.fixture(scope="module")
def explorer(full_lake):
    with open_lake(full_lake.house.settings) as opened:
        yield Explorer(*opened)


@pytest.mark.parametrize(
    "asked",
    [
        "chart=pages&wiki=madewiki&snapshot=2026-06&measure=revert_rate",
        "chart=pages&wiki=madewiki&snapshot=live&namespace_is_content=yes&measure=share",
        "chart=editors&snapshot=live&measure=net_bytes",
        "chart=editors&editor_kind=Registered+person",
    ],
)
def test_totals_give_the_list_that_history_gives(explorer, full_lake, monkeypatch, asked):
    view = view_at(f"/explore?{asked}")
    fast = explorer.answer(view)
    monkeypatch.setattr(edit_queries, "totals_table", lambda view: None)
    slow = explorer.answer(view)
    assert ("_totals" in fast.sql, "_totals" in slow.sql) == (True, False)
    assert fast.figure == slow.figure
    assert full_lake.rows(fast.sql, all_snapshots=False) == full_lake.rows(slow.sql)


def test_stale_totals_are_not_shown(lake, tmp_path):
    lake.load(write(tmp_path / "2020-01.nnwiki.2020.tsv", tsv(edit(1, event_user_text="Secret"))))
    key = ("nnwiki", "2020-01")
    before = Draft(lake.house.open(EDITOR_TOTALS), key)
    lake.load(write(tmp_path / "2020-01.nnwiki.2020.tsv", tsv(edit(1, event_user_text="Ann"))))
    stale = Draft(lake.house.open(EDITOR_TOTALS), key)
    stale.replace_all(path.location for path in before.kept)
    stale.source_version = before.source_version
    stale.commit()
    assert lake.column("SELECT user_text FROM editor_totals_latest") == ["Secret"]
    with open_lake(lake.house.settings) as opened:
        (rank,) = Explorer(*opened).answer(view_at("/explore?chart=editors")).figure.ranks
    assert rank.labels[0].text == "Ann"


def test_history_from_either_source_has_bloom_filters_that_fit_its_size(full_lake):
    sizes = full_lake.session.rows(
        """SELECT bloom_filter_length FROM parquet_metadata($paths)
        WHERE path_in_schema IN ('page_id', 'event_user_text')""",
        paths=[path.location for path in full_lake.house.open(HISTORY).paths()],
    )
    assert {0 < size < 10_000 for (size,) in sizes} == {True}
