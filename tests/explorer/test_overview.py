"""The overview's figures against SQL on single edits, and its rules as pure functions."""

from collections import Counter

import pytest

from resources.errors import UserError
from resources.settings import load_settings
from tests.explorer.conftest import REAL_WIKIS, view_of
from tests.support.dumps import event, page, revision, tsv, write, xml
from tests.support.lake import real
from wikiedits_assets.explorer.answers import Explorer
from wikiedits_assets.explorer.overview.figures import Figure
from wikiedits_assets.explorer.overview.overview import overview
from wikiedits_assets.explorer.overview.unusual import is_unusual
from wikiedits_assets.explorer.overview.upkeep import backlogs
from wikiedits_assets.explorer.views.view import View
from wikiedits_assets.query.run import open_lake

PEOPLE = "editor_kind IN ('person', 'imported')"


def figures_by_sql(lake, wiki, month):
    """Counts single edits, where the overview reads monthly tables. It is for wikis from XML."""
    (row,) = lake.dicts(f"""
        WITH edits AS (
            SELECT *, date_trunc('month', event_timestamp) = '{month}-01' AS is_in_month,
                min(event_timestamp) OVER (PARTITION BY user_text) AS began,
                row_number() OVER (PARTITION BY page_id ORDER BY event_timestamp, revision_id) AS n
            FROM edit_details_latest WHERE wiki_db = '{wiki}'
        ), people AS (
            SELECT date_trunc('month', began) AS cohort, count_if(is_in_month) AS made,
                bool_or(epoch(event_timestamp - began) // 86400 >= 30
                    AND event_timestamp < began + INTERVAL 60 DAY) AS stayed
            FROM edits WHERE {PEOPLE} GROUP BY user_text, began
        )
        SELECT
            (SELECT count(*) FROM edits WHERE is_in_month) AS edits,
            count_if(made >= 5) AS active_editors,
            count_if(cohort = '{month}-01') AS new_editors,
            100 * avg(stayed::INT) FILTER (cohort + INTERVAL 3 MONTH = '{month}-01') AS retention,
            (SELECT count(*) FROM edits WHERE is_in_month AND n = 1 AND NOT is_redirect_currently)
                AS new_pages
        FROM people""")
    return row


def said(found):
    return ["".join(getattr(part, "text", part) for part in parts) for parts in found.findings]


@pytest.mark.parametrize(("wiki", "month"), [("laguna", "2010-10"), ("aawiki", "2007-11")])
def test_figures_and_lists_equal_sql(full_lake, explorer, wiki, month):
    real(REAL_WIKIS[wiki])
    found = overview(explorer, wiki, month)
    assert list(found.compared) == [
        f"{month[:5]}{int(month[5:]) - 1:02}",
        f"{int(month[:4]) - 1}{month[4:]}",
    ]
    for each in (month, *found.compared):
        shown = {figure.name: figure.by_month.get(each) for figure in found.figures}
        assert shown == pytest.approx(figures_by_sql(full_lake, wiki, each))

    edits = full_lake.rows(f"""
        SELECT day(event_timestamp), if({PEOPLE}, user_text, NULL), replace(title, '_', ' ')
        FROM edit_details_latest
        JOIN (SELECT wiki_id AS wiki_db, page_id, page_title AS title FROM pages)
            USING (wiki_db, page_id)
        WHERE wiki_db = '{wiki}' AND ts LIKE '{month}%'""")
    days, people, pages = (Counter(filter(None, column)) for column in zip(*edits, strict=True))
    assert {day: bar.edits for day, bar in enumerate(found.days, 1) if bar.edits} == days
    for heading, counts in (("Busiest people", people), ("Most edited pages", pages)):
        listed = [(link.text, value) for link, value in found.lists[heading]]
        assert [value for _, value in listed] == sorted(counts.values(), reverse=True)[:10]
        assert set(listed) <= counts.items()
    assert len(found.lists["Newcomers"]) == found.figures[2].value
    assert sum(value for _, value in found.lists["Who edited"]) == len(edits)


@pytest.mark.parametrize("month", ["2007-11", "2008-06"])
def test_each_figure_leads_to_what_it_counts(explorer, month):
    real(REAL_WIKIS["aawiki"])
    found = overview(explorer, "aawiki", month)
    entries = [entries[-1] for entries in found.lists.values()]
    counts = {figure.url: figure.value for figure in found.figures if figure.url}
    counts[found.figures[3].url] = int(found.figures[3].detail.split()[2])  # The whole cohort.
    counts |= {link.url: value for link, value in entries}
    counts |= {bar.url: bar.edits for bar in found.days[19:21]}
    assert {url: len(explorer.rows(view_of(url))) for url in counts} == counts


def test_a_spike_is_told_with_who_and_what_was_behind_it(explorer):
    real(REAL_WIKIS["laguna"])
    assert said(overview(explorer, "laguna", "2010-10"))[:3] == [
        "Edits were the highest so far: 790, where a usual month had 46. The busiest editor was "
        "Lalagunanegra (276). The busiest page was Plantilla:Infobox Personaje (54).",
        "New pages were the highest so far: 163, where a usual month had 12. The busiest editor "
        "was an editor without an account (52).",
        "22 October was busy: 109 edits, where a usual day had 18. The busiest editor was "
        "Lalagunanegra (101). The busiest page was Max Levov (18).",
    ]


def test_it_opens_on_the_last_whole_month_with_edits(explorer):
    real(REAL_WIKIS["laguna"])
    closed, unfinished = overview(explorer, "aawiki"), overview(explorer, "laguna", "2017-05")
    assert (closed.title, closed.findings) == ("aa.wikipedia.org in July 2025", [])
    assert closed.caveats == ["Nobody has edited since, up to 31 December 2025."]
    assert overview(explorer, "laguna").title == "Laguna Negra Wiki in April 2017"
    assert unfinished.caveats == ["The month is unfinished: its figures end on 2 May 2017."]
    assert (unfinished.figures[0].change_since("2017-04"), len(unfinished.days)) == ("", 2)


@pytest.mark.parametrize(
    ("wiki", "month", "message"),
    [
        ("madewki", None, "no wiki called 'madewki'.*madewiki"),
        ("madewiki", "2026-7", "Write it as YYYY-MM"),
        ("madewiki", "2019-01", "for 2019-01. Choose from 2024-01 to 2026-07"),
    ],
)
def test_mistakes(explorer, wiki, month, message):
    with pytest.raises(UserError, match=message):
        overview(explorer, wiki, month)


def test_a_fall_is_explained_and_what_was_not_loaded_is_unknown(lake, tmp_path):
    def by(name, first_id, count, month):
        user = {
            "event_user_text": name,
            "event_user_id": len(name),
            "event_user_is_anonymous": "false",
        }
        page = {"page_title": "Moved", "page_namespace": 0, "page_namespace_historical": 2}
        cells = user | page | {"revision_is_deleted_by_page_deletion": "false"}
        return [
            event(first_id + n, f"{month}-{n % 28 + 1:02} 00:00:00", **cells) for n in range(count)
        ]

    steady = [row for m in range(1, 10) for row in by("Ann", 100 * m, 56, f"2020-{m:02}")]
    years = {2020: steady + by("Bo", 2000, 3, "2020-10"), 2022: by("Bo", 3000, 3, "2022-02")}
    lake.load(
        *(write(tmp_path / f"2026-07.nnwiki.{y}.tsv", tsv(*rows)) for y, rows in years.items())
    )
    with open_lake(load_settings(lake.home)) as opened:
        explorer = Explorer(*opened)
        fall, later = (overview(explorer, "nnwiki", month) for month in ("2020-10", "2022-02"))
        with pytest.raises(UserError, match=r"2021-06\. It was not loaded"):
            overview(explorer, "nnwiki", "2021-06")
    assert said(fall) == [
        "Edits were low: 3, where a usual month had 56. "
        "Since September 2020, Ann dropped most, by 56 edits."
    ]
    assert fall.lists["Most edited pages"][0].link.title == "Moved"
    assert [later.figures[0].written(month) for month in later.compared] == ["0", "\N{EN DASH}"]
    # Nothing here says when an editor began.
    assert [figure.title for figure in later.figures] == ["Edits", "Active editors", "New pages"]


def test_a_part_of_a_wiki_has_no_orphans_or_wanted_pages(lake, tmp_path):
    old = page(1, revision(1, "[[Elsewhere]]", at="2018-12-31T00:00:00Z"), title="Old")
    dump = write(tmp_path / "part.xml", xml(old, page(2, revision(2))))
    lake.load(dump, scope="partial", links=True)
    (backlog,) = backlogs(Explorer(lake.house, lake.session), "my_wiki")
    assert [(link.text, days) for link, days in backlog.entries] == [("Old", 366)]


@pytest.mark.parametrize(
    ("value", "others", "expected"),
    [
        (3, [0] * 12, False),
        (4, [0] * 12, True),
        (400, [40, 50, 60] * 4 + [5000], True),
        (150, [10, 50, 100] * 4, False),
        (1_050_000, [1_000_000] * 12, False),
        (850_000, [990_000, 1_000_000, 1_010_000] * 4, True),
    ],
)
def test_what_is_unusual(value, others, expected):
    assert is_unusual(value, others) == expected


@pytest.mark.parametrize(
    ("then", "now", "is_percent", "expected"),
    [
        (2, 6, False, "+4"),
        (200, 150, False, "\N{MINUS SIGN}25%"),
        (10_000, 10_001, False, "+1"),
        (7, 7, False, "same"),
        (10.4, 12.6, True, "+3 pts"),
    ],
)
def test_changes(then, now, is_percent, expected):
    figure = Figure("", "", "", "now", {"then": then, "now": now}, True, View(), is_percent)
    assert (figure.change_since("then"), figure.change_since("unknown")) == (expected, "")
