"""From the explorer's first page to a saved report, by clicks alone."""

import pytest
from playwright.sync_api import expect

from tests.explorer.conftest import REAL_WIKIS
from tests.explorer.test_overview import figures_by_sql
from tests.support.deployment import browser_page, serving
from tests.support.lake import real

pytestmark = pytest.mark.deployment


@pytest.fixture(scope="module")
def server(full_lake):
    real(REAL_WIKIS["laguna"])
    with serving(full_lake.home) as url, browser_page() as page:
        yield url, page


def figures(page):
    tiles = page.locator(".tile").all()
    return {
        tile.get_attribute("id").removeprefix("figure-"): tile.locator(".value b").inner_text()
        for tile in tiles
    }


@pytest.mark.parametrize(
    ("wiki", "after", "month", "width", "height"),
    [("laguna", "2010-11", "2010-10", 390, 844), ("aawiki", "2007-12", "2007-11", 1280, 800)],
)
def test_a_saved_report_equals_sql(server, full_lake, tmp_path, wiki, after, month, width, height):
    url, page = server
    page.set_viewport_size({"width": width, "height": height})
    page.goto(f"{url}/explore")
    for control, choice in (("Wiki", wiki), ("Month", after)):
        with page.expect_navigation():
            page.get_by_role("combobox", name=control, exact=True).select_option(choice)
    with page.expect_navigation(wait_until="networkidle"):
        page.get_by_role("link", name="The month before").click()
    expect(page.locator("select[name=month]")).to_have_value(month)
    expect(page.locator("#orphans")).to_have_count(int(wiki == "laguna"))  # Only it has links.
    expect(page.locator("#figure-new_pages .value")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == width

    counted = figures_by_sql(full_lake, wiki, month)
    expected = {name: f"{n:.0f}{'%' * (name == 'retention')}" for name, n in counted.items()}
    assert figures(page) == expected
    with page.expect_navigation():
        page.locator("#figure-edits .value a").click()
    expect(page.locator("#result")).to_contain_text(f"{counted['edits']} edits")
    page.go_back()

    with page.expect_download() as pending:
        page.get_by_role("link", name="HTML").click()
    pending.value.save_as(saved := tmp_path / pending.value.suggested_filename)
    assert saved.name == f"{wiki}-{month}.html"
    asked = []
    page.on("request", note := lambda request: asked.append(request.url))
    page.goto(saved.as_uri(), wait_until="networkidle")
    page.remove_listener("request", note)
    assert (figures(page), asked) == (expected, [saved.as_uri()])
    expect(page.locator("#orphans")).to_have_count(int(wiki == "laguna"))
    expect(page.locator(".tiles")).to_have_css("display", "grid")
