"""Building from a wiki's address, on a real MediaWiki with neither side pausing."""

import json
import shutil
import sqlite3
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from xml.sax.saxutils import escape

from benchmarks.measure import WIKIEDITS, WORK, command, empty_home, report
from benchmarks.xml_inputs import real_pages
from tests.support import dumps
from tests.support.mediawiki import Client, running_mediawiki

REVISIONS = 5000
WIKITEAM3 = Path(".tools/wikiteam3/bin/wikiteam3dumpgenerator").absolute()
_COUNTING = "file_put_contents(__DIR__ . '/requests', '.', FILE_APPEND);\n$wgJobRunRate = 0;\n"


def against_wikiteam3():
    with _copy_of_the_wiki() as wiki, empty_home() as home:
        before = _wikiteam3_and_load(wiki)
        first, requests = _build(wiki, home)
        peer = (before + _wikiteam3_and_load(wiki)) / 2
        report(
            "First build from an address, against wikiteam3 and `load`",
            first.seconds / peer,
            at_most=1,
            detail=f"{first.seconds:.1f} s against {peer:.1f} s",
        )
        ((revisions,),) = wiki.select("SELECT count(*) FROM revision")
        detail = f"{revisions:,} in {requests}"
        report("Revisions a request", revisions / requests, at_least=45, detail=detail)
        report("Requests with nothing changed", _build(wiki, home)[1], at_most=10)
        admin = Client(wiki.api, "Admin")
        for number in range(100):
            admin.edit(f"Page {number * 20}", f"Edit {number}")
        report("Requests after 100 edits", _build(wiki, home)[1], at_most=20)


def tenfold():
    with _copy_of_the_wiki() as wiki, empty_home() as home:
        _multiply(wiki, 10)
        cost, requests = _build(wiki, home)
        report(
            "First build of 50,000 revisions, peak MiB",
            cost.peak_mib,
            at_most=2048,
            detail=f"{cost.seconds:.0f} s, {requests:,} requests",
        )


def _build(wiki, home):
    """Its cost, and the requests that the wiki got."""
    (counter := wiki.folder / "requests").write_text("")
    cost = command(WIKIEDITS, "build", wiki.url, "--wiki", "ours", home=home)
    return cost, counter.stat().st_size


def _wikiteam3_and_load(wiki):
    with empty_home() as folder:
        options = ("--xml", "--xmlrevisions", "--delay=0", "--force", f"--path={folder}/dump")
        dumping = command(WIKITEAM3, f"--api={wiki.api}", f"--index={wiki.url}/index.php", *options)
        (dump,) = folder.glob("dump/*-history.xml")
        loading = command(WIKIEDITS, "load", dump, "--wiki", "ours", home=folder / "lake")
    return dumping.seconds + loading.seconds


@contextmanager
def _copy_of_the_wiki():
    if not (kept := WORK / f"mediawiki-{REVISIONS}").exists():
        with empty_home() as folder:
            with running_mediawiki(folder / "wiki") as wiki:
                wiki.script("importDump", "--no-updates", "--username-prefix=", given=_export())
                wiki.script("initSiteStats", "--update")
                wiki.configure(_COUNTING)
            (folder / "wiki").rename(kept)
    with (
        empty_home() as folder,
        running_mediawiki(shutil.copytree(kept, folder / "wiki")) as wiki,
    ):
        yield wiki


def _export():
    """The real pages' texts, times and editors, under plain titles."""
    found = ((n, one) for n, page in enumerate(real_pages()) for one in page.iter("revision"))
    pages = {}
    for number, (page_id, one) in enumerate(islice(found, REVISIONS), start=1):
        name = escape(one.findtext("contributor/username") or "Visitor")
        user = f"<contributor><username>{name}</username></contributor>"
        text, at = one.findtext("text"), one.findtext("timestamp")
        pages.setdefault(page_id, []).append(dumps.revision(number, text, at, user=user))
    return dumps.xml(*(dumps.page(page_id, *own) for page_id, own in pages.items()))


def _multiply(wiki, times):
    """Copies pages in the database, as importing so many would take half an hour."""
    shifts = {
        "page": ("page_id", "page_latest"),
        "redirect": ("rd_from",),
        "revision": ("rev_id", "rev_page", "rev_parent_id"),
        "revision_comment_temp": ("revcomment_rev",),
        "slots": ("slot_revision_id", "slot_origin"),
    }
    with closing(sqlite3.connect(wiki.folder / "testsite.sqlite")) as database, database:
        (step,) = database.execute("SELECT max(rev_id) FROM revision").fetchone()
        for table, ids in shifts.items():
            cells = {name: name for _, name, *_ in database.execute(f"PRAGMA table_info({table})")}
            cells |= {name: f"iif({name}, {name} + value * {step}, 0)" for name in ids}
            cells |= {"page_title": "page_title || '/' || value"} if table == "page" else {}
            copies = json.dumps(list(range(1, times)))
            database.execute(
                f"INSERT INTO {table} SELECT {', '.join(cells.values())} "
                f"FROM {table}, json_each('{copies}')"
            )
