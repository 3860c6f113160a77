import bz2
import gzip
import logging

import pytest

from resources.errors import UserError
from tests.dumps.test_formats import DUMP, LOG, seven_zipped
from tests.support.dumps import HIDDEN_TEXT, page, revision, write, xml
from wikiedits_assets.inputs.dump_files import dump_files


@pytest.fixture
def found(tmp_path):
    def found(files):
        for name, content in files.items():
            write(tmp_path / "folder" / name, content)
        return [path.name for path in dump_files([tmp_path / "folder"])]

    return found


def test_files_that_are_no_dump_are_passed_over_with_one_notice(found, caplog):
    caplog.set_level(logging.INFO, "wikiedits")
    others = {"images/Export.xml": DUMP, "map.xml": "<map/>", "errors.log": "", "a.xml.part": DUMP}
    dumps = {"a.xml.bz2": bz2.compress(DUMP), "b.7z": seven_zipped({"b.xml": DUMP})}
    assert found(dumps | others | {"SHA256SUMS": ""}) == ["a.xml.bz2", "b.7z"]
    (notice,) = caplog.messages
    assert "4 other files" in notice


def test_so_is_a_dump_of_flows_boards(found):
    flow = """<mediawiki xmlns="http://www.mediawiki.org/xml/flow-1.0/" version="1.0">
        <board id="a"><topic><revision id="b">Hi</revision></topic></board></mediawiki>"""
    pages = "pond-20200401-pages-meta-history.xml"
    assert found({"pond-20200401-flow.xml": flow, pages: DUMP}) == [pages]


def test_so_are_those_in_an_archive_however_often_it_is_read(found, caplog):
    caplog.set_level(logging.INFO, "wikiedits")
    assert found({"a.7z": seven_zipped({"a.xml": DUMP, "titles.txt": b"Frog"})}) == found({})
    (notice,) = caplog.messages
    assert notice.endswith("a.7z: 'titles.txt'")


def test_a_file_that_is_named_twice_counts_once_and_not_under_its_link(tmp_path):
    path, link = write(tmp_path / "in" / "a.xml", DUMP), tmp_path / "latest.xml"
    link.symlink_to(path)
    assert dump_files([link, path, link]) == {path: "xml"}
    assert dump_files([link]) == {link: "xml"}
    assert len(dump_files([path, tmp_path / "in/../in/a.xml", path.parent])) == 1


def test_a_dump_under_any_name_is_found_if_there_is_no_likelier_one(found):
    assert found({"backup": gzip.compress(DUMP), "errors.log": ""}) == ["backup"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("b.xml.gz", gzip.compress(DUMP)[:-9], "cut off"),
        (
            "xxwiki-20260101-pages-meta-history2.xml.bz2",
            "<html>Not found</html>",
            "named as a dump",
        ),
    ],
    ids=["cut", "error page"],
)
def test_a_broken_dump_in_a_folder_is_refused(found, name, content, message):
    with pytest.raises(UserError, match=message):
        found({"a.xml": DUMP, "logs.xml": LOG, name: content})


def test_a_file_of_no_known_kind_is_not_blamed_on_its_columns(tmp_path):
    with pytest.raises(UserError, match=r"photo\.tsv is neither MediaWiki's XML nor"):
        dump_files([write(tmp_path / "photo.tsv", b"\x89PNG\r\n\x1a\n")])


def test_redirects_are_settled_by_page_with_the_lakes_words_and_losses_are_told(
    lake, tmp_path, caplog
):
    marked = page(1, revision(1, "#WEITERLEITUNG [[A]]"), extra='<redirect title="A"/>')
    lake.load(write(tmp_path / "first.xml", xml(marked)))
    assert not [record for record in caplog.records if record.levelname == "WARNING"]
    newest_first = [
        page(2, revision(3, "#WEITERLEITUNG [[b]]"), revision(2)),
        page(3, revision(5), revision(4, "#REDIRECT [[C]]")),
        page(4, revision(6, "#UNBEKANNT [[D]]")),
        page(5, revision(7), revision(8)),
        page(6, revision(7)),
    ]
    lake.load(write(tmp_path / "second.xml", xml(*newest_first)), scope="complete")
    pages = "SELECT DISTINCT page_id, page_is_redirect FROM mediawiki_history WHERE page_id < 5"
    assert sorted(lake.rows(pages)) == [(2, True), (3, False), (4, None)]
    targets = "SELECT page_id, page_redirect_target FROM wmf_content.pages WHERE page_id < 5"
    assert sorted(lake.rows(targets)) == [(2, "B"), (3, None), (4, None)]
    assert "1 revision id on more than one page, such as 7" in caplog.text

    hidden = xml(page(1, revision(1, inner=HIDDEN_TEXT)), database="otherwiki")
    lake.load(write(tmp_path / "hidden.xml", hidden))
    assert "hidden.xml is hidden" in caplog.text
