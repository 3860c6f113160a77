"""Reports on a wiki whose titles and names are markup or addresses."""

import re
from itertools import count
from xml.sax.saxutils import escape

import pytest
from lxml import html
from typer.testing import CliRunner

from resources.settings import load_settings
from tests.support.dumps import HIDDEN_USER, IP, page, revision, write, xml
from tests.support.lake import open_test_lake
from tests.support.mediawiki import Client, running_mediawiki
from wikiedits_assets.cli.app import app
from wikiedits_assets.explorer.answers import Explorer
from wikiedits_assets.explorer.overview.overview import overview
from wikiedits_assets.query.run import open_lake
from wikiedits_assets.web.overview.reports import report

HOSTILE = [
    '<script>alert(1)</script><b onclick="x">',
    "A]] [[Category:Taken]] || !! {{subst:PAGENAME}}",
    "'''Bold and ''italic",
    "~~~~ -{x}- &amp; %41",
    "Http://evil.example RFC 1 ISBN 0123456789",
    "Mailto:a@evil.example <!-- <nowiki>",
    "Category:Taken",
    "File:Taken.png",
    "De:Taken",
    "Rock 'n' roll? A & B = \"C\"",
]
NAMES = [*HOSTILE[:8], "__NOINDEX__", "Plain name"]
SITE = "''Our'' <i>wiki</i> {{X}}'"
ADDRESSED = [
    (3, "User talk:192.0.2.1"),
    (3, "User talk:2001:DB8:0:0:0:0:0:1/Archive"),
    (3, "User talk:host.isp.example"),
    (0, "Edits by 192.0.2.7"),
    (0, "Range 2001:db8::/32"),
]


def account(number, name):
    return f"<contributor><username>{escape(name)}</username><id>{number}</id></contributor>"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """January has the markup, and February the addresses."""
    folder, ids = tmp_path_factory.mktemp("report"), count(1)

    def edited(title, month, *users, namespace=0):
        at = f"2020-{month:02}-05T00:00:00Z"
        edits = [revision(next(ids), f"[[Lost {n}]]", at, user=who) for n, who in enumerate(users)]
        return page(next(ids), *edits, title=title, namespace=namespace)

    pages = [
        edited(title, 1, *[account(number, name)] * 2)
        for number, (title, name) in enumerate(zip(HOSTILE, NAMES, strict=True), 1)
    ]
    others = HIDDEN_USER, account(50, "Was 192.0.2.9"), account(0, "imported>192.0.2.8")
    pages += [edited(title, 2, IP, IP, *others, namespace=n) for n, title in ADDRESSED]
    dump = xml(*pages, edited("Later", 3, 1)).replace(
        b"<dbname>", f"<sitename>{escape(SITE)}</sitename><dbname>".encode()
    )
    with open_test_lake(folder / "lake") as lake:
        lake.load(write(folder / "dump.xml", dump), scope="complete", links=True)
        yield lake.home


@pytest.fixture(scope="module")
def written(home):
    with open_lake(load_settings(home)) as opened:
        explorer = Explorer(*opened)
        yield lambda month, suffix: report(
            explorer, overview(explorer, "my_wiki", month), suffix
        ).decode()


def first_cells(table):
    """MediaWiki makes the space before some punctuation a non-breaking one."""
    return sorted(" ".join(row[0].text_content().split()) for row in table.xpath(".//tr[td]"))


def test_markup_stays_text_in_html_which_loads_nothing(written):
    text = written("2020-01", ".html")
    document = html.fromstring(text)
    assert document.findtext(".//h1") == f"{SITE} in January 2020"
    assert first_cells(document.get_element_by_id("most-edited-pages")) == sorted(HOSTILE)
    assert first_cells(document.get_element_by_id("busiest-people")) == sorted(NAMES)
    assert not document.xpath("//script | //*[@src or @onclick] | //link[@href != 'data:,']")
    assert not re.search(r"@import|url\((?![\"']?data:)", document.findtext(".//style"))
    links = document.xpath("//a/@href")
    assert "https://wiki.example.org/wiki/Special:Contributions/Plain_name" in links
    assert all(link.startswith("https://wiki.example.org/wiki/") for link in links)


@pytest.mark.parametrize("suffix", [".html", ".wiki"])
def test_no_address_is_named(written, suffix):
    text = written("2020-02", suffix)
    assert not re.search(r"192\.0|db8|isp\.example", text, re.IGNORECASE)
    assert "an editor without an account" in text
    assert text.count("a page named after an IP address") >= 2


def test_the_command_writes_the_same_report_and_a_mistake_loses_no_file(home, written, tmp_path):
    def run(*options):
        environment = {"WIKIEDITS_HOME": str(home)}
        return CliRunner().invoke(app, ["report", "my_wiki", *options], env=environment).exception

    path = tmp_path / "report.WIKI"
    assert run(f"--output={path}") is None
    assert "Choose from 2020-01 to 2020-03" in str(run(f"--output={path}", "--month=2021-01"))
    assert path.read_text() == written("2020-02", ".wiki")
    assert "in .html for a web page" in str(run(f"--output={tmp_path}/report.pdf"))


@pytest.mark.deployment
def test_markup_stays_text_in_mediawiki(written, tmp_path):
    text = written("2020-01", ".wiki")
    with running_mediawiki(tmp_path / "wiki") as wiki:
        admin = Client(wiki.api, "Admin")
        admin.edit("Project:Report", text)
        asked = "text|wikitext|categories|images|templates|externallinks|langlinks|properties"
        parsed = admin.call(action="parse", page="Project:Report", prop=asked)["parse"]
        linked = {title for (title,) in wiki.select("SELECT CAST(pl_title AS TEXT) FROM pagelinks")}
    assert parsed["wikitext"] == text.strip()  # Nothing was signed or substituted.
    assert not any(parsed[effect] for effect in asked.split("|")[2:])
    document = html.fromstring(parsed["text"])
    figures, pages, people, *_, orphans, wanted = document.xpath("//table")
    assert document.find(".//p/b").text_content() == SITE
    assert [cell.text_content().strip() for cell in figures.xpath(".//tr[2]/td")][:2] == [
        "Edits",
        "20",
    ]
    assert (first_cells(pages), first_cells(people)) == (sorted(HOSTILE), sorted(NAMES))
    assert not pages.xpath(".//td//*[not(self::a)]") + people.xpath(".//td//*[not(self::a)]")
    assert set(first_cells(orphans)) <= {*HOSTILE, "Later", "a page named after an IP address"}
    assert (first_cells(wanted), {"Lost_1"} & linked) == (["Lost 0", "Lost 1", "Lost 4"], set())
    assert wanted.xpath(".//a/@href")[0].endswith("/Lost_1")
    assert "Special:Contributions/Plain name" in people.xpath(".//a/@title")
    assert f"{HOSTILE[-1]} (page does not exist)" in pages.xpath(".//a/@title")
