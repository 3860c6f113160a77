"""From a URL to figures, with no browser."""

from datetime import datetime
from urllib.parse import parse_qsl, urlsplit

import pytest

from resources.errors import UserError
from tests.explorer.conftest import AAWIKI
from tests.support.lake import real
from wikiedits_assets.explorer import answers, figures, menu
from wikiedits_assets.explorer.available import Extent
from wikiedits_assets.explorer.periods import GRAINS
from wikiedits_assets.explorer.queries import query_for
from wikiedits_assets.explorer.view import parse_view
from wikiedits_assets.query.run import open_lake
from wikiedits_assets.tables.edit_events.checkpoint import Gap


def view_of(url):
    parts = urlsplit(url)
    return parse_view(parse_qsl(parts.query), "wikistats" in parts.path)


@pytest.fixture(scope="module")
def explorer(full_lake):
    with open_lake(full_lake.house.settings) as opened:
        yield answers.Explorer(*opened)


@pytest.fixture
def ask(explorer):
    return lambda url: explorer.answer(view_of(url))


def total(answer):
    return sum(value or 0 for _, values in answer.figure.series for value in values)


def test_every_dimension_splits_and_filters_alike(ask):
    for name, dimension in menu.DIMENSIONS.items():
        ranked = ask(f"?wiki=madewiki&chart=ranking&split={name}")
        assert dimension.is_array or sum(rank.edits for rank in ranked.figure) == 1501
        last = ranked.figure[-1]
        narrowed = ranked.view.narrowed(dimension, last.label)
        assert view_of(narrowed.url()) == narrowed
        assert total(ask(narrowed.url(chart="series", split=None))) == last.edits


@pytest.mark.parametrize(
    ("filters", "condition"),
    [
        ("platform=iOS&platform=Android", "platform IN ('iOS', 'Android')"),
        ("platform=iOS&exclude=platform", "platform IS DISTINCT FROM 'iOS'"),
        ("platform=(unknown)&exclude=platform", "platform IS NOT NULL"),
        ("user_groups=bot&user_groups=(none)", "user_is_bot OR len(user_groups) = 0"),
        ("user_groups=bot&exclude=user_groups", "user_is_bot IS NOT TRUE"),
        ("from=2025-03-04&to=2025-03-04&filter=platform", "ts LIKE '2025-03-04 %'"),
    ],
)
def test_filters(ask, full_lake, filters, condition):
    expected = full_lake.value(f"SELECT sum(edit_count) FROM edit_hourly_latest WHERE {condition}")
    assert total(ask(f"?{filters}")) == expected


def test_every_grain_places_every_edit(ask):
    url = "?snapshot=2026-06&from=2024-12-25&to=2025-01-07"
    (edits,) = {total(ask(f"{url}&grain={grain}")) for grain in GRAINS}
    assert edits > 10
    weeks = ask(f"{url}&grain=week").figure
    assert weeks.periods == ["2024-12-23", "2024-12-30", "2025-01-06"]
    assert weeks.marks == ["partial", "", "partial"]


@pytest.mark.parametrize(
    ("measure", "expression"),
    [
        ("share", "round(100 * sum(edit_count) / 1501, 2)"),
        ("net_bytes", "sum(text_bytes_diff)"),
        ("revert_rate", "round(100 * sum(edit_count) FILTER (is_reverted) / sum(edit_count), 2)"),
    ],
)
def test_measures_of_an_arrays_item(ask, full_lake, measure, expression):
    answer = ask(f"?wiki=madewiki&chart=ranking&split=revision_tags&measure={measure}")
    (ours,) = (rank.value for rank in answer.figure if rank.label == "mobile edit")
    assert ours == full_lake.value(
        f"SELECT {expression} FROM edit_hourly_latest WHERE 'mobile edit' IN revision_tags"
    )
    assert [row[-1] for row in full_lake.rows(answer.sql, all_snapshots=False)] == [
        rank.value for rank in answer.figure
    ]


def test_values_are_bound_and_never_pasted():
    query = query_for(view_of("?chart=heat&wiki=w'1&snapshot=s'2&revision_tags=t'3&project=p'4"))
    assert "'" not in query.text
    assert sorted(query.parameters.values()) == ["p'4", "s'2", "t'3", "w'1"]


def test_what_nobody_knows_is_marked_and_is_not_zero():
    def day(number, hour=0):
        return datetime(2026, 1, number, hour)

    gaps = [Gap(since=day(3), until=day(4, 6))]
    extent = Extent("w", "live", day(1, 6), day(6, 6), day(6, 6), is_whole=False, gaps=gaps)
    periods = list(GRAINS["day"].periods(extent.first, extent.last))
    figure = figures.time_series(view_of("?grain=day"), [extent], periods, [("2026-01-04", 7)])
    assert figure.marks == ["partial", "", "gap", "gap", "", "unfinished"]
    assert figure.series == [("Edits", [0, 0, None, 7, 0, 0])]
    one_day = view_of("?chart=heat&from=2026-01-05&to=2026-01-05")
    assert figures.heat_map(one_day, [extent], []).cells == [[0] * 24] + [[None] * 24] * 6


def test_the_live_view_goes_on_from_the_snapshot(ask, full_lake):
    answer = ask("?wiki=madewiki&snapshot=live&from=2026-07-31&grain=hour")
    marks = dict(zip(answer.figure.periods, answer.figure.marks, strict=True))
    assert (marks["2026-07-31 23:00"], marks["2026-08-01 03:00"]) == ("", "gap")
    assert answer.figure.marks[-1] == "unfinished"
    assert total(answer) == full_lake.value(
        "SELECT sum(edit_count) FROM edit_hourly_now WHERE ts >= '2026-07-31'"
    )


def test_wikistats_rows_are_picked_and_not_summed(ask, full_lake):
    editors = full_lake.value(
        "SELECT sum(editors) FROM wikistats_monthly_latest "
        "WHERE wiki_db = 'madewiki' AND editor_type = 'user' AND page_type = 'all'"
    )
    url = "wikistats?wiki=madewiki&measure=editors&editor_type=user"
    assert total(ask(url)) == total(ask(f"{url}&split=activity_level")) == editors
    assert not ask(f"{url}&split=page_type").figure.is_stacked


def test_what_xml_cannot_tell(ask):
    real(AAWIKI)
    answer = ask("?wiki=aawiki&chart=ranking&split=user_groups")
    assert [(rank.label, rank.edits) for rank in answer.figure] == [("(unknown)", 1307)]
    assert any("comes from XML" in note for note in answer.notes)
    with pytest.raises(UserError, match=r"Active editors: unknown here\. XML has no groups"):
        ask("wikistats?wiki=aawiki&measure=active_editors")


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("?split=1;DROP", "no column '1;DROP'. Choose from: editor_kind"),
        ("?colour=red", "no column 'colour'"),
        ("?measure=count(*)", "Choose from: edits, share"),
        ("?platform=Fax", "Choose from: iOS"),
        ("?namespace_id=Main", "is a whole number"),
        ("?from=yesterday", "is not a day"),
        ("?to=9999-12-31", "is not a day"),
        ("?from=2025-02-01&to=2025-01-31", "The range is empty"),
        ("?wiki=madewiki&to=2001-01-01", "The range is empty. The data runs from 2024-01-01"),
        ("?wiki=nowiki", "no wiki 'nowiki'"),
        ("?snapshot=2020-01", "Choose from: latest, live, 2026-07, 2026-06"),
        ("?wiki=madewiki&grain=hour", "past the limit of 20,000 rows"),
        ("wikistats?snapshot=live", "no snapshot 'live'"),
        ("wikistats?split=activity_level", "Only editors and edited pages"),
        ("wikistats?measure=new_users&page_type=content", "New users have no"),
    ],
)
def test_a_mistake_is_explained(ask, url, message):
    with pytest.raises(UserError) as refusal:
        ask(url)
    assert message in str(refusal.value)


def test_the_row_limit_holds_for_splits_and_downloads(explorer, monkeypatch, tmp_path):
    monkeypatch.setattr(answers, "MAX_ROWS", 3)
    view = view_of("?chart=ranking&split=revision_tags")
    for attempt in (explorer.answer, lambda view: explorer.save_csv(view, tmp_path / "cut.csv")):
        with pytest.raises(UserError, match="limit of 3 rows"):
            attempt(view)
