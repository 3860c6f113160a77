import random
from datetime import datetime

import pytest

from resources.dump_site import DumpSite, Entry
from resources.errors import UserError
from resources.settings import load_settings
from tests.support.lake import real

PATH = "/a.bz2"
CONTENT = random.Random(1).randbytes(2**20)


@pytest.fixture
def download(site, tmp_path):
    site.files[PATH] = CONTENT

    def download(on_size=lambda size: None):
        DumpSite(load_settings(tmp_path)).download(PATH, tmp_path / "a.bz2", on_size)
        return (tmp_path / "a.bz2").read_bytes()

    return download


def test_a_busy_server_is_waited_for(site, download):
    site.faults[PATH] = [429, 429, 429, 429]
    assert download() == CONTENT
    assert not site.faults[PATH]


def test_a_cut_download_resumes_where_it_stopped(site, download):
    site.faults[PATH] = ["cut", "cut"]
    assert download() == CONTENT
    assert [start for _, start in site.downloads] == [0, 2**19, 2**19 + 2**18]


def test_an_interrupted_download_resumes_in_the_next_run(site, download, tmp_path):
    def interrupt(size):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        download(interrupt)
    assert not (tmp_path / "a.bz2").exists()
    assert download() == CONTENT
    assert site.downloads[-1][1] > 0


@pytest.mark.parametrize("changed", [CONTENT[::-1], b"short"], ids=["same size", "shorter"])
def test_a_file_that_changes_midway_is_fetched_afresh(site, download, changed):
    site.faults[PATH] = ["cut", lambda: site.files.update({PATH: changed})]
    assert download() == changed


def test_a_refusal_is_explained(site, download):
    site.faults[PATH] = [403]
    with pytest.raises(UserError, match=r"answered 403.*set WIKIEDITS_CONTACT"):
        download()


def test_a_real_listing_is_read(site, tmp_path, monkeypatch):
    page = real("reference/listing-dumps-wikidatawiki-index.html").read_bytes()
    monkeypatch.setattr(site, "_listing", lambda folder: page)
    listing = DumpSite(load_settings(tmp_path)).listing("wikidatawiki")
    assert (len(listing), min(listing), max(listing)) == (14, "20140508", "latest")
    assert listing["20140508"] == Entry(None, datetime(2014, 5, 16, 3, 50))
    monkeypatch.setattr(site, "_listing", lambda folder: page[:900])
    with pytest.raises(UserError, match="cut off"):
        DumpSite(load_settings(tmp_path)).listing("wikidatawiki")


def test_a_mirrors_table_gives_times_too(site, tmp_path, monkeypatch):
    row = '<tr><td><a href="a.bz2">a.bz2</a></td><td>2026-08-08 05:00  </td><td>1.2M</td></tr>'
    monkeypatch.setattr(site, "_listing", lambda _: f"<html><table>{row}</table></html>".encode())
    listing = DumpSite(load_settings(tmp_path)).listing("folder")
    assert listing == {"a.bz2": Entry(None, datetime(2026, 8, 8, 5))}
