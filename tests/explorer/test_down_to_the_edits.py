"""Each figure leads to a list of exactly what it counts."""

from dataclasses import replace
from datetime import datetime

import pytest

from resources.errors import UserError
from tests.explorer.conftest import REAL_WIKIS, view_of
from tests.support.lake import real
from wikiedits_assets.explorer.queries import edit_queries
from wikiedits_assets.explorer.results import edit_list
from wikiedits_assets.explorer.results.colours import colours_of
from wikiedits_assets.explorer.views import links, wording
from wikiedits_assets.explorer.views.menu import CATEGORY, DIMENSIONS, UNKNOWN
from wikiedits_assets.explorer.views.periods import GRAINS
from wikiedits_assets.mediawiki.site import Site
from wikiedits_assets.times import parsed_end


def length(explorer, view):
    """Of a list: its edits, or else its editors or pages."""
    if view.chart == "edits":
        return explorer.rows(view, edit_list.totals)[0]["edits"]
    return len(explorer.rows(view))


@pytest.mark.parametrize(
    "url",
    [
        "?wiki=laguna&split=editor_kind&namespace_name=Main&exclude=namespace_name",
        "?grain=hour&from=2010-10-17&to=2010-10-18&split=is_reverted&facet=wiki_db",
        "/editor?wiki=madewiki&name=Made_admin_1&grain=week&from=2025-01-01&split=is_mobile",
        "?wiki=laguna&category=Personajes&split=user_is_anonymous",
        "/editors?wiki=aawiki",
        "/wikistats?wiki=aawiki&split=editor_type&page_type=non-content",
        "/wikistats?wiki=laguna&measure=editors&split=activity_level&page_type=content",
        "/wikistats?wiki=laguna&measure=edited_pages&split=activity_level",
        "/wikistats?wiki=laguna&measure=active_editors",
        "/wikistats?wiki=laguna&measure=new_pages",
    ],
)
def test_the_peak_of_each_series_leads_to_what_it_counts(explorer, ask, url):
    real(REAL_WIKIS["laguna"])
    answer = ask(url)
    first, last = answer.figure.bounds[0], answer.figure.bounds[-1]
    periods = GRAINS[answer.view.grain].periods(*map(datetime.fromisoformat, (first, last)))
    periods = list(periods)
    for series in answer.figure.series:
        value, peak = max((value or 0, n) for n, value in enumerate(series.values))
        if value:
            assert length(explorer, links.during(view_of(series.behind), periods[peak])) == value


@pytest.mark.parametrize(
    "url",
    [
        "?chart=pages&from=2010-10-01&to=2010-10-31&user_is_anonymous=yes",
        "?chart=editors&snapshot=live&wiki=madewiki&measure=revert_rate",
        "?chart=ranking&split=revision_tags&measure=share&user_is_bot=no&wiki=madewiki",
        "/page?wiki=madewiki&page_id=1&chart=editors&from=2025-01-01",
        "/editors?chart=reverts&wiki=madewiki&to=2025-01-31",
        "/editors?chart=reverts&wiki=laguna&from=2010-10-01&to=2010-10-21",
        "/editors?chart=retention&wiki=madewiki&grain=year&from=2024-03-01",
    ],
)
def test_a_ranked_figure_leads_to_what_it_counts(explorer, ask, url):
    real(REAL_WIKIS["laguna"])
    figure = ask(url).figure
    for rank in (figure.ranks[0], figure.ranks[-1]):
        counted = list(zip([rank.value, *rank.counts], rank.urls, strict=True))
        for count, behind in counted[figure.measure.is_percent :]:
            assert (length(explorer, view_of(behind)) if behind else 0) == count


def test_a_profile_opens_on_the_period_and_filters_that_led_to_it(explorer, ask):
    top = ask("?wiki=madewiki&chart=pages&from=2025-03-01&to=2025-03-31&is_reverted=no")
    rank = top.figure.ranks[0]
    profile = view_of(rank.labels[0].url)
    assert explorer.answer(profile).highlights[0].figure == str(rank.value)
    for name, figure in explorer.subject(profile).figures.items():
        if figure.isdigit():
            assert length(explorer, view_of(links.behind_total(profile, name))) == int(figure)


@pytest.mark.parametrize(
    "url",
    ["/edits?editor=Made+admin+1&order=largest", "?chart=pages", "?chart=editors&from=2025-01-01"],
)
def test_the_pages_of_a_list_follow_on(explorer, monkeypatch, url):
    view = view_of(f"{url}&wiki=madewiki")
    every_row = explorer.rows(view)
    monkeypatch.setattr(edit_queries, "MAX_LISTED", 5)
    assert explorer.rows(view_of(view.url(skip=7))) == every_row[7:12]
    last = explorer.answer(replace(view, skip=len(every_row) - 1))
    assert (explorer.answer(view, at_most=4).paging, last.paging.has_more) == ((4, True), False)
    with pytest.raises(UserError, match="This list ends before row"):
        explorer.answer(replace(view, skip=len(every_row)))


@pytest.mark.parametrize(
    ("order", "by"),
    [
        ("newest", "event_timestamp DESC, revision_id DESC"),
        ("oldest", "event_timestamp, revision_id"),
        ("largest", "abs(text_bytes_diff) DESC, event_timestamp DESC, revision_id DESC"),
    ],
)
def test_a_later_page_of_edits_equals_a_plain_sort(explorer, full_lake, order, by):
    listed = explorer.rows(view_of(f"/edits?wiki=madewiki&snapshot=latest&order={order}&skip=300"))
    assert [(row["revision_id"],) for row in listed] == full_lake.rows(
        "SELECT revision_id FROM edit_details_latest WHERE wiki_db = 'madewiki' "
        f"ORDER BY {by} LIMIT 1000 OFFSET 300"
    )


def test_one_editors_edits_follow_the_range_as_it_changes(explorer, full_lake):
    counts = set()
    for first, last in (("2025", "2025"), ("2024", "2025"), ("2024", "2026")):
        days = f"from={first}-01-01&to={last}-12-31"
        view = view_of(f"/edits?wiki=madewiki&snapshot=latest&editor=Made+admin+1&{days}")
        counts.add(count := length(explorer, view))
        assert count == full_lake.value(
            "SELECT count(*) FROM edit_details_latest WHERE user_text = 'Made admin 1' "
            f"AND year(event_timestamp) BETWEEN {first} AND {last}"
        )
    assert len(counts) == 3


def test_a_listed_edit_has_its_parts_and_its_links(explorer, ask, full_lake):
    real(REAL_WIKIS["aawiki"])
    edit = ask("/edits?wiki=aawiki&to=2008-12-31").figure.edits[0]
    revision, *stored = full_lake.rows(
        "SELECT revision_id, revision_dt, user_text, revision_comment "
        "FROM mediawiki_content_history_v1 "
        "WHERE wiki_id = 'aawiki' AND revision_dt < '2009-01-01' ORDER BY revision_dt DESC LIMIT 1"
    )[0]
    assert [edit.time, edit.editor.text, edit.summary] == stored
    assert edit.change_url == f"/explore/change?wiki=aawiki&revision_id={revision}"
    assert edit.wiki_url == f"https://aa.wikipedia.org/wiki/Special:Diff/{revision}"
    (deleted,) = ask("/edits?wiki=madewiki&page=9999").figure.edits
    assert (deleted.change_url, deleted.wiki_url, deleted.summary) == ("", "", "")
    assert "Deleted" in deleted.flags
    script = Site(article_url="javascript:alert(1)//$1")
    assert replace(explorer.site("aawiki"), settings=script).change_url(1) == ""


@pytest.mark.parametrize("url", ["/wikistats?", "/editors?", "/editors?chart=retention&"])
def test_figures_by_month_say_that_they_are_of_whole_months(ask, url):
    days = ask(f"{url}wiki=madewiki&from=2024-02-15&to=2024-02-20")
    month = ask(f"{url}wiki=madewiki&from=2024-02-01&to=2024-02-29")
    assert (wording.period(days.view), days.figure) == ("February 2024", month.figure)
    assert ("widened" in days.notes[0], days.notes[1:]) == (True, month.notes)


def test_a_series_keeps_its_colour(ask):
    real(REAL_WIKIS["laguna"])
    colours = [
        (name, colour)
        for url in (
            "?wiki=laguna&split=editor_kind",
            "?wiki=aawiki&split=editor_kind&user_is_anonymous=no",
            "/wikistats?wiki=aawiki&split=editor_type",
            "?split=namespace_name&grain=year",
            "?wiki=laguna&split=namespace_name&from=2012-01-01&namespace_is_content=no",
            "?split=wiki_db&grain=year",
            "?split=wiki_db&from=2025-01-01",
        )
        for name, colour in ask(url).figure.colours
    ]
    assert len(set(colours)) == len(dict(colours)) < len(colours)


def test_no_two_series_of_a_chart_have_one_colour():
    for dimension in DIMENSIONS.values():
        labels = {*dimension.values[:7], UNKNOWN, "Other", "Undefined"}
        assert len({*colours_of([*labels], dimension).values()}) == len(labels), dimension.name


def test_stored_spellings_are_worded(ask):
    real(REAL_WIKIS["laguna"])

    def labels(url):
        return [rank.labels[0] for rank in ask(f"?wiki=laguna&{url}").figure.ranks]

    namespaces = {label.text for label in labels("chart=ranking&split=namespace_name")}
    assert ("Foro" in namespaces, "Other" in namespaces) == (True, False)
    assert {label.text[:5] for label in labels("chart=pages&namespace_name=Foro")} == {"Foro:"}
    ages = [label.text for label in labels("chart=ranking&split=user_tenure_bucket")]
    assert "No account, or unknown" in ages
    types = dict(ask("/wikistats?wiki=laguna&split=editor_type").figure.colours)
    assert "Bot by name, or system account" in types


def test_a_category_keeps_the_edits_of_the_pages_that_are_in_it(explorer, ask, full_lake):
    real(REAL_WIKIS["laguna"])
    view = view_of("/edits?wiki=laguna&category=Personajes")
    edits = full_lake.value(
        "SELECT count(*) FROM edit_details_latest WHERE wiki_db = 'laguna' AND page_id IN ("
        "SELECT page_id FROM links WHERE kind = 'category' AND target = 'Categoría:Personajes')"
    )
    others = length(explorer, view_of(f"{view.url()}&exclude=category"))
    assert (length(explorer, view), others) == (edits, 3529 - edits) != (0, 3529)
    assert len(full_lake.rows(explorer.answer(view).sql)) == min(edits, edit_queries.MAX_LISTED)
    assert explorer.commonest(view, CATEGORY, "PÉRSONAGES")[0] == "Personajes"
    assert "Personajes" in explorer.commonest(view, CATEGORY)[:5]
    assert "aawiki, madewiki has no links" in ask("?category=Personajes").notes[-1]
    with pytest.raises(UserError, match=r"Category: unknown here.*--links"):
        ask("?wiki=aawiki&category=Personajes")


def test_an_empty_retention_chart_gives_the_true_reason(ask):
    real(REAL_WIKIS["aawiki"])
    reasons = {
        "from=2022-01-01&to=2022-01-31": "No new editor began in this range. ",
        "from=2025-08-01": "began in this range before November 2025, and later cohorts have not",
        "from=2025-11-01": "No cohort in this range has had its 60 days yet.",
    }
    for days, reason in reasons.items():
        with pytest.raises(UserError, match=reason):
            ask(f"/editors?wiki=aawiki&chart=retention&{days}")


def test_a_sum_names_the_wiki_whose_figures_end(ask):
    real(REAL_WIKIS["laguna"])
    figure = ask("?wiki=laguna&wiki=aawiki&grain=year").figure
    marks = dict(zip(figure.periods, figure.series[0].marks, strict=True))
    assert [marks[year] for year in ("2016", "2017", "2018")] == [
        "",
        "laguna unfinished",
        "without laguna",
    ]


def test_a_page_stood_as_at_the_end_of_a_year_month_or_day():
    ends = {
        "2010": "2010-12-31 23:59:59",
        " 2012-02": "2012-02-29 23:59:59",
        "2010-10-17": "2010-10-17 23:59:59",
        "2010-10-17T08:00+02:00": "2010-10-17 06:00:00",
    }
    assert {text: str(parsed_end(text)) for text in ends} == ends
    for text in ("2010-13", "0000", "9999", "October"):
        with pytest.raises(UserError, match="is not a"):
            parsed_end(text)
