"""Wikimedia's content export, with its emptied texts and absent pages."""

import bz2
import random
from datetime import datetime
from xml.etree import ElementTree

import pytest

from resources.errors import UserError
from tests.support.action_api import MockActionApi
from tests.support.building import load as load_files
from tests.support.dumps import HIDDEN_TEXT, event, page, revision, tsv, write, xml
from tests.support.lake import real
from wikiedits_assets.demo.synthetic_events import SyntheticStream
from wikiedits_assets.ingest.dumps.merging import merge_dumps
from wikiedits_assets.inputs.discovery import LoadOptions
from wikiedits_assets.mediawiki.packing.unpack import text_blocks
from wikiedits_assets.mediawiki.sha1 import sha1_of
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY

ROWS = "FROM mediawiki_content_history_v1"
TEXT = "revision_content_slots['main'].content_body"


@pytest.fixture
def api(monkeypatch):
    """Ask for this before `lake`."""
    with MockActionApi() as api:
        monkeypatch.setenv("WIKIEDITS_API_URL", api.url)
        yield api


def nnwiki(*pages):
    return xml(*pages, database="nnwiki", host="nn.wikipedia.org")


def sha1(text):
    return sha1_of(text.encode())


def whole(number, text, model="wikitext", **options):
    inner = f'<text bytes="{len(text)}">{text}</text><sha1>{sha1(text)}</sha1>'
    return revision(number, inner=inner, extra=f"<model>{model}</model>", **options)


def emptied(number, text=None, model="wikitext", **options):
    """With the hash of `text`, or with none."""
    inner = f'<text bytes="0" /><sha1>{"" if text is None else sha1(text)}</sha1>'
    return revision(number, inner=inner, extra=f"<model>{model}</model>", **options)


def edit(number, page_id, text=None, **cells):
    measures = {"revision_text_sha1": sha1(text), "revision_text_bytes": len(text)} if text else {}
    return event(number, f"2020-01-01 00:{number:02}:00", page_id=page_id, **measures | cells)


@pytest.fixture
def load(lake, tmp_path):
    def load_file(name, content):
        load_files(lake.pipeline, [write(tmp_path / name, content)], LoadOptions(scope="complete"))

    def load(*pages, legacy=False, history=(), month="2026-08"):
        if history:
            load_file("2026-07.nnwiki.all-time.tsv", tsv(*history))
        name = "20260601-pages-meta-history" if legacy else f"{month}-01-p1p99"
        load_file(f"nnwiki-{name}.xml", nnwiki(*pages))

    return load


def texts(lake):
    return dict(lake.rows(f"SELECT revision_id, {TEXT} {ROWS}"))


def problem(lake):
    findings = lake.pipeline.audit_stored("content_history", ("nnwiki",)).findings
    return {finding.check.name: finding.problem for finding in findings}["complete_against_history"]


def lose_file(lake):
    lake.house.storage.delete(lake.house.open(CONTENT_HISTORY).paths()[0].location)


def assert_the_daily_run_changes_nothing(lake, wiki="nnwiki"):
    before = lake.state()
    merge_dumps(lake.pipeline, wiki, repairs=True)
    assert lake.state() == before


def test_an_emptied_text_is_kept_or_filled_or_blank_or_counted(lake, load):
    no_hash = revision(3, inner='<text bytes="0" />')
    load(page(1, whole(1, "one"), whole(2, "two"), whole(3, "three")), legacy=True)
    load(
        page(1, emptied(1), emptied(2, "two"), no_hash, emptied(4, "three", parent=3)),
        page(2, whole(5, "five"), emptied(6, parent=5), emptied(7), emptied(8), emptied(9)),
        page(3, emptied(10, "one"), emptied(11, ""), emptied(12, "five", model="css")),
        history=[
            edit(6, 2, "five"),
            edit(7, 2, revision_text_bytes=0),
            edit(8, 2, "a blank scan's header", revision_text_bytes=0),
            edit(9, 2, "nowhere else"),
        ],
    )
    assert texts(lake) == {
        1: "one",
        2: "two",
        3: "three",
        4: "three",
        6: "five",
        10: "one",
        5: "five",
        7: "",
        11: "",
        8: None,
        9: None,
        12: None,
    }
    measures = f"SELECT revision_sha1, revision_size {ROWS} WHERE revision_id IN (6, 7) ORDER BY 2"
    assert lake.rows(measures) == [(sha1(""), 0), (sha1("five"), 4)]
    assert problem(lake) == "Text is incomplete: 3 revisions with no text"
    assert_the_daily_run_changes_nothing(lake)


def test_hidden_text_is_never_filled_in_nor_the_source_of_another(lake, load):
    hides = {"revision_deleted_parts": "text"}
    load(page(1, whole(1, "a"), whole(2, "b"), whole(3, "c")), page(2, whole(4, "d")), legacy=True)
    load(
        page(1, revision(1, inner=HIDDEN_TEXT), whole(3, "c")),
        page(3, emptied(5, "a"), emptied(6, "b"), emptied(7, "d"), emptied(8, "c")),
        page(4, revision(9, inner=HIDDEN_TEXT)),
        history=[edit(2, 1, **hides), edit(8, 3, **hides), edit(9, 4, "c")],
    )
    assert texts(lake) == dict.fromkeys([1, 2, 5, 6, 7, 8, 9]) | {3: "c"}


def test_an_absent_page_stays_until_that_months_history_tells(lake, load, caplog):
    load(*(page(n, whole(n, "old"), whole(n + 10, "new")) for n in range(1, 6)), legacy=True)
    deleted = {"page_is_deleted": "true", "revision_is_deleted_by_page_deletion": "true"}
    history = [edit(1, 1), edit(11, 1), edit(2, 2), edit(12, 2), edit(3, 3, **deleted), edit(15, 5)]
    history += [edit(20, 6), edit(21, 6)]
    load(page(1, whole(11, "new")), history=history)
    assert sorted(texts(lake)) == [1, 2, 5, 11, 12, 15]  # Page 4 was suppressed.
    assert "Kept 2 pages" in caplog.text
    assert problem(lake) == "Text is incomplete: 1 live page absent, 2 revisions absent"
    assert_the_daily_run_changes_nothing(lake)
    load(page(1, whole(11, "new")), month="2026-09")
    assert sorted(texts(lake)) == [1, 2, 5, 11, 12, 15]
    assert "Kept 2 pages that nnwiki-2026-09-01-p1p99.xml lacks, until a history" in caplog.text
    lake.load(write(lake.home.parent / "2026-08.nnwiki.all-time.tsv", tsv(edit(11, 1))))
    assert sorted(texts(lake)) == [11]


def test_history_made_from_the_export_is_no_evidence(lake, load, caplog):
    load(page(1, whole(1, "one")), page(2, whole(2, "two")), legacy=True)
    export = page(1, whole(1, "one"), emptied(3, "one", parent=1))
    load(export)
    assert "Kept 1 page" in caplog.text
    assert texts(lake) == {1: "one", 2: "two", 3: "one"}


def test_an_emptied_second_slot_is_told_from_a_blank_one(lake, load):
    def two_slots(number, shown, real):
        text = f'<text bytes="{len(shown)}">{shown}</text>'
        content = f"<content><role>mediainfo</role>{text}</content>"
        combined = sha1(sha1("a") + sha1(real))
        return revision(number, inner=f"<text>a</text>{content}<sha1>{combined}</sha1>")

    load(page(1, *(two_slots(*slots) for slots in ((1, "b", "b"), (2, "", "b"), (3, "", "")))))
    second = "revision_content_slots['mediainfo'].content_body"
    assert lake.column(f"SELECT {second} {ROWS} ORDER BY revision_id") == ["b", "b", ""]


def test_a_page_deleted_since_the_history_is_neither_kept_nor_counted(lake, load):
    load(page(1, whole(1, "one")), page(2, whole(2, "two")), legacy=True)
    lake.replay([SyntheticStream("nnwiki").change(datetime(2026, 8, 2), 2, "Page 2", {}, "delete")])
    load(page(1, whole(1, "one")), history=[edit(1, 1), edit(2, 2)])
    assert (texts(lake), problem(lake)) == ({1: "one"}, None)


def test_another_spelling_of_a_prefix_is_no_move(lake, load):
    def pages(prefix, last="Old"):
        to_it = f'<redirect title="{prefix}:A:b"/>'
        yield page(1, whole(1, "a"), title=f"{prefix}:A:b", namespace=828)
        yield page(2, whole(2, "b"), title="Short", extra=to_it)
        yield page(3, whole(3, "c"), title=f"{prefix}:{last}", namespace=828)

    query = "SELECT page_title, page_redirect_target, month(row_move_update_dt) FROM pages"
    load(*pages("Modul"), legacy=True)
    load(*pages("Module", last="New"))
    expected = [("Modul:A:b", None, 6), ("Short", "Modul:A:b", 6), ("Modul:New", None, 8)]
    assert lake.rows(f"{query} ORDER BY page_id") == expected
    # Any other dump has the wiki's own spelling.
    renamed = write(lake.home.parent / "nnwiki-20260901.xml", nnwiki(*pages("Lua", last="New")))
    lake.load(renamed)
    assert lake.rows(f"{query} WHERE page_id = 1") == [("Lua:A:b", None, 6)]


@pytest.mark.parametrize("hole", [(), (page(2, emptied(2)),)], ids=["absent", "emptied"])
def test_an_export_replaces_a_damaged_file_only_if_it_has_no_hole_there(lake, load, hole):
    first, second, third = (page(n, whole(n, f"text {n}")) for n in (1, 2, 3))
    load(first, second, third, legacy=True, history=[edit(n, n) for n in (1, 2, 3)])
    lose_file(lake)
    with pytest.raises(UserError, match="an export may lack what the file held"):
        load(first, *hole, third)
    load(first, second, third, page(4, emptied(4)))
    assert texts(lake) == {1: "text 1", 2: "text 2", 3: "text 3", 4: None}


def test_build_fetches_within_its_limit_and_the_daily_run_undoes_nothing(
    monkeypatch, site, api, request, caplog
):
    monkeypatch.setenv("WIKIEDITS_API_REPAIR_LIMIT", "4")
    lake = request.getfixturevalue("lake")
    pages = {1: 1, 2: 1, 3: 2, 4: 2, 5: 3, 6: 4, 7: 1}
    site.add_history("nnwiki", "2026-07", "all-time", tsv(*map(edit, pages, pages.values())))
    export = page(1, emptied(1), emptied(2), emptied(7)), page(4, emptied(6))
    site.add_export("nnwiki", "2026-08-01", {"p1p9": nnwiki(*export)})
    # Since the export, page 1 has moved and hidden a text, and pages 3 and 4 have been deleted.
    moved = page(1, revision(2, inner=HIDDEN_TEXT), whole(7, "seven"), title="Moved")
    api.serve(nnwiki(moved, page(2, whole(3, "three"), whole(4, "four"))))

    api.status = 403
    lake.runner.build(["nnwiki"], content="history")
    assert "nothing was repaired" in caplog.text
    assert texts(lake) == dict.fromkeys([1, 2, 6, 7])

    api.status, api.asked_for = 200, []
    lake.runner.build(["nnwiki"])
    assert api.asked_for == [4, 5, 6, 7]
    assert "repaired 2 revisions. The wiki has since deleted 2 pages." in caplog.text
    assert "API_REPAIR_LIMIT is 4, which leaves 3" in caplog.text
    assert dict(lake.rows("SELECT page_title, text FROM pages")) == {
        "Moved": "seven",
        "Page_2": "four",
    }
    lake.runner.build(["nnwiki"])
    lake.runner.build(["nnwiki"])
    assert api.asked_for[4:] == [1, 2, 3]
    assert "The API cannot give 1 revision." in caplog.text
    assert texts(lake) == {1: None, 2: None, 3: "three", 4: "four", 7: "seven"}
    assert problem(lake) == "Text is incomplete: 1 revision with no text"
    assert_the_daily_run_changes_nothing(lake)


def history_of(dump):
    """As Wikimedia's TSV would have it."""
    return tsv(
        *(
            event(
                revision.findtext("{*}id"),
                revision.findtext("{*}timestamp").replace("T", " ").removesuffix("Z"),
                wiki_db="aawiki",
                page_id=page.findtext("{*}id"),
                page_is_deleted="false",
                revision_text_sha1=revision.findtext("{*}sha1"),
                revision_text_bytes=revision.find("{*}text").get("bytes"),
            )
            for page in ElementTree.fromstring(dump).findall("{*}page")
            for revision in page.findall("{*}revision")
        )
    )


def damaged(dump):
    """Empties every repeat of a text and a fifth of the others, and drops a fifth of the pages.

    Half of the emptied texts lose their hash too, and prefixes become canonical.
    """
    root, chance = ElementTree.fromstring(dump), random.Random(1).random
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    root.set("xmlns", "http://www.mediawiki.org/xml/export-0.11/")
    for one in root.findall("page"):
        if chance() < 0.2:
            root.remove(one)
        title, seen = one.find("title"), set()
        if one.findtext("ns") in ("4", "5"):
            title.text = title.text.replace("Wikipedia", "Project", 1)
        for text, stated in zip(one.iter("text"), one.iter("sha1"), strict=True):
            is_repeat = stated.text in seen
            seen.add(stated.text)
            if (is_repeat or chance() < 0.2) and not text.get("deleted"):
                text.text, text.attrib = None, {"bytes": "0"}
                stated.text = stated.text if chance() < 0.5 else None
    return ElementTree.tostring(root, encoding="utf-8")


def current_pages(dump):
    return {
        (
            int(page.findtext("{*}id")),
            page.findtext("{*}title").replace(" ", "_"),
            next((r.get("title").replace(" ", "_") for r in page.findall("{*}redirect")), None),
            int(page.findtext("{*}revision/{*}id")),
            page.findtext("{*}revision/{*}sha1"),
            page.findtext("{*}revision/{*}text"),
        )
        for page in ElementTree.fromstring(dump).findall("{*}page")
    }


@pytest.mark.parametrize(
    ("content", "is_stored"),
    [
        ("history", False),
        pytest.param("current", False, marks=pytest.mark.deployment),
        pytest.param("history", True, marks=pytest.mark.deployment),
    ],
)
def test_aawikis_damaged_dump_gives_wikimedias_own_current_dump_again(
    site, api, lake, caplog, content, is_stored
):
    path = real("xml/aawiki-20260101-pages-meta-history.xml.7z")
    full = b"".join(text_blocks(path))
    current = bz2.decompress(real("xml/aawiki-20260101-pages-meta-current.xml.bz2").read_bytes())
    site.add_history("aawiki", "2026-01", "all-time", history_of(full))
    export = damaged(full if content == "history" else current)
    site.add_export("aawiki", "2026-02-01", {"p1p9999": export}, content)
    api.serve(full)
    if is_stored:
        lake.load(path)
    lake.runner.build(["aawiki"], content=content)

    columns = "page_id, page_title, page_redirect_target, revision_id, revision_sha1, text"
    assert set(lake.rows(f"SELECT {columns} FROM pages")) == current_pages(current)
    assert lake.check("content_history", "complete_against_history").passed
    assert bool(api.asked_for) == ("live pages absent" in caplog.text) == (not is_stored)
    if content == "history":
        assert texts(lake) == {n: r.findtext("{*}text") for n, (_, r) in api.revisions.items()}
    if is_stored:
        assert lake.metadata("content_history")["updates"] == 0
    assert_the_daily_run_changes_nothing(lake, "aawiki")
