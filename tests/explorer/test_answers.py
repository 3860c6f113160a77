"""From a URL to figures, with no browser."""

from dataclasses import replace
from datetime import datetime

import pytest

from resources.errors import UserError
from tests.explorer.conftest import REAL_WIKIS, view_of
from tests.support.lake import real
from wikiedits_assets.explorer.available import Extent
from wikiedits_assets.explorer.queries.query import query_for
from wikiedits_assets.explorer.results import figures, refusals
from wikiedits_assets.explorer.results.series import time_series
from wikiedits_assets.explorer.views import menu, wording
from wikiedits_assets.explorer.views.periods import GRAINS
from wikiedits_assets.explorer.views.questions import questions
from wikiedits_assets.explorer.views.sections import EDITS, WIKISTATS
from wikiedits_assets.explorer.views.view import View
from wikiedits_assets.tables.edit_events.checkpoint import Gap


def total(answer):
    return sum(value or 0 for series in answer.figure.series for value in series.values)


def ranks(answer):
    return {rank.labels[0].text: rank for rank in answer.figure.ranks}


def listed(answer):
    return sum(rank.value for rank in answer.figure.ranks)


def by_period(answer, name, what="values"):
    (series,) = (s for s in answer.figure.series if name in (s.name, s.panel))
    return dict(zip(answer.figure.periods, getattr(series, what), strict=True))


def test_every_dimension_splits_and_filters_alike(ask):
    for name, dimension in menu.DIMENSIONS.items():
        ranked = ask(f"?wiki=madewiki&chart=ranking&split={name}")
        assert dimension.is_array or listed(ranked) == 1501
        last = ranked.figure.ranks[-1]
        narrowed = view_of(last.labels[0].url)
        assert view_of(narrowed.url()) == narrowed
        assert total(ask(narrowed.url(split=None))) == last.value
        top_editors = ask(narrowed.url(chart="editors", measure=menu.MEASURES["share"]))
        first = top_editors.figure.ranks[0]
        assert first.value == pytest.approx(100 * first.counts[0] / last.value, abs=0.0051)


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
    assert weeks.series[0].marks == ["partial", "", "partial"]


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
    ours = ranks(answer)["mobile edit"].value
    assert ours == full_lake.value(
        f"SELECT {expression} FROM edit_hourly_latest WHERE 'mobile edit' IN revision_tags"
    )
    assert [row[-2] for row in full_lake.rows(answer.sql, all_snapshots=False)] == [
        rank.value for rank in answer.figure.ranks
    ]


def test_values_are_bound_and_never_pasted():
    query = query_for(
        view_of("?chart=heat&wiki=w'1&snapshot=s'2&revision_tags=t'3&project=p'4"), ["w"]
    )
    assert "'" not in query.text
    assert sorted(query.parameters.values()) == ["p'4", "s'2", "t'3", "w", "w'1"]


def test_what_nobody_knows_is_marked_and_is_not_zero():
    def day(number, hour=0):
        return datetime(2026, 1, number, hour)

    gaps = [Gap(since=day(3), until=day(4, 6))]
    extent = Extent("w", "live", day(1, 6), day(6, 6), day(6, 6), is_whole=False, gaps=gaps)
    periods = list(GRAINS["day"].periods(extent.first, extent.last))
    rows = [{"day": "2026-01-04", "edits": 7}]
    (series,) = time_series(view_of("?grain=day"), [extent], periods, rows).series
    assert series.marks == ["partial", "", "gap", "gap", "", "unfinished"]
    assert series.values == [0, 0, None, 7, 0, 0]
    one_day = view_of("?chart=heat&from=2026-01-05&to=2026-01-05")
    assert figures.heat_map(one_day, [extent], []).cells == [[0] * 24] + [[None] * 24] * 6


def test_the_live_view_goes_on_from_the_snapshot(ask, full_lake):
    answer = ask("?wiki=madewiki&snapshot=live&from=2026-07-31&grain=hour")
    marks = by_period(answer, "Edits", "marks")
    assert (marks["2026-07-31 23:00"], marks["2026-08-01 03:00"]) == ("", "gap")
    assert answer.figure.series[0].marks[-1] == "unfinished"
    assert total(answer) == full_lake.value(
        "SELECT sum(edit_count) FROM edit_hourly_now WHERE ts >= '2026-07-31'"
    )


def test_wikistats_rows_are_picked_and_not_summed(ask, full_lake):
    editors = full_lake.value(
        "SELECT sum(editors) FROM wikistats_monthly_latest "
        "WHERE wiki_db = 'madewiki' AND editor_type = 'user' AND page_type = 'all'"
    )
    url = "/wikistats?wiki=madewiki&measure=editors&editor_type=user"
    assert total(ask(url)) == total(ask(f"{url}&split=activity_level")) == editors
    assert not any(series.is_bar for series in ask(f"{url}&split=page_type").figure.series)


def test_live_edits_are_in_top_lists_and_profiles(ask, explorer):
    url = "?wiki=madewiki&snapshot=live&from=2026-08-01&editor_kind=Bot&exclude=editor_kind"
    assert listed(ask(f"{url}&chart=pages")) == total(ask(url)) > 0
    busiest = ask(f"{url}&chart=pages").figure.ranks[0]
    subject = explorer.subject(view_of(busiest.labels[0].url))
    assert (subject.name, subject.last_edit.month) == (busiest.labels[0].text, 8)
    settle = explorer.available(EDITS).with_defaults
    assert settle(view_of("?chart=pages"), ["chart"]).snapshot == "live"
    assert settle(view_of("?chart=heat"), ["chart"]).snapshot == "latest"


@pytest.mark.parametrize(
    "url",
    [
        "?chart=pages&snapshot=2026-06&measure=revert_rate&to=2024-12-31",
        "?chart=editors&snapshot=live&project=madewiki",
        "/editor?wiki=madewiki&name=Made_admin_1&chart=pages",
        "/editors?snapshot=2026-06",
        "/editors?chart=retention&snapshot=2026-06",
        "/editors?chart=reverts&snapshot=2026-06&from=2025-01-01",
        "?measure=share&split=revision_tags&revision_tags=visualeditor&facet=wiki_db",
    ],
)
def test_the_sql_that_is_shown_gives_the_download(explorer, full_lake, tmp_path, url):
    explorer.save_csv(view_of(url), tmp_path / "rows.csv")
    rows = full_lake.rows(explorer.answer(view_of(url)).sql, all_snapshots=False)
    lines = [",".join("" if cell is None else str(cell) for cell in row) for row in rows]
    assert (tmp_path / "rows.csv").read_text().splitlines()[1:] == lines != []


def test_a_share_keeps_its_whole(ask):
    url = "?wiki=madewiki&from=2025-01-01&to=2025-12-31&grain=year&measure=share&user_is_bot=no"
    shares = ranks(ask(f"{url}&chart=ranking&split=platform"))
    over_time = ask(shares["Mobile web"].labels[0].url)
    assert total(over_time) == shares["Mobile web"].value < 50
    assert wording.share(over_time.view) == (
        "Platform: Mobile web, as a share of edits with Bot by group: no in each year"
    )
    url = url.removesuffix("&user_is_bot=no")
    ticked = total(ask(f"{url}&platform=iOS&platform=Android&platform=Mobile+web"))
    other = ranks(ask(f"{url}&chart=ranking&split=platform"))["Other"].value
    assert ticked == total(ask(f"{url}&is_mobile=yes")) == pytest.approx(100 - other, abs=0.3)


@pytest.mark.parametrize("split", ["split=wiki_db", "split=project", "facet=wiki_db"])
def test_a_wiki_is_blank_after_its_dump_and_unfinished_alone(ask, split):
    real(REAL_WIKIS["laguna"])
    answer = ask(f"?grain=year&{split}")
    values, marks = by_period(answer, "laguna"), by_period(answer, "laguna", "marks")
    assert (values["2008"], values["2018"]) == (0, None)
    assert [year for year, mark in marks.items() if mark] == ["2017"]
    assert [year for year, mark in by_period(answer, "madewiki", "marks").items() if mark] == [
        "2026"
    ]


def test_a_snapshot_month_names_the_wikis_that_it_leaves_out(ask):
    real(REAL_WIKIS["laguna"])
    assert "Left out, with no snapshot 2026-06: aawiki, laguna." in ask("?snapshot=2026-06").notes


@pytest.mark.parametrize("wiki", REAL_WIKIS)
def test_each_question_that_is_offered_has_an_answer_on_real_xml(ask, explorer, wiki):
    real(REAL_WIKIS[wiki])
    urls = {}
    for section in (EDITS, WIKISTATS):
        urls |= questions(View(section, (wiki,)), ["latest"], explorer.has_rows)
    with pytest.raises(UserError, match="Mobile: unknown here, since this history has no tags"):
        ask(f"?wiki={wiki}&measure=share&is_mobile=yes")
    assert (len(urls), "How has mobile's share grown?" in urls) == (8, False)
    notes = {question: " ".join(ask(url).notes) for question, url in urls.items()}
    assert "bots are told by name only" in notes["Who edits more, bots or people?"]
    assert "history of" not in notes["When is the wiki busiest?"]
    assert not any("tags" in each for each in notes.values())
    assert total(ask(urls["How many editors are active?"])) > 20


def test_system_accounts_are_not_newcomers(ask):
    real(REAL_WIKIS["aawiki"])
    url = "?wiki=aawiki&chart=ranking&split="
    assert ranks(ask(f"{url}experience"))["System account"].value == 202 + 114 + 10 + 8
    assert ranks(ask(f"{url}editor_kind"))["Registered person"].value > 500
    assert ranks(ask(f"{url}user_is_bot"))["(unknown)"].value == 1307


def test_a_download_is_named_for_its_view(explorer, tmp_path):
    view = view_of("?wiki=madewiki&chart=heat&split=platform&utm_source=mail&fbclid=1")
    name = explorer.save_csv(view, tmp_path / "heat.csv")
    assert name == "madewiki-edits-by-hour-and-weekday.csv"
    header, row, *_ = (tmp_path / "heat.csv").read_text().splitlines()
    assert (header, row.split(",")[-1]) == ("weekday,hour,edits,wiki_db", "madewiki")
    assert wording.file_name(replace(view, subject='é"\r\n'), ["w"]).replace("-", "")[:-4].isalnum()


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
        ("/page?wiki=madewiki&page_id=Oslo", "Name the page by its id"),
        ("/editor?name=Ada", "Name the editor's wiki"),
        ("/editors?split=platform", "no parameter 'split'"),
        ("/editors?wiki=madewiki&chart=retention&from=2026-06-01", "has had its 60 days"),
        ("/edits?page=1", "Name the page's wiki"),
        ("/edits?wiki=madewiki&page=Oslo", "page is a whole number"),
        ("/edits?skip=-1", "skip is a whole number"),
        ("/edits?editor=Nobody", "No edits match"),
        ("/edits?editor_status=(unknown)", "Choose from: New, Returning, Active."),
        ("?facet=revision_tags", "no facet 'revision_tags'"),
        ("/wikistats?snapshot=live", "no snapshot 'live'"),
        ("/wikistats?split=activity_level", "Only editors and edited pages"),
        ("/wikistats?measure=new_users&page_type=content", "New users have no"),
    ],
)
def test_a_mistake_is_explained(ask, url, message):
    with pytest.raises(UserError) as refusal:
        ask(url)
    assert message in str(refusal.value)


def test_the_row_limit_holds_for_splits_and_downloads(explorer, monkeypatch, tmp_path):
    monkeypatch.setattr(refusals, "MAX_ROWS", 3)
    view = view_of("?chart=ranking&split=revision_tags")
    for attempt in (explorer.answer, lambda view: explorer.save_csv(view, tmp_path / "cut.csv")):
        with pytest.raises(UserError, match="limit of 3 rows"):
            attempt(view)
