"""Each of the cookbook's queries on real XML dumps, against a count made from the XML alone."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from statistics import mean, median
from xml.etree import ElementTree

import duckdb
import mwparserfromhell
import py7zr
import pytest

from tests.editors.histories import grouped
from tests.explorer.conftest import REAL_WIKIS
from tests.explorer.test_notebook import examples
from tests.support.lake import real

SYSTEM = {"MediaWiki message delivery", "Maintenance script", "Global rename script"}
SYSTEM |= {"Flow talk page manager", "Wikia", "CreateWiki script", "MediaWiki default"}
OTHERS = re.compile(r"revision_changes|wmf_content\.link|templates\(")
"""The queries that other modules test."""
TENURES = {1: "Under 1 day", 7: "1 to 7 days", 30: "7 to 30 days", 90: "30 to 90 days"}
TENURES |= {365: "90 days to 1 year", 1095: "1 to 3 years", 3650: "3 to 10 years"}


@dataclass(eq=False)
class Edit:
    page: ElementTree.Element
    element: ElementTree.Element
    undoes: tuple = ()
    undone_at: datetime | None = None

    def __post_init__(self):
        self.time = datetime.fromisoformat(self.get("timestamp")[:19])
        self.name = self.get("contributor/{*}username") or self.get("contributor/{*}ip")
        self.account = int(self.get("contributor/{*}id") or 0)
        is_system = self.name.rpartition(">")[2] in SYSTEM
        self.is_bot = is_system or bool(re.search("bot(?![a-z])", self.name.lower()))
        is_address = not self.account and re.fullmatch(r"[\d.]+|[\dA-Fa-f:]*:.*", self.name)
        self.is_named = not (self.is_bot or is_address)
        self.is_registered = self.is_named and bool(self.account)
        self.who = self.account or self.name
        self.is_article = self.page.findtext("{*}ns") == "0"
        self.title = self.page.findtext("{*}title").replace(" ", "_")

    @cached_property
    def code(self):
        return mwparserfromhell.parse(self.get("text"))

    @property
    def is_redirect(self):
        return self.page.find("{*}redirect") is not None

    def get(self, path):
        return self.element.findtext("{*}" + path)


def read(dump, folder):
    """Each page's edits, oldest first."""
    py7zr.unpack_7zarchive(dump, folder)
    (path,) = folder.iterdir()
    for page in ElementTree.parse(path).findall("{*}page"):
        edits = [Edit(page, element) for element in page.findall("{*}revision")]
        edits.sort(key=lambda edit: (edit.time, int(edit.get("id"))))
        last_seen = {}
        for position, edit in enumerate(edits):
            edit.undoes = edits[last_seen.get(edit.get("text"), position) + 1 : position]
            last_seen[edit.get("text")] = position
            for undone in edit.undoes:
                undone.undone_at = undone.undone_at or edit.time
        yield edits


def by_year(edits):
    return sorted(grouped(edits, lambda edit: edit.time.year).items())


def percent(flags):
    return pytest.approx(100 * mean(flags), abs=0.051)


def answers(pages, complete_until):
    """In the cookbook's order. A dict stands for rows whose order may have ties."""
    edits = sorted((edit for page in pages for edit in page), key=lambda edit: edit.time)
    people = grouped([e for e in edits if e.is_named], lambda e: e.who)
    yield [(year, len(made), 0, None) for year, made in by_year(e for e in edits if not e.is_bot)]

    def tenure(edit):
        days = (edit.time - people[edit.who][0].time).days
        return next((label for limit, label in TENURES.items() if days < limit), "Over 10 years")

    by_tenure = grouped([edit for edit in edits if edit.is_registered], tenure)
    yield {
        k: (len(made), percent(bool(e.undone_at) for e in made)) for k, made in by_tenure.items()
    }
    finished = [edit for edit in edits if f"{edit.time:%Y-%m}" < f"{complete_until:%Y-%m}"]
    yield [
        (str(year), sum(bool(e.is_bot and e.account) for e in made), len(made), True)
        for year, made in by_year(finished)
    ]

    active = {
        month: sum(n >= 5 for n in Counter(e.name for e in made if e.is_registered).values())
        for month, made in grouped(finished, lambda e: (e.time.year, e.time.month)).items()
    }
    months = sorted(active, reverse=True)[:12]
    yield [(f"{y}-{m:02}", active[y, m], active.get((y - 1, m), 0)) for y, m in months]

    def is_judged(first):
        month_end = (first.time.replace(day=1) + timedelta(days=31)).date().replace(day=1)
        return month_end + timedelta(days=60) <= complete_until.date()

    def came_back(first):
        return any(30 <= (edit.time - first.time).days < 60 for edit in people[first.who])

    firsts = [made[0] for made in people.values() if is_judged(made[0])]
    yield [(str(y), len(cohort), percent(map(came_back, cohort))) for y, cohort in by_year(firsts)]

    reverts = [[edit for edit in page if edit.undoes] for page in pages if page[0].is_article]
    reverts = sorted(
        filter(None, reverts), key=lambda r: (-len(r), int(r[0].page.findtext("{*}id")))
    )
    yield [(r[0].title, len(r), len({edit.name for edit in r})) for r in reverts[:10]]
    yield [
        (year, len(undone), median((e.undone_at - e.time).total_seconds() for e in undone))
        for year, undone in by_year(edit for edit in edits if edit.undone_at)
    ]
    counts = sorted(Counter(e.who for e in finished if e.is_named).values(), reverse=True)
    yield [(round(100 * sum(counts[:10]) / sum(counts), 1),)]

    def tool(edit):
        words = re.findall(r"\w+", (edit.get("comment") or "").lower(), re.ASCII)
        return next((w for w in words if w in ("awb", "hotcat", "huggle", "robot", "bot")), None)

    tools = grouped(filter(tool, edits), tool)
    yield {name: ("summary", len(made), made[0].time.date()) for name, made in tools.items()}

    def size(edit):
        return int(edit.element.find("{*}text").get("bytes"))

    articles = [p[-1] for p in pages if p[-1].is_article and not p[-1].is_redirect]
    uncited = [
        edit
        for edit in articles
        if "ref" not in {tag.tag.lower() for tag in edit.code.filter_tags()}
    ]
    yield sorted(((e.title, size(e)) for e in uncited), key=lambda row: (-row[1], row[0]))[:10]
    limited = {
        undone
        for edit in edits
        for undone in edit.undoes
        if len(edit.undoes) <= 15 and edit.time - undone.time <= timedelta(hours=48)
    }
    yield [(year, len(undone)) for year, undone in by_year(limited)]
    yield from research_measures(list(people.values()), edits[-1].time)

    yield [(edits[0].title, edits[0].time, edits[0].get("text"))]
    then = [[edit for edit in page if edit.is_article and edit.time.year < 2017] for page in pages]
    sizes = [(page[-1].title, size(page[-1])) for page in then if page]
    yield sorted(sizes, key=lambda row: (-row[1], row[0]))[:10]


def research_measures(people, end):
    sessions = []
    for made in people:
        sessions.append([made[0].time])
        for edit in made[1:]:
            if edit.time - sessions[-1][-1] >= timedelta(hours=1):
                sessions.append([])
            sessions[-1].append(edit.time)
    yield [
        (
            year,
            len(runs),
            pytest.approx(mean(map(len, runs)), abs=0.051),
            pytest.approx(
                sum((run[-1] - run[0]).total_seconds() for run in runs) / 3600, abs=0.051
            ),
        )
        for year, runs in sorted(grouped(sessions, lambda run: run[0].year).items())
    ]

    survival = []
    for days in (1, 7, 30, 90, 365):
        observed = [made for made in people if (end - made[0].time).days >= days]
        survived = [(made[-1].time - made[0].time).days >= days for made in observed]
        survival.append((days, len(observed), percent(survived)))
    yield survival

    def gini(counts):
        """By its definition: half the mean difference between two editors, over the mean."""
        return mean(abs(a - b) for a in counts for b in counts) / mean(counts) / 2

    yield [
        (str(year), len(counts), pytest.approx(gini(counts), abs=0.00051))
        for year, made in by_year(edit for made in people for edit in made)
        for counts in [list(Counter(edit.who for edit in made).values())]
    ]


def test_only_a_real_reference_keeps_an_article_off_the_uncited_list():
    pages = {
        "Plain": (0, None, "Text."),
        "Commented": (0, None, "<!-- Add\n<ref>a</ref> --> Text. <!-- <ref>"),
        "Escaped": (0, None, "<nowiki><ref>a</ref></nowiki>"),
        "Empty list": (0, None, "Text. <references/>"),
        "Saga:Plain": (100, None, "Text."),
        "Cited": (0, None, "<!-- a --> <REF name=a>b</REF> <!-- c -->"),
        "Redirect": (0, "Plain", "#REDIRECT [[Plain]]"),
        "Portal:Plain": (102, None, "Text."),
    }
    (query,) = (query for query in examples("cookbook.md", "sql") if "<ref" in query)
    with duckdb.connect() as lake:
        lake.execute("""
            CREATE SCHEMA wmf; CREATE SCHEMA wmf_content;
            CREATE TABLE wmf.namespaces (wiki_db, namespace_id, namespace_is_content) AS
                VALUES ('madewiki', 100, true), ('madewiki', 102, NULL), ('other', 102, true);
            CREATE TABLE wmf_content.pages (
                wiki_id TEXT, revision_size INT, page_title TEXT, page_namespace_id INT,
                page_redirect_target TEXT, text TEXT
            )""")
        rows = [("madewiki", 1, title, *rest) for title, rest in pages.items()]
        lake.executemany("INSERT INTO wmf_content.pages VALUES (?, ?, ?, ?, ?, ?)", rows)
        assert {title for title, _ in lake.sql(query).fetchall()} == set(list(pages)[:5])


@pytest.mark.parametrize("wiki", REAL_WIKIS)
def test_each_query_equals_a_count_from_the_xml(full_lake, tmp_path, wiki):
    pages = list(read(real(REAL_WIKIS[wiki]), tmp_path))
    last_edit = max(page[-1].time for page in pages)
    expectations = answers(pages, datetime(2026, 1, 1) if wiki == "aawiki" else last_edit)
    first_id = min((page[0] for page in pages), key=lambda edit: edit.time).get("id")
    queries = [query for query in examples("cookbook.md", "sql") if not OTHERS.search(query)]
    for example, expected in zip(queries, expectations, strict=True):
        query = example.replace("madewiki", wiki).replace("id = 42", f"id = {first_id}")
        rows = full_lake.rows(query, all_snapshots=False)
        assert rows, query
        if isinstance(expected, dict):
            rows = {row[0]: row[1:] for row in rows}
        assert rows == expected, query
