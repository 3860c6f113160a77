"""Clicks through the explorer as a user would, and compares what it shows with SQL."""

import csv
import io
from itertools import product

import pytest
from playwright.sync_api import expect

from tests.explorer.conftest import NASTY, REAL_WIKIS
from tests.support.deployment import browser_page, serving
from tests.support.lake import real, wikiedits
from wikiedits_assets.explorer.queries.totals import KIND_LABELS
from wikiedits_assets.explorer.views.menu import WIKISTATS_TYPES


@pytest.fixture(scope="module")
def _browser(full_lake):
    with serving(full_lake.home) as url, browser_page(base_url=url, has_touch=True) as page:
        page.faults = []
        page.on("pageerror", lambda error: page.faults.append(error))
        page.on("console", lambda m: "Security Policy" in m.text and page.faults.append(m.text))
        yield page


@pytest.fixture
def page(_browser):
    _browser.set_viewport_size({"width": 1200, "height": 900})
    yield _browser
    assert not _browser.faults


def settle(page):
    expect(page.locator("[aria-busy]")).to_have_count(0)


def choose(page, name, option):
    page.locator(f"select[name={name}]").select_option(label=option)
    settle(page)


def tick(page, label):
    page.get_by_role("checkbox", name=label, exact=True).check()
    settle(page)


def cells(page, table):
    expect(page.locator(table)).to_be_visible()
    script = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    return page.locator(f"{table} tr").evaluate_all(script)


def figures(page):
    """The table under a time series, as {(period, series): number}, less zeros and unknowns."""
    page.locator("#figures").evaluate("details => details.open = true")
    (_, *names), *rows = cells(page, "#figures table")
    return {
        (period.partition(" (")[0], name): int(value.partition(" (")[0].replace(",", ""))
        for period, *values in rows
        for name, value in zip(names, values, strict=True)
        if value not in ("0", "\N{EN DASH}")
    }


def download(page):
    with page.expect_download() as pending:
        page.get_by_role("link", name="Download CSV").click()
    return pending.value.path().read_text()


@pytest.mark.parametrize("wiki", ["aawiki", "madewiki"])
def test_filter_split_reload_and_download(page, full_lake, wiki):
    if wiki == "aawiki":
        real(REAL_WIKIS[wiki])
    page.goto("/explore?wiki=")
    page.locator("#wikis summary").click()
    tick(page, wiki)
    choose(page, "grain", "Year")
    choose(page, "split", "Namespace")
    choose(page, "filter", "Reverted")
    tick(page, "no")
    assert page.url.endswith(
        f"?wiki={wiki}&grain=year&measure=edits&split=namespace_name&is_reverted=no"
    )
    rows = full_lake.rows(
        "SELECT left(ts, 4), namespace_name, sum(edit_count) FROM edit_hourly_latest "
        f"WHERE wiki_db = '{wiki}' AND NOT is_reverted GROUP BY ALL ORDER BY ALL"
    )
    shown = figures(page)
    names = {name for _, name in shown}
    assert len(names) == min(10, len({name for _, name, _ in rows}))
    assert shown == {(year, name): edits for year, name, edits in rows if name in names}

    page.reload()
    assert figures(page) == shown
    drawn = page.evaluate("chart.data.flatMap(trace => trace.y).reduce((sum, y) => sum + y)")
    assert drawn == sum(shown.values())
    saved = download(page)
    assert list(csv.reader(io.StringIO(saved)))[1:] == [[*map(str, row), wiki] for row in rows]
    query = page.locator("#sql pre").text_content()
    assert saved == wikiedits(full_lake.home, "sql", query, "--format", "csv")


def test_the_questions_at_phone_width(page, full_lake):
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto("/explore?wiki=madewiki")

    def ask(question, heading):
        page.get_by_role("link", name=question).click()
        expect(page.locator("h2")).to_have_text(heading)
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        expect(page.locator("#chart, .ranking tbody tr:first-child")).to_be_in_viewport(ratio=0.6)

    ask("mobile's share", "Share of edits per year")
    expect(page.locator("#chart .annotation")).to_have_text("unfinished")
    ask("bots or people", "Edits by bot or person, per month")
    ask("busiest", "Edits by hour and weekday")
    assert page.evaluate("chart.data[0].z[1][5]") == full_lake.value(
        "SELECT sum(edit_count) FROM edit_hourly_latest WHERE wiki_db = 'madewiki' "
        "AND dayname(ts::TIMESTAMP) = 'Tuesday' AND hour(ts::TIMESTAMP) = 5"
    )
    ask("newcomers reverted", "Revert rate by experience")
    assert cells(page, ".ranking")[1] == ["Temporary account", "", "100.00%", "1"]
    page.go_back()
    expect(page.locator("h2")).to_have_text("Edits by hour and weekday")


def test_by_keyboard_a_tag_stays_text(page):
    page.goto("/explore?wiki=madewiki&split=revision_tags")
    page.locator("select[name=filter]").focus()
    page.keyboard.type("Tag")
    page.keyboard.press("Enter")
    expect(page.locator("#summary-revision_tags")).to_be_focused()
    box = page.get_by_role("checkbox", name=NASTY)
    box.focus()
    page.keyboard.press("Space")
    expect(page.locator("#chart .legendtext")).to_have_text([NASTY])
    expect(box).to_be_focused()
    page.keyboard.press("Escape")
    expect(box).to_be_hidden()
    assert figures(page) == {("2025-03", NASTY): 1}
    expect(page.locator("main img")).to_have_count(0)
    assert download(page).splitlines()[1].replace('"', "") == f"2025-03,'{NASTY},1,madewiki"

    page.get_by_label("From").fill("2026-01-01")
    expect(page.get_by_role("alert")).to_contain_text("No edits match this view.")
    expect(page.get_by_label("From")).to_be_focused()


def test_wikistats(page, full_lake):
    page.goto("/explore/wikistats?wiki=madewiki&snapshot=2026-06")
    page.get_by_role("link", name="Who creates the articles?").click()
    settle(page)
    rows = full_lake.rows(
        "SELECT month, editor_type, new_pages FROM wikistats_monthly WHERE snapshot = '2026-06' "
        "AND page_type = 'content' AND editor_type != 'all' AND new_pages > 0"
    )
    worded = WIKISTATS_TYPES["editor_type"].worded
    assert figures(page) == {(month, worded(kind)): n for month, kind, n in rows} != {}


def click_bar(page, plot, number, by_touch=False):
    bar = page.locator(f"{plot} .point path").nth(number)
    bar.scroll_into_view_if_needed()
    box = bar.bounding_box()
    press = page.touchscreen.tap if by_touch else page.mouse.click
    press(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def test_from_a_bar_to_its_pages_and_on_to_an_editor(page):
    page.goto("/explore?wiki=madewiki&grain=year&facet=is_reverted")
    edits = figures(page)["2025", "Reverted: yes · Edits"]
    click_bar(page, ".panels > div:has(h3:text-is('Reverted: yes'))", 1)
    expect(page.locator(".highlights li").first).to_have_text(f"{edits} edits")
    page.get_by_role("link", name="Top pages").click()
    assert sum(int(row[2]) for row in cells(page, ".ranking")[1:]) == edits

    page.get_by_role("link", name=NASTY).click()
    expect(page.locator("h1")).to_contain_text(NASTY)
    expect(page.locator("main img")).to_have_count(0)
    page.get_by_role("link", name="~2025-1").first.click()
    expect(page.locator("h1")).to_have_text("~2025-1 Person without an account madewiki")
    expect(page.locator("#result .quiet strong")).to_have_text("2025")
    page.get_by_role("link", name="Editors", exact=True).click()
    expect(page.locator("#chart .legendtext")).to_have_text(["New", "Returning", "Active"])
    assert page.url.endswith("/explore/editors?wiki=madewiki")


def test_no_change_is_lost(page):
    page.goto("/explore?wiki=madewiki&split=platform&grain=year&to=2025-06-30")
    steps = page.evaluate("history.length")
    page.get_by_label("From").focus()
    for digit in "11122025":  # After To.
        page.keyboard.press(digit)
        settle(page)
    page.keyboard.press("ArrowUp")
    expect(page.get_by_role("alert")).to_contain_text("2026-11-12 is after 2025-06-30")
    assert page.evaluate("history.length") == steps + 1
    page.get_by_role("link", name="Hour by weekday").click()
    settle(page)
    page.get_by_role("link", name="Over time").focus()
    # Three changes, each made before the answer to the last has come.
    page.evaluate("""() => {
        const { from, measure } = document.getElementById("controls");
        for (const [field, value] of [[from, "2024-02-01"], [measure, "net_bytes"]]) {
            field.value = value;
            field.dispatchEvent(new Event("change", { bubbles: true }));
        }
        document.activeElement.click();
    }""")
    expect(page.locator("h2")).to_have_text("Net bytes by platform, per year")
    assert "wiki=madewiki&from=2024-02-01&to=2025-06-30" in page.url


SCREENS = {"desktop": {"width": 1280, "height": 800}, "phone": {"width": 375, "height": 667}}
on_both_real_wikis_and_screens = pytest.mark.parametrize(
    ("wiki", "screen"), list(product(REAL_WIKIS, SCREENS))
)


def open_a_change(page, editor):
    """Opens the first listed edit, all of which must be in sight from left to right."""
    edit = page.locator(".wide .edits tbody tr").first
    for cell in edit.locator("th, td").all():
        box = cell.bounding_box()
        assert box["x"] + box["width"] <= page.viewport_size["width"]
    time = edit.locator("th").text_content()
    edit.get_by_role("link", name=time).click()
    expect(page.locator("main")).to_contain_text(f"By {editor}, {time} UTC")


@on_both_real_wikis_and_screens
def test_from_a_spike_to_its_edits(page, full_lake, wiki, screen):
    real(REAL_WIKIS[wiki])
    page.set_viewport_size(SCREENS[screen])
    page.goto(f"/explore?wiki={wiki}&grain=year")
    page.get_by_role("link", name="bots or people").click()
    expect(page.locator("h2")).to_have_text("Edits by bot or person, per month")
    expect(page.locator("#chart .nsewdrag")).to_be_in_viewport(ratio=1)
    parts = page.locator("#chart .point path")
    tallest = parts.evaluate_all(
        "parts => parts.map(part => part.getBBox().height)"
        ".reduce((best, height, n, all) => height > all[best] ? n : best, 0)"
    )
    click_bar(page, "#chart", tallest, by_touch=screen == "phone")

    ((month, kind, edits, editor),) = full_lake.rows(
        f"""SELECT left(ts, 7), editor_kind, count(*),
            arg_max(user_text, (event_timestamp, revision_id))
        FROM edit_details_latest WHERE wiki_db = '{wiki}' GROUP BY ALL ORDER BY 3 DESC LIMIT 1"""
    )
    expect(page.locator(".highlights li").first).to_have_text(f"{edits} edits")
    expect(page.locator(".filter summary")).to_have_text(f"Bot or person: {KIND_LABELS[kind]}")
    assert f"from={month}-01" in page.url
    page.get_by_role("link", name="Next 50").click()
    expect(page.get_by_text("From row 51")).to_be_visible()
    page.get_by_role("link", name="Previous 50").click()
    settle(page)
    open_a_change(page, editor)


@on_both_real_wikis_and_screens
def test_from_a_misspelt_name_to_one_of_that_persons_changes(page, wiki, screen):
    real(REAL_WIKIS[wiki])
    typed, name = {
        "aawiki": ("pathoshild", "Pathoschild"),
        "laguna": ("lalagunanerga", "Lalagunanegra"),
    }[wiki]
    page.set_viewport_size(SCREENS[screen])
    page.goto(f"/explore/overview?wiki={wiki}")
    page.locator("#find [name=q]").fill(typed)
    page.get_by_role("option", name=f"{name} Editor, {wiki}").click()
    expect(page.locator("h1")).to_contain_text(name)
    edits = page.locator(".totals a").first
    number = edits.text_content()
    edits.click()
    expect(page.locator(".highlights li").first).to_have_text(f"{number} edits")
    expect(page.locator(".filter summary")).to_have_text(f"Editor: {name}")
    open_a_change(page, name)


def test_on_a_phone_a_category_is_found_and_two_edits_look_like_few(page):
    real(REAL_WIKIS["laguna"])
    page.set_viewport_size(SCREENS["phone"])
    page.goto("/explore?wiki=laguna")
    page.get_by_role("button", name="Options").click()
    choose(page, "filter", "Category")
    page.get_by_label("Find a category").fill("septima")
    expect(page.locator("[name=category]").first).to_have_value("Séptima Temporada")
    tick(page, "Séptima Temporada")
    expect(page.locator(".filter summary")).to_have_text("Category: Séptima Temporada")

    page.goto("/explore/editor?wiki=aawiki&name=Anas1712&grain=year")
    expect(page.locator("#chart .ytick")).to_have_text(["0", "1", "2", "3", "4"])
    page.goto("/explore/search?wiki=laguna&q=Ottox")
    open_a_change(page, "Bola")
