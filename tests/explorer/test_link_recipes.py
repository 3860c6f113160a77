"""The cookbook's recipes on links, and the overview's lists, against mwparserfromhell."""

import re
from collections import Counter
from datetime import timedelta
from urllib.parse import urlsplit

import pytest

from tests.editors.histories import grouped
from tests.explorer.conftest import REAL_WIKIS
from tests.explorer.test_cookbook import read
from tests.explorer.test_notebook import examples
from tests.support.lake import real
from wikiedits_assets.explorer.overview.upkeep import MAX_LISTED, backlogs

CATEGORY = "Categoría:"


@pytest.fixture(scope="module")
def histories(tmp_path_factory):
    """The Fandom wiki's edits, by title."""
    pages = read(real(REAL_WIKIS["laguna"]), tmp_path_factory.mktemp("laguna"))
    return {edits[0].title: edits for edits in pages}


@pytest.fixture(scope="module")
def pages(histories):
    return {title: edits[-1] for title, edits in histories.items()}


@pytest.fixture
def recipe(full_lake):
    def run(mark, **replacements):
        (query,) = (query for query in examples("cookbook.md", "sql") if mark in query)
        for old, new in {"madewiki": "laguna", **replacements}.items():
            query = query.replace(old, new)
        rows = full_lake.rows(query, all_snapshots=False)
        assert rows
        return rows

    return run


def spelt(name):
    name = "_".join(name.partition("#")[0].replace("_", " ").split())
    return name[:1].upper() + name[1:]


def targets(edit):
    """The parser leaves a gallery unread, though its pictures may link to pages."""
    galleries = "".join(re.findall("<gallery.*?</gallery>", edit.get("text"), re.DOTALL))
    pictured = re.findall(r"\|link=([^|\n]+)", galleries)
    return [str(link.title).strip() for link in edit.code.filter_wikilinks()] + pictured


def size(edit):
    return int(edit.element.find("{*}text").get("bytes"))


def most_first(counts):
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))


def test_orphans_wanted_and_untouched(explorer, recipe, pages):
    def arrival(title):
        while title in pages and pages[title].is_redirect:
            title = spelt(targets(pages[title])[0])
        return title

    links = {
        (title, spelt(target.removeprefix(":")))
        for title, edit in pages.items()
        if edit.page.findtext("{*}ns") in ("0", "10") and not edit.is_redirect
        for target in targets(edit)
        if not target.startswith(CATEGORY)
    }
    articles = {title: e for title, e in pages.items() if e.is_article and not e.is_redirect}
    linked = {arrival(target) for source, target in links if arrival(target) != source}
    orphans = most_first({title: size(articles[title]) for title in articles.keys() - linked})
    assert recipe("ANTI JOIN linked") == orphans

    # Any other colon in this wiki's links ends a namespace or another wiki's prefix.
    is_article = re.compile("(Forum:|Jacques_Noiret:)?[^:{]+").fullmatch
    wanted = most_first(Counter(t for _, t in links if is_article(t) and arrival(t) not in pages))
    assert recipe("target_page_id IS NULL") == wanted

    newest = max(edit.time for edit in pages.values())
    untouched = most_first(
        {
            title: (newest.date() - edit.time.date()).days
            for title, edit in articles.items()
            if newest - edit.time > timedelta(days=365)
        }
    )
    lists = backlogs(explorer, "laguna")
    for backlog, expected in zip(lists, (orphans, wanted, untouched), strict=True):
        listed = [(link.text.replace(" ", "_"), value) for link, value in backlog.entries]
        assert (backlog.total, listed) == (len(expected), expected[:MAX_LISTED])


def test_cited_domains(recipe, histories):
    def domains(edit):
        links = edit.code.filter_external_links() if "//" in edit.get("text") else []
        hosts = (urlsplit(str(link.url)).hostname for link in links)
        return {host.removeprefix("www.") for host in hosts if host}

    wikitext = [edits for title, edits in histories.items() if not title.endswith((".css", ".js"))]
    expected = []
    for year in range(2009, 2018):
        then = ([edit for edit in edits if edit.time.year <= year] for edits in wikitext)
        counts = Counter(domain for edits in then if edits for domain in domains(edits[-1]))
        expected += [(year, *pair) for pair in most_first(counts)[:3]]
    assert recipe("link_history") == expected


def test_a_categorys_tree(recipe, pages, histories):
    memberships = {
        (CATEGORY + spelt(name), title)
        for title, edit in pages.items()
        for prefix, _, name in (target.partition(":") for target in targets(edit))
        if prefix.lower() in ("categoría", "category")
    }
    members = grouped(memberships, lambda pair: pair[0])
    waiting, expected = [root := f"{CATEGORY}Personajes"], {}
    while waiting:
        if (category := waiting.pop()) not in expected:
            titles = [title for _, title in members.get(category, [])]
            expected[category] = len(titles), sum(len(histories[title]) for title in titles)
            waiting += [title for title in titles if title.startswith(CATEGORY)]
    rows = recipe("RECURSIVE", **{"Category:Places": root})
    assert ({row[0]: row[1:] for row in rows}, len(rows) > 10) == (expected, True)


def test_an_infobox_as_a_table(recipe, pages):
    def cell(template, name):
        return str(template.get(name).value).strip() if template.has(name) else None

    expected = [
        (title, cell(template, "nombre"), cell(template, "nacimiento"))
        for title, edit in sorted(pages.items())
        if edit.is_article
        for template in edit.code.filter_templates()
        if spelt(str(template.name)).removeprefix("Plantilla:") == "Alumno"
    ]
    names = {"Infobox person": "Alumno", "'name'": "'nombre'", "'born'": "'nacimiento'"}
    assert recipe("templates(", **names) == expected
